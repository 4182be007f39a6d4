apiVersion: v1
items:
- apiVersion: networking.k8s.io/v1
  kind: Ingress
  metadata:
    annotations:
      nginx.ingress.kubernetes.io/canary: "true"
      nginx.ingress.kubernetes.io/canary-weight: "60"
    creationTimestamp: "2026-12-25T04:49:59Z"
    generation: 1
    managedFields:
    - apiVersion: networking.k8s.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:nginx.ingress.kubernetes.io/canary: {}
            f:nginx.ingress.kubernetes.io/canary-weight: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"3a167623-a1bd-416e-83e7-3eae70665f3e"}: {}
        f:spec:
          f:ingressClassName: {}
          f:rules: {}
      manager: rollouts-controller
      operation: Update
      time: "2026-12-25T04:50:08Z"
    name: nginx-nginx-canary
    namespace: shop
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: Rollout
      name: nginx
      uid: 3a167623-a1bd-416e-83e7-3eae70665f3e
    resourceVersion: "2114"
    uid: e4192361-1b21-48c2-84f5-44daffd98baa
  spec:
    ingressClassName: nginx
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
        {"apiVersion":"networking.k8s.io/v1","kind":"Ingress","metadata":{"annotations":{},"name":"nginx","namespace":"shop"},"spec":{"ingressClassName":"nginx","rules":[{"host":"nginx.lab","http":{"paths":[{"backend":{"service":{"name":"nginx","port":{"number":80}}},"path":"/","pathType":"Prefix"}]}}]}}
    creationTimestamp: "2026-12-25T04:49:56Z"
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
          f:ingressClassName: {}
          f:rules: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-25T04:49:56Z"
    name: nginx
    namespace: shop
    resourceVersion: "512"
    uid: b19bcfa7-afcf-4419-9bae-398ffebc70ed
  spec:
    ingressClassName: nginx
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
