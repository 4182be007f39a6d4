{{- range .Services -}}
apiVersion: v1
kind: Service
metadata:
  name: {{.}}
spec:
  selector:
    app: {{$.Name}}
  ports:
    - name: http
      port: 80
      targetPort: 8080
---
{{end -}}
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
        - name: {{.Name}}
{{- if ne .Strategy "traefik"}}
          port: 80
{{- else}}
          kind: TraefikService
---
apiVersion: {{or .TraefikGroup "traefik.io"}}/v1alpha1
kind: TraefikService
metadata:
  name: {{.Name}}
spec:
  weighted:
    services:
      - {name: {{.Name}}, port: 80, weight: 100}
      - {name: {{.Name}}-canary, port: 80, weight: 0}
{{- end}}
{{- if eq .Strategy "nginx"}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{.Name}}
spec:
  ingressClassName: nginx
  rules:
    - host: {{host .Name}}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{.Name}}, port: {number: 80}}
{{- else if eq .Strategy "istio-host" "istio-subsets"}}
---
apiVersion: networking.istio.io/v1alpha3
kind: VirtualService
metadata:
  name: {{.Name}}
spec:
  hosts: [{{.Name}}]
  http:
    - name: primary
      route:
{{- if eq .Strategy "istio-host"}}
        - {destination: {host: {{.Name}}}, weight: 100}
        - {destination: {host: {{.Name}}-canary}, weight: 0}
{{- else}}
        - {destination: {host: {{.Name}}, subset: stable}, weight: 100}
        - {destination: {host: {{.Name}}, subset: canary}, weight: 0}
---
apiVersion: networking.istio.io/v1alpha3
kind: DestinationRule
metadata:
  name: {{.Name}}
spec:
  host: {{.Name}}
  subsets:
    - {name: stable, labels: {app: {{.Name}}}}
    - {name: canary, labels: {app: {{.Name}}}}
{{- end}}
{{- end}}
