apiVersion: v1
items:
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualRouter
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"appmesh.k8s.aws/v1beta2","kind":"VirtualRouter","metadata":{"annotations":{},"name":"appmesh","namespace":"shop"},"spec":{"routes":[{"httpRoute":{"action":{"weightedTargets":[{"virtualNodeRef":{"name":"blue"},"weight":100},{"virtualNodeRef":{"name":"green"},"weight":0}]},"match":{"prefix":"/"}},"name":"primary"}]}}
    creationTimestamp: "2026-12-25T04:49:55Z"
    generation: 3
    managedFields:
    - apiVersion: appmesh.k8s.aws/v1beta2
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
    - apiVersion: appmesh.k8s.aws/v1beta2
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:routes: {}
      manager: rollouts-controller
      operation: Update
      time: "2026-12-25T04:50:09Z"
    name: appmesh
    namespace: shop
    resourceVersion: "2160"
    uid: a98e0f8c-6bca-4b7b-8661-bd393309b42a
  spec:
    routes:
    - httpRoute:
        action:
          weightedTargets:
          - virtualNodeRef:
              name: blue
            weight: 40
          - virtualNodeRef:
              name: green
            weight: 60
        match:
          prefix: /
      name: primary
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualService
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"appmesh.k8s.aws/v1beta2","kind":"VirtualService","metadata":{"annotations":{},"name":"appmesh","namespace":"shop"},"spec":{"provider":{"virtualRouter":{"virtualRouterRef":{"name":"appmesh"}}}}}
    creationTimestamp: "2026-12-25T04:49:55Z"
    generation: 1
    managedFields:
    - apiVersion: appmesh.k8s.aws/v1beta2
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:spec:
          .: {}
          f:provider:
            .: {}
            f:virtualRouter:
              .: {}
              f:virtualRouterRef:
                .: {}
                f:name: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-25T04:49:55Z"
    name: appmesh
    namespace: shop
    resourceVersion: "426"
    uid: 6b5b3052-8690-4600-a4c4-4aaf085c4f2d
  spec:
    provider:
      virtualRouter:
        virtualRouterRef:
          name: appmesh
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualNode
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"appmesh.k8s.aws/v1beta2","kind":"VirtualNode","metadata":{"annotations":{},"name":"blue","namespace":"shop"},"spec":{"podSelector":{"matchLabels":{"app":"appmesh"}},"serviceDiscovery":{"dns":{"hostname":"appmesh.shop.svc.cluster.local"}}}}
    creationTimestamp: "2026-12-25T04:49:55Z"
    generation: 2
    managedFields:
    - apiVersion: appmesh.k8s.aws/v1beta2
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:spec:
          .: {}
          f:podSelector:
            .: {}
            f:matchLabels:
              .: {}
              f:app: {}
          f:serviceDiscovery:
            .: {}
            f:dns:
              .: {}
              f:hostname: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-25T04:49:55Z"
    - apiVersion: appmesh.k8s.aws/v1beta2
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:podSelector:
            f:matchLabels:
              f:rollouts-pod-template-hash: {}
      manager: rollouts-controller
      operation: Update
      time: "2026-12-25T04:50:00Z"
    name: blue
    namespace: shop
    resourceVersion: "1595"
    uid: 2f152423-c795-4d62-9f72-2c00b86ba852
  spec:
    podSelector:
      matchLabels:
        app: appmesh
        rollouts-pod-template-hash: 78b45b56c9
    serviceDiscovery:
      dns:
        hostname: appmesh.shop.svc.cluster.local
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualNode
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"apiVersion":"appmesh.k8s.aws/v1beta2","kind":"VirtualNode","metadata":{"annotations":{},"name":"green","namespace":"shop"},"spec":{"podSelector":{"matchLabels":{"app":"appmesh"}},"serviceDiscovery":{"dns":{"hostname":"appmesh-canary.shop.svc.cluster.local"}}}}
    creationTimestamp: "2026-12-25T04:49:55Z"
    generation: 3
    managedFields:
    - apiVersion: appmesh.k8s.aws/v1beta2
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:kubectl.kubernetes.io/last-applied-configuration: {}
        f:spec:
          .: {}
          f:podSelector:
            .: {}
            f:matchLabels:
              .: {}
              f:app: {}
          f:serviceDiscovery:
            .: {}
            f:dns:
              .: {}
              f:hostname: {}
      manager: kubectl-client-side-apply
      operation: Update
      time: "2026-12-25T04:49:55Z"
    - apiVersion: appmesh.k8s.aws/v1beta2
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:podSelector:
            f:matchLabels:
              f:rollouts-pod-template-hash: {}
      manager: rollouts-controller
      operation: Update
      time: "2026-12-25T04:50:03Z"
    name: green
    namespace: shop
    resourceVersion: "1925"
    uid: 13f1aa9e-bd1b-4a4b-bdaf-680d9c9f2ea5
  spec:
    podSelector:
      matchLabels:
        app: appmesh
        rollouts-pod-template-hash: 7cd779c556
    serviceDiscovery:
      dns:
        hostname: appmesh-canary.shop.svc.cluster.local
kind: List
metadata:
  resourceVersion: ""
