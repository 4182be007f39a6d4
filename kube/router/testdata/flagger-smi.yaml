apiVersion: split.smi-spec.io/v1alpha1
kind: TrafficSplit
metadata:
  creationTimestamp: "2026-12-25T04:50:09Z"
  generation: 3
  managedFields:
  - apiVersion: split.smi-spec.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:ownerReferences:
          .: {}
          k:{"uid":"d3ccc3fc-61ca-41e6-98a4-60d42c697da7"}: {}
      f:spec:
        .: {}
        f:backends: {}
        f:service: {}
    manager: flagger
    operation: Update
    time: "2026-12-25T04:50:39Z"
  name: smi
  namespace: shop
  ownerReferences:
  - apiVersion: flagger.app/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: Canary
    name: smi
    uid: d3ccc3fc-61ca-41e6-98a4-60d42c697da7
  resourceVersion: "3461"
  uid: d8fcd010-022e-4ff2-9b8c-06f2ba526e53
spec:
  backends:
  - service: smi-canary
    weight: "60"
  - service: smi-primary
    weight: "40"
  service: smi
