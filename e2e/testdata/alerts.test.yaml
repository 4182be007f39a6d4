# promtool's unit tests of what `signalbox export manifests --rules-only` prints. a and b are two replicas.
rule_files: [signalbox.rules.yaml]
evaluation_interval: 5s
tests:
  - name: a critical hazard pages once and resolves, and a warning does not page
    interval: 1m
    input_series:
      - {series: 'signalbox_hazard{instance="a", namespace="shop", release="cart", kind="Canary", code="empty-backend", severity="critical"}', values: 1 1 stale}
      - {series: 'signalbox_hazard{instance="b", namespace="shop", release="cart", kind="Canary", code="empty-backend", severity="critical"}', values: 1 1 stale}
      - {series: 'signalbox_hazard{instance="a", namespace="shop", release="old", kind="Service", code="stale-pin", severity="critical"}', values: 1 1 stale}
      - {series: 'signalbox_hazard{instance="a", namespace="pay", release="ledger", kind="Rollout", code="stalled", severity="warning"}', values: 1x5}
      - {series: 'signalbox_hazard{instance="a", namespace="pay", release="ledger", kind="Rollout", code="bypass", severity="warning"}', values: 1x5}
    alert_rule_test:
      - eval_time: 5s
        alertname: SignalboxHarming
        exp_alerts:
          - exp_labels: {namespace: shop, release: cart, kind: Canary, code: empty-backend, severity: critical}
            exp_annotations: {summary: 'Canary shop/cart is harming users: empty-backend', command: signalbox -n shop canary/cart}
          - exp_labels: {namespace: shop, release: old, kind: Service, code: stale-pin, severity: critical}
            exp_annotations: {summary: 'Service shop/old is harming users: stale-pin', command: signalbox -n shop}
      - {eval_time: 3m, alertname: SignalboxHarming, exp_alerts: []}
      - eval_time: 3m
        alertname: SignalboxStalled
        exp_alerts:
          - exp_labels: {namespace: pay, release: ledger, kind: Rollout, severity: warning}
            exp_annotations: {summary: Rollout pay/ledger has stalled, command: signalbox -n pay rollout/ledger}

  - name: a long wait raises one alert, at a gate or not
    interval: 1m
    input_series:
      - {series: 'signalbox_gate_waiting_seconds{instance="a", namespace="shop", release="cart", kind="Canary", gate="confirm-promotion"}', values: 0+60x40}
      - {series: 'signalbox_gate_waiting_seconds{instance="b", namespace="shop", release="cart", kind="Canary", gate="confirm-promotion"}', values: 0+60x40}
      - {series: 'signalbox_release_state{instance="a", namespace="shop", release="cart", kind="Canary", state="waiting"}', values: 1x40}
      - {series: 'signalbox_release_state{instance="a", namespace="pay", release="ledger", kind="Rollout", state="waiting"}', values: 1x20 stale 1x20}
      - {series: 'signalbox_release_state{instance="a", namespace="pay", release="fees", kind="Rollout", state="progressing"}', values: 1x40}
    alert_rule_test:
      - {eval_time: 29m, alertname: SignalboxGateWaiting, exp_alerts: []}
      - {eval_time: 29m, alertname: SignalboxReleaseWaiting, exp_alerts: []}
      - eval_time: 31m
        alertname: SignalboxGateWaiting
        exp_alerts:
          - exp_labels: {namespace: shop, release: cart, kind: Canary, gate: confirm-promotion, severity: warning}
            exp_annotations: {summary: Canary shop/cart has waited at confirm-promotion for 31m 0s, command: signalbox -n shop canary/cart}
      - eval_time: 31m
        alertname: SignalboxReleaseWaiting
        exp_alerts:
          - exp_labels: {namespace: pay, release: ledger, kind: Rollout, severity: warning}
            exp_annotations: {summary: Rollout pay/ledger waits for a person, command: signalbox -n pay rollout/ledger}

  - name: a blind replica's hazard counts only while no other can see
    interval: 1m
    input_series:
      - {series: 'signalbox_hazard{instance="a", namespace="shop", release="cart.migration", kind="Migration", code="empty-backend", severity="critical"}', values: 1x9}
      - {series: 'signalbox_source_up{instance="a", source="pods"}', values: 0x9}
      - {series: 'signalbox_source_up{instance="b", source="pods"}', values: 0x4 1x4}
    alert_rule_test:
      - eval_time: 4m
        alertname: SignalboxHarming
        exp_alerts:
          - exp_labels: {namespace: shop, release: cart.migration, kind: Migration, code: empty-backend, severity: critical}
            exp_annotations: {summary: 'Migration shop/cart.migration is harming users: empty-backend', command: signalbox -n shop cart.migration}
      - {eval_time: 6m, alertname: SignalboxHarming, exp_alerts: []}

  - name: the exporter is blind or gone only if every replica is
    interval: 1m
    input_series:
      - {series: 'signalbox_source_up{instance="a", source="pods"}', values: 0x9 stale}
      - {series: 'signalbox_source_up{instance="b", source="pods"}', values: 1x4 0x9 stale}
    alert_rule_test:
      - {eval_time: 6m, alertname: SignalboxExporterBlind, exp_alerts: []}
      - eval_time: 8m
        alertname: SignalboxExporterBlind
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The signalbox exporter cannot see 1 of its sources, so hazards may be missed
              command: kubectl -n signalbox logs deployment/signalbox-export; signalbox check -A
      - {eval_time: 14m, alertname: SignalboxExporterGone, exp_alerts: []}
      - eval_time: 15m15s
        alertname: SignalboxExporterGone
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No signalbox exporter is being scraped, so no hazard is reported
              command: kubectl -n signalbox get pods; signalbox check -A

  - name: exporters of two jobs do not stand in for each other
    interval: 1m
    input_series:
      - {series: 'signalbox_hazard{job="shop", instance="a", namespace="shop", release="cart", kind="Canary", code="empty-backend", severity="critical"}', values: 1x9}
      - {series: 'signalbox_source_up{job="shop", instance="a", source="pods"}', values: 0x9}
      - {series: 'signalbox_source_up{job="pay", instance="b", source="pods"}', values: 1x9}
    promql_expr_test:
      - eval_time: 5m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="SignalboxHarming"}', value: 1}, {labels: '{alertname="SignalboxExporterBlind"}', value: 1}]

  - name: a pause that ends just short of the limit raises nothing
    interval: 1m
    input_series:
      - {series: 'signalbox_release_state{instance="a", namespace="pay", release="ledger", kind="Rollout", state="waiting"}', values: 1x29 stale}
      - {series: 'signalbox_release_state{instance="a", namespace="pay", release="ledger", kind="Rollout", state="progressing"}', values: _x30 1x5}
    alert_rule_test:
      - {eval_time: 30m30s, alertname: SignalboxReleaseWaiting, exp_alerts: []}

  - name: no-entry outlasts the replica that saw the entry go, and no other warning pages
    interval: 1m
    input_series:
      # b replaces a. It takes over cart, and never saw search harming. a itself saw fees get another entry.
      - {series: 'signalbox_hazard{instance="a", namespace="shop", release="cart", kind="Canary", code="no-entry", severity="critical"}', values: 1x2 stale}
      - {series: 'signalbox_hazard{instance="b", namespace="shop", release="cart", kind="Canary", code="no-entry", severity="warning"}', values: _x4 1x15 stale}
      - {series: 'signalbox_hazard{instance="b", namespace="shop", release="search", kind="Canary", code="no-entry", severity="warning"}', values: 1x30}
      - {series: 'signalbox_hazard{instance="a", namespace="pay", release="fees", kind="Canary", code="no-entry", severity="critical"}', values: 1x2 stale}
      - {series: 'signalbox_hazard{instance="a", namespace="pay", release="fees", kind="Canary", code="no-entry", severity="warning"}', values: _x3 1x30}
    promql_expr_test:
      - {eval_time: 4m, expr: &harming 'count by (release) (ALERTS{alertname="SignalboxHarming"})', exp_samples: [{labels: '{release="cart"}', value: 1}]}
      - {eval_time: 18m, expr: *harming, exp_samples: [{labels: '{release="cart"}', value: 1}]}
      - {eval_time: 21m, expr: *harming, exp_samples: []}
