apiVersion: apisix.apache.org/v2
kind: ApisixRoute
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"apisix.apache.org/v2","kind":"ApisixRoute","metadata":{"annotations":{},"name":"apisix","namespace":"shop"},"spec":{"http":[{"backends":[{"serviceName":"apisix","servicePort":80},{"serviceName":"apisix-canary","servicePort":80}],"match":{"hosts":["apisix.lab"],"paths":["/*"]},"name":"apisix"}]}}
  creationTimestamp: "2026-12-25T04:49:55Z"
  generation: 4
  managedFields:
  - apiVersion: apisix.apache.org/v2
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-25T04:49:55Z"
  - apiVersion: apisix.apache.org/v2
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:http: {}
    manager: rollouts-controller
    operation: Update
    time: "2026-12-25T04:50:08Z"
  name: apisix
  namespace: shop
  resourceVersion: "2153"
  uid: 71d3c50f-5162-48d6-9d75-0eb8b5d0c81a
spec:
  http:
  - backends:
    - serviceName: apisix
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
