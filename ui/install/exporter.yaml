[[template "account" .]]
---
# The exporter only reads, and has no right to Secrets. It watches a router's kinds only if a release uses them.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: signalbox-export
rules:
  [[- range $group, $resources := .Watched]]
  - {apiGroups: ["[[$group]]"], resources: [[list $resources]], verbs: [list, watch]}
  [[- end]]
  [[- if .DiscoversPrometheus]]
  # Prometheus's usual Services, for failing-backend and share-mismatch.
  - {apiGroups: [""], resources: [services/proxy], verbs: [get], resourceNames: ["prometheus:9090", "prometheus-operated:9090", "prometheus-server:80", "flagger-prometheus:9090"]}
  [[- end]]
---
[[template "deployment" .]]
[[- if .PrometheusService.Port]]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: signalbox-export, namespace: "[[.PrometheusService.Service.Namespace]]"}
rules:
  - {apiGroups: [""], resources: [services/proxy], verbs: [get], resourceNames: ["[[.PrometheusService.Service.Name]]:[[.PrometheusService.Port]]"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: signalbox-export, namespace: "[[.PrometheusService.Service.Namespace]]"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: signalbox-export}
subjects:
  - {kind: ServiceAccount, name: signalbox-export, namespace: "[[.Namespace]]"}
[[- end]]
---
[[if not .PrometheusOperator -]]
# Give this file to Prometheus under rule_files. The job that scrapes the exporter needs honor_labels: true.
apiVersion: v1
kind: ConfigMap
metadata:
  name: signalbox-alerts
  namespace: "[[.Namespace]]"
data:
  signalbox.rules.yaml: |
[[indent 4 .Alerts]]
[[- else -]]
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
[[template "monitored" .]]
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: signalbox-export
  podMetricsEndpoints:
    # honorLabels keeps a release's namespace from being replaced by the exporter's.
    - {port: http, interval: 5s, honorLabels: true}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
[[template "monitored" .]]
spec:
[[indent 2 .Alerts]]
[[- end]]

[[- define "monitored" -]]
metadata:
  name: signalbox-export
  namespace: "[[.Namespace]]"
  [[- with .OperatorLabels]]
  labels:
    [[- range $key, $value := .]]
    "[[$key]]": "[[$value]]"
    [[- end]]
  [[- end]]
[[- end]]
