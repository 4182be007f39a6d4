apiVersion: kuma.io/v1alpha1
kind: TrafficRoute
mesh: default
metadata:
  annotations:
    helm.toolkit.fluxcd.io/driftDetection: disabled
    kustomize.toolkit.fluxcd.io/reconcile: disabled
  creationTimestamp: "2026-12-25T04:50:09Z"
  generation: 3
  managedFields:
  - apiVersion: kuma.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:mesh: {}
      f:metadata:
        f:annotations:
          .: {}
          f:helm.toolkit.fluxcd.io/driftDetection: {}
          f:kustomize.toolkit.fluxcd.io/reconcile: {}
      f:spec:
        .: {}
        f:conf:
          .: {}
          f:split: {}
        f:destinations: {}
        f:sources: {}
    manager: flagger
    operation: Update
    time: "2026-12-25T04:50:39Z"
  name: kuma
  resourceVersion: "3475"
  uid: e4faaae8-9e40-4bb3-8465-2e33cd628643
spec:
  conf:
    split:
    - destination:
        kuma.io/service: kuma-primary_shop_svc_80
      weight: 40
    - destination:
        kuma.io/service: kuma-canary_shop_svc_80
      weight: 60
  destinations:
  - match:
      kuma.io/service: kuma_shop_svc_80
  sources:
  - match:
      kuma.io/service: '*'
