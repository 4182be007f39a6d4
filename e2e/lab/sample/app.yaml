apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{.Name}}
  labels:
    app: {{.Name}}
spec:
  replicas: {{or .Replicas 2}}
  selector:
    matchLabels:
      app: {{.Name}}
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
---
apiVersion: v1
kind: Service
metadata:
  name: {{.Name}}
spec:
  type: {{or .ServiceType "ClusterIP"}}
  selector:
    app: {{.Name}}
  ports:
    - name: {{or .PortName "http"}}
      port: 80
      targetPort: 8080
{{- if not .Route}}
---
apiVersion: {{or .TraefikGroup "traefik.io"}}/v1alpha1
kind: TraefikService
metadata:
  name: {{.Name}}
spec:
  weighted:
    services:
      - name: {{.Name}}
        port: 80
        weight: 100
---
apiVersion: {{or .TraefikGroup "traefik.io"}}/v1alpha1
kind: IngressRoute
metadata:
  name: {{.Name}}
spec:
  entryPoints: [web]
  routes:
    - kind: Rule
      match: Host(`{{host .Name}}`)
      services:
        - kind: TraefikService
          name: {{.Name}}
{{- else if eq .Route "httproute"}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: {{.Name}}
spec:
  parentRefs:
    - name: traefik
  hostnames: [{{host .Name}}]
  rules:
    - backendRefs:
        - name: {{.Name}}
          port: 80
{{- end}}
