apiVersion: split.smi-spec.io/v1alpha1
kind: TrafficSplit
metadata:
  creationTimestamp: "2026-12-25T04:50:00Z"
  generation: 3
  managedFields:
  - apiVersion: split.smi-spec.io/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:ownerReferences:
          .: {}
          k:{"uid":"fb14e1c2-5b8c-4f30-8071-777c1f81acde"}: {}
      f:spec:
        .: {}
        f:backends: {}
        f:service: {}
    manager: rollouts-controller
    operation: Update
    time: "2026-12-25T04:50:08Z"
  name: smi
  namespace: shop
  ownerReferences:
  - apiVersion: argoproj.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Rollout
    name: smi
    uid: fb14e1c2-5b8c-4f30-8071-777c1f81acde
  resourceVersion: "2140"
  uid: e6fd567b-b5c5-4d30-8d80-461cd6924420
spec:
  backends:
  - service: smi-canary
    weight: "60"
  - service: smi
    weight: "40"
  service: smi
