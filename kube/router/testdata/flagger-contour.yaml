apiVersion: projectcontour.io/v1
kind: HTTPProxy
metadata:
  annotations:
    helm.toolkit.fluxcd.io/driftDetection: disabled
    kustomize.toolkit.fluxcd.io/reconcile: disabled
  creationTimestamp: "2026-12-25T04:50:09Z"
  generation: 3
  managedFields:
  - apiVersion: projectcontour.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helm.toolkit.fluxcd.io/driftDetection: {}
          f:kustomize.toolkit.fluxcd.io/reconcile: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"c714b038-76d9-4eeb-bada-010826eaf3e7"}: {}
      f:spec:
        .: {}
        f:routes: {}
      f:status:
        .: {}
        f:currentStatus: {}
        f:description: {}
        f:loadBalancer: {}
    manager: flagger
    operation: Update
    time: "2026-12-25T04:50:39Z"
  name: contour
  namespace: shop
  ownerReferences:
  - apiVersion: flagger.app/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: Canary
    name: contour
    uid: c714b038-76d9-4eeb-bada-010826eaf3e7
  resourceVersion: "3458"
  uid: 8b4ba830-deab-4a43-ad7d-9aa4060a4fb5
spec:
  routes:
  - conditions:
    - prefix: /
    services:
    - name: contour-primary
      port: 80
      requestHeadersPolicy:
        set:
        - name: l5d-dst-override
          value: contour-primary.shop.svc.cluster.local:80
      weight: 40
    - name: contour-canary
      port: 80
      requestHeadersPolicy:
        set:
        - name: l5d-dst-override
          value: contour-canary.shop.svc.cluster.local:80
      weight: 60
status:
  currentStatus: valid
  description: valid HTTPProxy
  loadBalancer: {}
