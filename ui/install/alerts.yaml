[[define "signalbox"]]signalbox[[with .Context]] --context [[.]][[end]][[end -]]
[[define "open"]]'[[template "signalbox" .]] -n {{ $labels.namespace }}{{ if eq $labels.kind "Migration" }} {{ $labels.release }}{{ else if ne $labels.kind "Service" }} {{ toLower $labels.kind }}/{{ $labels.release }}{{ end }}'[[end -]]
[[define "unless blind"]]unless on (cluster, instance) signalbox:replica_blind[[end -]]
groups:
  - name: signalbox
    interval: 5s
    # Each rule drops the labels that tell replicas apart, so that two exporters raise one alert.
    rules:
      # A replica that cannot see repeats what it last saw. It is left out while another of its job sees everything.
      - record: signalbox:replica_blind
        expr: >-
          min by (cluster, job, instance) (signalbox_source_up) == 0
          and on (cluster, job) min by (cluster, job, instance) (signalbox_source_up) == 1
      # no-entry is critical only to a replica that saw the entry go. A newer replica's warning keeps that alert firing.
      - alert: SignalboxHarming
        expr: >-
          max by (cluster, namespace, release, kind, code) (
            (
              signalbox_hazard{severity="critical"}
              or (signalbox_hazard{code="no-entry"} unless ignoring (severity) max_over_time(signalbox_hazard{code="no-entry", severity="critical"}[5m]))
              and on (cluster, namespace, release, kind, code) max_over_time(ALERTS{alertname="SignalboxHarming", code="no-entry"}[2m])
            ) [[template "unless blind"]]
          )
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.release }} is harming users: {{ $labels.code }}'
          command: [[template "open" .]]
      - alert: SignalboxStalled
        expr: max by (cluster, namespace, release, kind) (signalbox_hazard{code="stalled", severity="warning"} [[template "unless blind"]])
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.release }} has stalled'
          command: [[template "open" .]]
      - alert: SignalboxGateWaiting
        expr: max by (cluster, namespace, release, kind, gate) (signalbox_gate_waiting_seconds [[template "unless blind"]]) > [[printf "%.0f" .MaxWait.Seconds]]
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.release }} has waited at {{ $labels.gate }} for {{ humanizeDuration $value }}'
          command: [[template "open" .]]
      # It waits for a person, but at no gate that says since when: for example, it was paused by hand.
      # The ranges keep a short outage from starting the wait again.
      - alert: SignalboxReleaseWaiting
        expr: >-
          max by (cluster, namespace, release, kind) (max_over_time(signalbox_release_state{state="waiting"}[2m]))
          unless on (cluster, namespace, release, kind) max_over_time(signalbox_gate_waiting_seconds[2m])
          unless on (cluster, namespace, release, kind) (signalbox_release_state{state!~"waiting|unknown"} [[template "unless blind"]])
        for: [[printf "%.0f" .MaxWait.Seconds]]s
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.kind }} {{ $labels.namespace }}/{{ $labels.release }} waits for a person'
          command: [[template "open" .]]
      # One replica of a job that can see a source is enough.
      - alert: SignalboxExporterBlind
        expr: count by (cluster) (max by (cluster, job, source) (signalbox_source_up) == 0)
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
