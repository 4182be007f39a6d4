apiVersion: v1
items:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"networking.k8s.io/v1","kind":"Ingress","metadata":{"annotations":{},"name":"skipper","namespace":"shop"},"spec":{"rules":[{"host":"skipper.lab","http":{"paths":[{"backend":{"service":{"name":"skipper","port":{"number":80}}},"path":"/","pathType":"Prefix"}]}}]}}
      zalando.org/backend-weights: '{"skipper-canary":60,"skipper-primary":40}'
      zalando.org/skipper-predicate: Weight(100)
    creationTimestamp: "2026-12-25T04:50:09Z"
    generation: 1
    managedFields:
    - apiVersion: networking.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
            f:zalando.org/backend-weights: {}
            f:zalando.org/skipper-predicate: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"4473bf1c-cfa8-45ba-8867-47664b4fbaeb"}: {}
        f:spec:
          f:rules: {}
      manager: flagger
      operation: Update
      time: "2026-12-25T04:50:39Z"
    name: skipper-canary
    namespace: shop
    ownerReferences:
    - apiVersion: flagger.app/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Canary
      name: skipper
      uid: 4473bf1c-cfa8-45ba-8867-47664b4fbaeb
    resourceVersion: "3468"
    uid: fbf2f7c2-36e2-4ab1-ba10-8568d06681c4
  spec:
    rules:
    - host: skipper.lab
      http:
        paths:
        - backend:
            service:
              name: skipper-primary
              port:
                number: 80
          path: /
          pathType: Prefix
        - backend:
            service:
              name: skipper-canary
              port:
                number: 80
          path: /
          pathType: Prefix
  status:
    loadBalancer: {}
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"networking.k8s.io/v1","kind":"Ingress","metadata":{"annotations":{},"name":"skipper","namespace":"shop"},"spec":{"rules":[{"host":"skipper.lab","http":{"paths":[{"backend":{"service":{"name":"skipper","port":{"number":80}}},"path":"/","pathType":"Prefix"}]}}]}}
    creationTimestamp: "2026-12-25T04:49:54Z"
    generation: 1
    managedFields:
    - apiVersion: networking.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:spec:
          f:rules: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-25T04:49:54Z"
    name: skipper
    namespace: shop
    resourceVersion: "415"
    uid: ff6bcdc3-989e-4315-b667-493307712269
  spec:
    rules:
    - host: skipper.lab
      http:
        paths:
        - backend:
            service:
              name: skipper
              port:
                number: 80
          path: /
          pathType: Prefix
  status:
    loadBalancer: {}
kind: List
metadata:
  resourceVersion: ""
