[[template "account" .]]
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
[[template "deployment" .]]
---
apiVersion: v1
kind: Service
metadata:
  name: signalbox-gate
  namespace: "[[.Namespace]]"
spec:
  selector:
    app.kubernetes.io/name: signalbox-gate
  ports:
    - {name: http, port: 80, targetPort: http}
[[- with .Callers]]
---
# Only these namespaces may call the server. Flagger's must be one, or every gate stays closed.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: signalbox-gate
  namespace: "[[$.Namespace]]"
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: signalbox-gate
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchExpressions:
              - {key: kubernetes.io/metadata.name, operator: In, values: [[list .]]}
      ports:
        - {port: http}
[[- end]]

# Add these under spec.analysis of each Canary:
#
#   webhooks:
#     # A person approves each revision.
#     - name: approve
#       type: confirm-rollout
#       url: http://signalbox-gate.[[.Namespace]]/v1/confirm-rollout
#     # No more traffic and no promotion unless the pods are ready and this very revision is approved.
#     - name: ready
#       type: confirm-traffic-increase
#       url: http://signalbox-gate.[[.Namespace]]/v1/ready
#     - name: ready-to-promote
#       type: confirm-promotion
#       url: http://signalbox-gate.[[.Namespace]]/v1/ready
#     # For `signalbox abort`. The metadata also rolls back a routed canary that has had no ready pod that long.
#     - name: rollback
#       type: rollback
#       url: http://signalbox-gate.[[.Namespace]]/v1/rollback
#       metadata:
#         rollbackAfter: 30s
#
# A/B tests and mirroring route traffic before any confirm hook, so they also need:
#
#     - name: approved
#       type: pre-rollout
#       url: http://signalbox-gate.[[.Namespace]]/v1/pre-rollout
#
# To have a person approve each step or the promotion too, add hooks of those types on
# /v1/confirm-traffic-increase and /v1/confirm-promotion.
