apiVersion: apisix.apache.org/v2
kind: ApisixRoute
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"apisix.apache.org/v2","kind":"ApisixRoute","metadata":{"annotations":{},"name":"apisix","namespace":"shop"},"spec":{"http":[{"backends":[{"serviceName":"apisix","servicePort":80}],"match":{"hosts":["apisix.lab"],"paths":["/*"]},"name":"apisix"}]}}
  creationTimestamp: "2026-12-25T04:50:09Z"
  generation: 3
  managedFields:
  - apiVersion: apisix.apache.org/v2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"1568fd25-79c0-414e-9a44-67ff2b55e03a"}: {}
      f:spec:
        .: {}
        f:http: {}
      f:status: {}
    manager: flagger
    operation: Update
    time: "2026-12-25T04:50:39Z"
  name: apisix-apisix-canary
  namespace: shop
  ownerReferences:
  - apiVersion: flagger.app/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: Canary
    name: apisix
    uid: 1568fd25-79c0-414e-9a44-67ff2b55e03a
  resourceVersion: "3471"
  uid: f76d9ce4-865d-4258-b70d-1347eb3197b6
spec:
  http:
  - backends:
    - serviceName: apisix-primary
      servicePort: 80
      weight: 40
    - serviceName: apisix-canary
      servicePort: 80
      weight: 60
    match:
      hosts:
      - apisix.lab
      paths:
      - /*
    name: apisix
    priority: 10000
    websocket: false
status: {}
