{{- define "shop.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "shop.container" -}}
resources: {requests: {cpu: 100m}}
lifecycle: {preStop: {sleep: {seconds: 15}}}
{{- end }}
