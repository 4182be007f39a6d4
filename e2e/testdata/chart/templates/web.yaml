apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "shop.selector" . | nindent 6 }}
      {{- if .Values.ownLabel.inSelector }}
      app: {{ .Release.Name }}
      {{- end }}
  template:
    metadata:
      labels:
        {{- include "shop.selector" . | nindent 8 }}
        app.kubernetes.io/component: web
        helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
        {{- if .Values.ownLabel.onPods }}
        app: {{ .Release.Name }}
        {{- end }}
    spec:
      containers:
        - name: app
          image: {{ .Release.Name }}:1
          ports: [{name: http, containerPort: 8080}]
          readinessProbe: {httpGet: {port: http}}
          {{- include "shop.container" . | nindent 10 }}
        - name: exporter
          image: exporter:1
          ports: [{name: metrics, containerPort: 9090}]
          {{- include "shop.container" . | nindent 10 }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    {{- include "shop.selector" . | nindent 4 }}
    app.kubernetes.io/component: web
  ports:
    - {name: http, port: 80, targetPort: http}
    - {name: metrics, port: 9090, targetPort: metrics}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ .Release.Name }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ .Release.Name }}}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 50}}}
  behavior:
    scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 10}]}
    scaleDown: {selectPolicy: Disabled}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ .Release.Name }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "shop.selector" . | nindent 6 }}
      app.kubernetes.io/component: web
