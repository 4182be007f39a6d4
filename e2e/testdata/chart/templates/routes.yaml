apiVersion: {{ .Values.traefikGroup }}/v1alpha1
kind: TraefikService
metadata:
  name: {{ .Release.Name }}
spec:
  weighted:
    services: [{name: {{ .Release.Name }}, port: 80, weight: 100}]
---
apiVersion: {{ .Values.traefikGroup }}/v1alpha1
kind: IngressRoute
metadata:
  name: {{ .Release.Name }}
spec:
  entryPoints: [web]
  routes:
    - kind: Rule
      match: Host(`{{ .Release.Name }}.lab`)
      services: [{kind: TraefikService, name: {{ .Release.Name }}}]
