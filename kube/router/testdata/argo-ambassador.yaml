apiVersion: v1
items:
- apiVersion: getambassador.io/v2
  kind: Mapping
  metadata:
    creationTimestamp: "2026-12-25T04:50:05Z"
    generation: 2
    managedFields:
    - apiVersion: getambassador.io/v2
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          .: {}
          f:prefix: {}
          f:service: {}
          f:weight: {}
      manager: rollouts-controller
      operation: Update
      time: "2026-12-25T04:50:08Z"
    name: ambassador-canary
    namespace: shop
    resourceVersion: "2156"
    uid: e9bfca3c-c445-4b04-bc7d-9c5c123759bc
  spec:
    prefix: /
    service: ambassador-canary:80
    weight: 60
- apiVersion: getambassador.io/v2
  kind: Mapping
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"getambassador.io/v2","kind":"Mapping","metadata":{"annotations":{},"name":"ambassador","namespace":"shop"},"spec":{"prefix":"/","service":"ambassador:80"}}
    creationTimestamp: "2026-12-25T04:49:55Z"
    generation: 1
    managedFields:
    - apiVersion: getambassador.io/v2
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:spec:
          .: {}
          f:prefix: {}
          f:service: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-25T04:49:55Z"
    name: ambassador
    namespace: shop
    resourceVersion: "428"
    uid: 51a7f18c-f781-4c84-b41a-4a0c1ec91f00
  spec:
    prefix: /
    service: ambassador:80
kind: List
metadata:
  resourceVersion: ""
