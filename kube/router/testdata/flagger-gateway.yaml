apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  annotations:
    helm.toolkit.fluxcd.io/driftDetection: disabled
    kustomize.toolkit.fluxcd.io/reconcile: disabled
  creationTimestamp: "2026-12-25T04:50:09Z"
  generation: 3
  managedFields:
  - apiVersion: gateway.networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helm.toolkit.fluxcd.io/driftDetection: {}
          f:kustomize.toolkit.fluxcd.io/reconcile: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"12adb6b4-47d3-4842-89e6-34d898cfdef1"}: {}
      f:spec:
        .: {}
        f:hostnames: {}
        f:parentRefs: {}
        f:rules: {}
    manager: flagger
    operation: Update
    time: "2026-12-25T04:50:39Z"
  - apiVersion: gateway.networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:parents: {}
    manager: traefik
    operation: Update
    subresource: status
    time: "2026-12-25T04:50:39Z"
  name: gateway
  namespace: shop
  ownerReferences:
  - apiVersion: flagger.app/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: Canary
    name: gateway
    uid: 12adb6b4-47d3-4842-89e6-34d898cfdef1
  resourceVersion: "3453"
  uid: ad2c18c1-a404-47a8-8cb1-b19eece2bc7b
spec:
  hostnames:
  - gateway.lab
  parentRefs:
  - group: gateway.networking.k8s.io
    kind: Gateway
    name: traefik
  rules:
  - backendRefs:
    - group: ""
      kind: Service
      name: gateway-primary
      port: 80
      weight: 40
    - group: ""
      kind: Service
      name: gateway-canary
      port: 80
      weight: 60
    matches:
    - path:
        type: PathPrefix
        value: /
status:
  parents:
  - conditions:
    - lastTransitionTime: "2026-12-25T04:50:39Z"
      message: ""
      observedGeneration: 3
      reason: Accepted
      status: "True"
      type: Accepted
    - lastTransitionTime: "2026-12-25T04:50:39Z"
      message: ""
      observedGeneration: 3
      reason: ResolvedRefs
      status: "True"
      type: ResolvedRefs
    controllerName: traefik.io/gateway-controller
    parentRef:
      group: gateway.networking.k8s.io
      kind: Gateway
      name: traefik
