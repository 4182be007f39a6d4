# It answers on the same ports, so a request that reaches it shows.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-worker
spec:
  selector:
    matchLabels:
      {{- include "shop.selector" . | nindent 6 }}
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        {{- include "shop.selector" . | nindent 8 }}
        app.kubernetes.io/component: worker
    spec:
      containers:
        - name: worker
          image: {{ .Release.Name }}-worker:1
          ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9090}]
          {{- include "shop.container" . | nindent 10 }}
