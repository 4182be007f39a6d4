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
          k:{"uid":"3b5a1476-c985-4c76-8582-2544bc6e8dd6"}: {}
      f:spec:
        .: {}
        f:gateways: {}
        f:hosts: {}
        f:http: {}
    manager: flagger
    operation: Update
    time: "2026-12-25T04:50:39Z"
  name: daemonset
  namespace: shop
  ownerReferences:
  - apiVersion: flagger.app/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: Canary
    name: daemonset
    uid: 3b5a1476-c985-4c76-8582-2544bc6e8dd6
  resourceVersion: "3466"
  uid: eee64740-3833-491f-bda6-27639320f6c4
spec:
  gateways:
  - mesh
  hosts:
  - daemonset
  http:
  - route:
    - destination:
        host: daemonset-primary
      weight: 40
    - destination:
        host: daemonset-canary
      weight: 60
