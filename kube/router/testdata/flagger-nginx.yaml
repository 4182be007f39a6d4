apiVersion: v1
items:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    annotations:
      helm.toolkit.fluxcd.io/driftDetection: disabled
      kubernetes.io/ingress.class: nginx
      kustomize.toolkit.fluxcd.io/reconcile: disabled
      nginx.ingress.kubernetes.io/canary: "true"
      nginx.ingress.kubernetes.io/canary-weight: "60"
    creationTimestamp: "2026-12-25T04:50:09Z"
    generation: 1
    managedFields:
    - apiVersion: networking.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.toolkit.fluxcd.io/driftDetection: {}
            f:kubernetes.io/ingress.class: {}
            f:kustomize.toolkit.fluxcd.io/reconcile: {}
            f:nginx.ingress.kubernetes.io/canary: {}
            f:nginx.ingress.kubernetes.io/canary-weight: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"403cf91e-cb5a-48aa-91ae-6a1171e692bf"}: {}
        f:spec:
          f:rules: {}
      manager: flagger
      operation: Update
      time: "2026-12-25T04:50:39Z"
    name: nginx-canary
    namespace: shop
    ownerReferences:
    - apiVersion: flagger.app/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Canary
      name: nginx
      uid: 403cf91e-cb5a-48aa-91ae-6a1171e692bf
    resourceVersion: "3454"
    uid: 1fe622aa-dddb-4411-9b62-f8f8563c91c3
  spec:
    rules:
    - host: nginx.lab
      http:
        paths:
        - backend:
            service:
              name: nginx-canary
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
        {"apiVersion":"networking.k8s.io/v1","kind":"Ingress","metadata":{"annotations":{"kubernetes.io/ingress.class":"nginx"},"name":"nginx","namespace":"shop"},"spec":{"rules":[{"host":"nginx.lab","http":{"paths":[{"backend":{"service":{"name":"nginx","port":{"number":80}}},"path":"/","pathType":"Prefix"}]}}]}}
      kubernetes.io/ingress.class: nginx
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
            f:kubernetes.io/ingress.class: {}
        f:spec:
          f:rules: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-25T04:49:54Z"
    name: nginx
    namespace: shop
    resourceVersion: "414"
    uid: 9269fd13-37fe-4fad-9e51-51974ba369c3
  spec:
    rules:
    - host: nginx.lab
      http:
        paths:
        - backend:
            service:
              name: nginx
              port:
                number: 80
          path: /
          pathType: Prefix
  status:
    loadBalancer: {}
kind: List
metadata:
  resourceVersion: ""
