apiVersion: networking.istio.io/v1beta1
kind: VirtualService
metadata:
  annotations:
    helm.toolkit.fluxcd.io/driftDetection: disabled
    kustomize.toolkit.fluxcd.io/reconcile: disabled
  creationTimestamp: "2026-12-25T04:50:09Z"
  generation: 3
  managedFields:
  - apiVersion: networking.istio.io/v1beta1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helm.toolkit.fluxcd.io/driftDetection: {}
          f:kustomize.toolkit.fluxcd.io/reconcile: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"5c892ed8-7c2b-4083-982d-4828857b168a"}: {}
      f:spec:
        .: {}
        f:gateways: {}
        f:hosts: {}
        f:http: {}
    manager: flagger
    operation: Update
    time: "2026-12-25T04:50:39Z"
  name: istio
  namespace: shop
  ownerReferences:
  - apiVersion: flagger.app/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: Canary
    name: istio
    uid: 5c892ed8-7c2b-4083-982d-4828857b168a
  resourceVersion: "3486"
  uid: 3cfd39cc-57b8-495e-8f78-43c6a0cbc8a1
spec:
  gateways:
  - mesh
  hosts:
  - istio
  http:
  - route:
    - destination:
        host: istio-primary
      weight: 40
    - destination:
        host: istio-canary
      weight: 60
