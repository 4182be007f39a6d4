[[define "signalbox"]]signalbox[[with .Context]] --context [[.]][[end]][[end -]]
[[define "open"]]'[[template "signalbox" .]] -n {{ $labels.namespace }}{{ if match "^(Canary|Rollout)$" $labels.kind }} {{ toLower $labels.kind }}/{{ $labels.release }}{{ end }}'[[end -]]
groups:
  - name: signalbox
    interval: 5s
    # Each rule drops the labels that tell replicas apart, so that two exporters raise one alert.
    rules:
      - alert: SignalboxHarming
        expr: max by (cluster, namespace, release, kind, code) (signalbox_hazard{severity="critical"})
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.release }} is harming users: {{ $labels.code }}'
          command: [[template "open" .]]
      - alert: SignalboxStalled
        expr: max by (cluster, namespace, release, kind) (signalbox_hazard{code="stalled", severity="warning"})
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.release }} has stalled'
          command: [[template "open" .]]
      - alert: SignalboxGateWaiting
        expr: max by (cluster, namespace, release, kind, gate) (signalbox_gate_waiting_seconds) > [[printf "%.0f" .MaxWait.Seconds]]
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.release }} has waited at {{ $labels.gate }} for {{ humanizeDuration $value }}'
          command: [[template "open" .]]
      # It waits for a person, but at no gate that says since when: for example, it was paused by hand.
      - alert: SignalboxReleaseWaiting
        expr: >-
          max by (cluster, namespace, release, kind) (signalbox_release_state{state="waiting"})
          unless on (cluster, namespace, release, kind) signalbox_gate_waiting_seconds
        for: [[printf "%.0f" .MaxWait.Seconds]]s
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.release }} waits for a person'
          command: [[template "open" .]]
      # One replica that can see a source is enough.
      - alert: SignalboxExporterBlind
        expr: count by (cluster) (max by (cluster, source) (signalbox_source_up) == 0)
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: 'The signalbox exporter cannot see {{ $value }} of its sources, so hazards may be missed'
          command: 'kubectl[[with .Context]] --context [[.]][[end]] -n [[.Namespace]] logs deployment/signalbox-export; [[template "signalbox" .]] check -A'
      - alert: SignalboxExporterGone
        expr: absent(signalbox_source_up)
        for: 10s
        labels: {severity: warning}
        annotations:
          summary: 'No signalbox exporter is being scraped, so no hazard is reported'
          command: 'kubectl[[with .Context]] --context [[.]][[end]] -n [[.Namespace]] get pods; [[template "signalbox" .]] check -A'
