apiVersion: v1
kind: Namespace
metadata:
  name: "{{.Namespace}}"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: signalbox-gate
  namespace: "{{.Namespace}}"
---
# The server only reads, and has no right to Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: signalbox-gate
rules:
  - {apiGroups: [flagger.app], resources: [canaries], verbs: [list]}
  - {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [get, list]}
  - {apiGroups: [""], resources: [services], verbs: [list]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: signalbox-gate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: signalbox-gate}
subjects:
  - {kind: ServiceAccount, name: signalbox-gate, namespace: "{{.Namespace}}"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: signalbox-gate
  namespace: "{{.Namespace}}"
  labels:
    app.kubernetes.io/name: signalbox-gate
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: signalbox-gate
  template:
    metadata:
      labels:
        app.kubernetes.io/name: signalbox-gate
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      serviceAccountName: signalbox-gate
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: signalbox-gate
      containers:
        - name: gate
          image: {{printf "%q" .Image}}
          args: [gate, serve, "--listen=:8080", --linger=5s]
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: signalbox-gate
  namespace: "{{.Namespace}}"
spec:
  selector:
    app.kubernetes.io/name: signalbox-gate
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: signalbox-gate
  namespace: "{{.Namespace}}"
spec:
  minAvailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: signalbox-gate

# Add these under spec.analysis of each Canary:
#
#   webhooks:
#     # A person approves each revision.
#     - name: approve
#       type: confirm-rollout
#       url: http://signalbox-gate.{{.Namespace}}/v1/confirm-rollout
#     # No more traffic and no promotion unless the pods are ready and this very revision is approved.
#     - name: ready
#       type: confirm-traffic-increase
#       url: http://signalbox-gate.{{.Namespace}}/v1/ready
#     - name: ready-to-promote
#       type: confirm-promotion
#       url: http://signalbox-gate.{{.Namespace}}/v1/ready
#     # For `signalbox abort`. The metadata also rolls back a routed canary that has had no ready pod that long.
#     - name: rollback
#       type: rollback
#       url: http://signalbox-gate.{{.Namespace}}/v1/rollback
#       metadata:
#         rollbackAfter: 30s
#
# A/B tests and mirroring route traffic before any confirm hook, so they also need:
#
#     - name: approved
#       type: pre-rollout
#       url: http://signalbox-gate.{{.Namespace}}/v1/pre-rollout
#
# To have a person approve each step or the promotion too, add hooks of those types on
# /v1/confirm-traffic-increase and /v1/confirm-promotion.
