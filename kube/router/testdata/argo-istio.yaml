apiVersion: networking.istio.io/v1beta1
kind: VirtualService
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"networking.istio.io/v1alpha3","kind":"VirtualService","metadata":{"annotations":{},"name":"istio","namespace":"shop"},"spec":{"hosts":["istio"],"http":[{"name":"primary","route":[{"destination":{"host":"istio"},"weight":100},{"destination":{"host":"istio-canary"},"weight":0}]}]}}
  creationTimestamp: "2026-12-25T04:49:56Z"
  generation: 3
  managedFields:
  - apiVersion: networking.istio.io/v1alpha3
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        .: {}
        f:hosts: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-25T04:49:56Z"
  - apiVersion: networking.istio.io/v1alpha3
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:http: {}
    manager: rollouts-controller
    operation: Update
    time: "2026-12-25T04:50:08Z"
  name: istio
  namespace: shop
  resourceVersion: "2116"
  uid: ed72c6a7-ebf3-4995-8205-ca97991fb0de
spec:
  hosts:
  - istio
  http:
  - name: primary
    route:
    - destination:
        host: istio
      weight: 40
    - destination:
        host: istio-canary
      weight: 60
