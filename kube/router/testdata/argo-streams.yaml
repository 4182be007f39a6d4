apiVersion: networking.istio.io/v1beta1
kind: VirtualService
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"networking.istio.io/v1alpha3","kind":"VirtualService","metadata":{"annotations":{},"name":"streams","namespace":"shop"},"spec":{"hosts":["streams.lab"],"tcp":[{"match":[{"port":3000}],"route":[{"destination":{"host":"streams"},"weight":100},{"destination":{"host":"streams-canary"},"weight":0}]}],"tls":[{"match":[{"port":443,"sniHosts":["streams.lab"]}],"route":[{"destination":{"host":"streams.shop.svc.cluster.local"},"weight":100},{"destination":{"host":"streams-canary.shop.svc.cluster.local"},"weight":0}]}]}}
  creationTimestamp: "2026-12-25T04:49:55Z"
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
    time: "2026-12-25T04:49:55Z"
  - apiVersion: networking.istio.io/v1alpha3
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:tcp: {}
        f:tls: {}
    manager: rollouts-controller
    operation: Update
    time: "2026-12-25T04:50:08Z"
  name: streams
  namespace: shop
  resourceVersion: "2128"
  uid: a426dc32-50e3-4847-9cb1-917a245ecf2e
spec:
  hosts:
  - streams.lab
  tcp:
  - match:
    - port: 3000
    route:
    - destination:
        host: streams
      weight: 40
    - destination:
        host: streams-canary
      weight: 60
  tls:
  - match:
    - port: 443
      sniHosts:
      - streams.lab
    route:
    - destination:
        host: streams.shop.svc.cluster.local
      weight: 40
    - destination:
        host: streams-canary.shop.svc.cluster.local
      weight: 60
