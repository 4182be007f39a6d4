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
          k:{"uid":"c4206159-37b4-47dd-8e0c-81d6c3b7f72e"}: {}
      f:spec:
        .: {}
        f:gateways: {}
        f:hosts: {}
        f:http: {}
    manager: flagger
    operation: Update
    time: "2026-12-25T04:50:39Z"
  name: istio-affinity
  namespace: shop
  ownerReferences:
  - apiVersion: flagger.app/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: Canary
    name: istio-affinity
    uid: c4206159-37b4-47dd-8e0c-81d6c3b7f72e
  resourceVersion: "3470"
  uid: ea1e055c-cee9-4028-92e7-533e114b36d9
spec:
  gateways:
  - mesh
  hosts:
  - istio-affinity
  http:
  - match:
    - headers:
        Cookie:
          regex: .*sticky.*lOmTynnWlA.*
    route:
    - destination:
        host: istio-affinity-primary
      weight: 0
    - destination:
        host: istio-affinity-canary
      weight: 100
  - route:
    - destination:
        host: istio-affinity-primary
      weight: 40
    - destination:
        host: istio-affinity-canary
      headers:
        response:
          add:
            Set-Cookie: sticky=lOmTynnWlA; Max-Age=86400
      weight: 60
