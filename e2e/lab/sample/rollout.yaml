apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: {{.Name}}
spec:
{{- if not .OmitReplicas}}
  replicas: {{or .Replicas 2}}
{{- end}}
{{- if .Paused}}
  paused: true
{{- end}}
  selector:
    matchLabels:
      app: {{.Name}}
{{- if .WorkloadRef}}
  workloadRef:
    apiVersion: apps/v1
    kind: Deployment
    name: {{.Name}}
{{- else}}
  template:
    metadata:
      labels:
        app: {{.Name}}
    spec:
      containers:
        - name: app
          image: {{or .Image (print .Name ":1")}}
          ports:
            - name: http
              containerPort: 8080
          readinessProbe:
            httpGet:
              port: http
{{- with .PreStop}}
          lifecycle:
            preStop:
              sleep:
                seconds: {{.}}
{{- end}}
{{- end}}
  strategy:
{{- if eq .Strategy "blue-green"}}
    blueGreen:
      activeService: {{.Name}}
      previewService: {{.Name}}-preview
      autoPromotionEnabled: false
{{- else}}
    canary:
      steps:{{.IndentedSteps}}
{{- if eq (len .Services) 2}}
      stableService: {{.Name}}
      canaryService: {{.Name}}-canary
{{- end}}
{{- if .Strategy}}
      trafficRouting:
{{- end}}
{{- if eq .Strategy "traefik"}}
        traefik:
          weightedTraefikServiceName: {{.Name}}
{{- else if eq .Strategy "nginx"}}
        nginx:
          stableIngress: {{.Name}}
{{- else if .Strategy}}
        istio:
          virtualService:
            name: {{.Name}}
            routes: [primary]
{{- end}}
{{- if eq .Strategy "istio-subsets"}}
          destinationRule:
            name: {{.Name}}
            stableSubsetName: stable
            canarySubsetName: canary
{{- end}}
{{- end}}
{{- if .Options}}{{.IndentedOptions}}{{end}}
