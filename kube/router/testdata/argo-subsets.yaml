apiVersion: v1
items:
- apiVersion: networking.istio.io/v1beta1
  kind: VirtualService
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"networking.istio.io/v1alpha3","kind":"VirtualService","metadata":{"annotations":{},"name":"subsets","namespace":"shop"},"spec":{"hosts":["subsets"],"http":[{"name":"primary","route":[{"destination":{"host":"subsets","subset":"stable"},"weight":100},{"destination":{"host":"subsets","subset":"canary"},"weight":0}]}]}}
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
    name: subsets
    namespace: shop
    resourceVersion: "2117"
    uid: f7b20518-87ee-4d6d-933e-e4f069cd4745
  spec:
    hosts:
    - subsets
    http:
    - name: primary
      route:
      - destination:
          host: subsets
          subset: stable
        weight: 40
      - destination:
          host: subsets
          subset: canary
        weight: 60
- apiVersion: networking.istio.io/v1
  kind: DestinationRule
  metadata:
    annotations:
      argo-rollouts.argoproj.io/managed-by-rollouts: subsets
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"networking.istio.io/v1alpha3","kind":"DestinationRule","metadata":{"annotations":{},"name":"subsets","namespace":"shop"},"spec":{"host":"subsets","subsets":[{"labels":{"app":"subsets"},"name":"stable"},{"labels":{"app":"subsets"},"name":"canary"}]}}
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
          f:host: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-25T04:49:56Z"
    - apiVersion: networking.istio.io/v1alpha3
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            f:argo-rollouts.argoproj.io/managed-by-rollouts: {}
        f:spec:
          f:subsets: {}
      manager: rollouts-controller
      operation: Update
      time: "2026-12-25T04:50:01Z"
    name: subsets
    namespace: shop
    resourceVersion: "1711"
    uid: 16e13682-7041-4ae9-9b9e-65e911f3ecc0
  spec:
    host: subsets
    subsets:
    - labels:
        app: subsets
        rollouts-pod-template-hash: 84d58d446c
      name: stable
    - labels:
        app: subsets
        rollouts-pod-template-hash: 885fcb65b
      name: canary
kind: List
metadata:
  resourceVersion: ""
