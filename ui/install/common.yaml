[[define "account" -]]
# To uninstall and keep the namespace, pipe this to: kubectl delete -l '!kubernetes.io/metadata.name' -f -
apiVersion: v1
kind: Namespace
metadata:
  name: "[[.Namespace]]"
  labels:
    kubernetes.io/metadata.name: "[[.Namespace]]"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: [[.Name]]
  namespace: "[[.Namespace]]"
[[- end]]

[[define "deployment" -]]
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: [[.Name]]
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: [[.Name]]}
subjects:
  - {kind: ServiceAccount, name: [[.Name]], namespace: "[[.Namespace]]"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: [[.Name]]
  namespace: "[[.Namespace]]"
  labels:
    app.kubernetes.io/name: [[.Name]]
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: [[.Name]]
  template:
    metadata:
      labels:
        app.kubernetes.io/name: [[.Name]]
      [[- if .ScrapeAnnotations]]
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
      [[- end]]
    spec:
      serviceAccountName: [[.Name]]
      # The image has a user that is not root. OpenShift would refuse a fixed one here.
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: [[.Name]]
      containers:
        - name: [[.Container]]
          image: [[printf "%q" .Image]]
          args: [[list .Args]]
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: [[.Memory]]}
            limits: {memory: [[.MemoryLimit]]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: [[.Name]]
  namespace: "[[.Namespace]]"
spec:
  minAvailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: [[.Name]]
[[- end]]
