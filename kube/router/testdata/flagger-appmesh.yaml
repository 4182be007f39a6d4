apiVersion: v1
items:
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualRouter
  metadata:
    creationTimestamp: "2026-12-25T04:49:59Z"
    generation: 3
    managedFields:
    - apiVersion: appmesh.k8s.aws/v1beta2
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:ownerReferences:
            .: {}
            k:{"uid":"8d404534-f87e-4d3e-8cb4-bb56836464a6"}: {}
        f:spec:
          .: {}
          f:listeners: {}
          f:routes: {}
        f:status: {}
      manager: flagger
      operation: Update
      time: "2026-12-25T04:50:39Z"
    name: appmesh
    namespace: shop
    ownerReferences:
    - apiVersion: flagger.app/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Canary
      name: appmesh
      uid: 8d404534-f87e-4d3e-8cb4-bb56836464a6
    resourceVersion: "3480"
    uid: 7806967e-a1d2-44d0-87fe-d79a5c56a5fa
  spec:
    listeners:
    - portMapping:
        port: 8080
        protocol: http
    routes:
    - httpRoute:
        action:
          weightedTargets:
          - virtualNodeRef:
              name: appmesh-canary
            weight: 60
          - virtualNodeRef:
              name: appmesh-primary
            weight: 40
        match:
          prefix: /
      name: appmesh
  status: {}
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualNode
  metadata:
    annotations:
      helm.toolkit.fluxcd.io/driftDetection: disabled
      kustomize.toolkit.fluxcd.io/reconcile: disabled
    creationTimestamp: "2026-12-25T04:49:59Z"
    generation: 1
    managedFields:
    - apiVersion: appmesh.k8s.aws/v1beta2
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.toolkit.fluxcd.io/driftDetection: {}
            f:kustomize.toolkit.fluxcd.io/reconcile: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"8d404534-f87e-4d3e-8cb4-bb56836464a6"}: {}
        f:spec:
          .: {}
          f:listeners: {}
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
        f:status: {}
      manager: flagger
      operation: Update
      time: "2026-12-25T04:49:59Z"
    name: appmesh-primary
    namespace: shop
    ownerReferences:
    - apiVersion: flagger.app/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Canary
      name: appmesh
      uid: 8d404534-f87e-4d3e-8cb4-bb56836464a6
    resourceVersion: "1191"
    uid: 2eeee9d1-8a60-4406-833b-2cf19b031146
  spec:
    listeners:
    - portMapping:
        port: 8080
        protocol: http
    podSelector:
      matchLabels:
        app: appmesh-primary
    serviceDiscovery:
      dns:
        hostname: appmesh-primary.shop.svc.cluster.local.
  status: {}
- apiVersion: appmesh.k8s.aws/v1beta2
  kind: VirtualNode
  metadata:
    annotations:
      helm.toolkit.fluxcd.io/driftDetection: disabled
      kustomize.toolkit.fluxcd.io/reconcile: disabled
    creationTimestamp: "2026-12-25T04:49:59Z"
    generation: 1
    managedFields:
    - apiVersion: appmesh.k8s.aws/v1beta2
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.toolkit.fluxcd.io/driftDetection: {}
            f:kustomize.toolkit.fluxcd.io/reconcile: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"8d404534-f87e-4d3e-8cb4-bb56836464a6"}: {}
        f:spec:
          .: {}
          f:listeners: {}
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
        f:status: {}
      manager: flagger
      operation: Update
      time: "2026-12-25T04:49:59Z"
    name: appmesh-canary
    namespace: shop
    ownerReferences:
    - apiVersion: flagger.app/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Canary
      name: appmesh
      uid: 8d404534-f87e-4d3e-8cb4-bb56836464a6
    resourceVersion: "1221"
    uid: 71e99894-e192-4152-bfd1-854f32e9559a
  spec:
    listeners:
    - portMapping:
        port: 8080
        protocol: http
    podSelector:
      matchLabels:
        app: appmesh
    serviceDiscovery:
      dns:
        hostname: appmesh-canary.shop.svc.cluster.local.
  status: {}
kind: List
metadata:
  resourceVersion: ""
