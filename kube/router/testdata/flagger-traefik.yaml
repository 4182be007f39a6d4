apiVersion: traefik.io/v1alpha1
kind: TraefikService
metadata:
  annotations:
    helm.toolkit.fluxcd.io/driftDetection: disabled
    kustomize.toolkit.fluxcd.io/reconcile: disabled
  creationTimestamp: "2026-12-25T04:49:57Z"
  generation: 4
  managedFields:
  - apiVersion: traefik.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations: {}
      f:spec:
        .: {}
        f:weighted: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-25T04:49:57Z"
  - apiVersion: traefik.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:helm.toolkit.fluxcd.io/driftDetection: {}
          f:kustomize.toolkit.fluxcd.io/reconcile: {}
      f:spec:
        f:weighted:
          f:services: {}
    manager: flagger
    operation: Update
    time: "2026-12-25T04:50:39Z"
  name: traefik
  namespace: shop
  resourceVersion: "3456"
  uid: 779fe4fe-b133-4912-9e0f-697fa073c296
spec:
  weighted:
    services:
    - name: traefik-primary
      namespace: shop
      port: 80
      weight: 40
    - name: traefik-canary
      namespace: shop
      port: 80
      weight: 60
