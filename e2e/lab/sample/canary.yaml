apiVersion: flagger.app/v1beta1
kind: Canary
metadata:
  name: {{.Name}}
spec:
{{- with .Provider}}
  provider: {{.}}
{{- end}}
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{.Name}}
{{- with .ProgressDeadline}}
  progressDeadlineSeconds: {{.}}
{{- end}}
{{- if .SkipAnalysis}}
  skipAnalysis: true
{{- end}}
{{- if .RevertOnDeletion}}
  revertOnDeletion: true
{{- end}}
  service:
    port: 80
    targetPort: 8080
{{- with .PortName}}
    portName: {{.}}
{{- end}}
{{- if .Gateway}}
    hosts: [{{host .Name}}]
    gatewayRefs:
      - name: traefik
{{- end}}
  analysis:
    interval: {{or .Interval 10}}s
    threshold: {{or .Threshold 5}}
{{- if .Iterations}}
    iterations: {{.Iterations}}
{{- else if .StepWeights}}
    stepWeights:
{{- range .StepWeights}}
      - {{.}}
{{- end}}
{{- else}}
    stepWeight: {{or .StepWeight 20}}
    maxWeight: {{or .MaxWeight 50}}
{{- end}}
{{- with .Webhooks}}
    webhooks:
{{- range .}}
      - name: {{.Name}}
        type: {{.Type}}
        url: {{.URL}}
{{- end}}
{{- end}}
