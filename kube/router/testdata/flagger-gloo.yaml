apiVersion: v1
items:
- apiVersion: gateway.solo.io/v1
  kind: RouteTable
  metadata:
    annotations:
      helm.toolkit.fluxcd.io/driftDetection: disabled
      kustomize.toolkit.fluxcd.io/reconcile: disabled
    creationTimestamp: "2026-12-25T04:50:09Z"
    generation: 3
    managedFields:
    - apiVersion: gateway.solo.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:annotations:
            .: {}
            f:helm.toolkit.fluxcd.io/driftDetection: {}
            f:kustomize.toolkit.fluxcd.io/reconcile: {}
          f:ownerReferences:
            .: {}
            k:{"uid":"be86b39d-0b7b-4850-ad1d-99a6fd16f3eb"}: {}
        f:spec:
          .: {}
          f:routes: {}
      manager: flagger
      operation: Update
      time: "2026-12-25T04:50:39Z"
    name: gloo
    namespace: shop
    ownerReferences:
    - apiVersion: flagger.app/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Canary
      name: gloo
      uid: be86b39d-0b7b-4850-ad1d-99a6fd16f3eb
    resourceVersion: "3478"
    uid: 39ca3f83-4636-4db2-9c1b-9bd07c85159d
  spec:
    routes:
    - inheritablePathMatchers: true
      routeAction:
        multi:
          destinations:
          - destination:
              upstream:
                name: shop-gloo-primaryupstream-80
                namespace: shop
            weight: 40
          - destination:
              upstream:
                name: shop-gloo-canaryupstream-80
                namespace: shop
            weight: 60
- apiVersion: gloo.solo.io/v1
  kind: Upstream
  metadata:
    creationTimestamp: "2026-12-25T04:50:09Z"
    generation: 1
    managedFields:
    - apiVersion: gloo.solo.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:ownerReferences:
            .: {}
            k:{"uid":"be86b39d-0b7b-4850-ad1d-99a6fd16f3eb"}: {}
        f:spec:
          .: {}
          f:kube:
            .: {}
            f:selector:
              .: {}
              f:app: {}
            f:serviceName: {}
            f:serviceNamespace: {}
            f:servicePort: {}
      manager: flagger
      operation: Update
      time: "2026-12-25T04:50:09Z"
    name: shop-gloo-primaryupstream-80
    namespace: shop
    ownerReferences:
    - apiVersion: flagger.app/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Canary
      name: gloo
      uid: be86b39d-0b7b-4850-ad1d-99a6fd16f3eb
    resourceVersion: "2264"
    uid: f25dfe59-a220-429f-95f6-3095c3a2952d
  spec:
    kube:
      selector:
        app: gloo-primary
      serviceName: gloo-primary
      serviceNamespace: shop
      servicePort: 80
- apiVersion: gloo.solo.io/v1
  kind: Upstream
  metadata:
    creationTimestamp: "2026-12-25T04:50:09Z"
    generation: 1
    managedFields:
    - apiVersion: gloo.solo.io/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:metadata:
          f:ownerReferences:
            .: {}
            k:{"uid":"be86b39d-0b7b-4850-ad1d-99a6fd16f3eb"}: {}
        f:spec:
          .: {}
          f:kube:
            .: {}
            f:selector:
              .: {}
              f:app: {}
            f:serviceName: {}
            f:serviceNamespace: {}
            f:servicePort: {}
      manager: flagger
      operation: Update
      time: "2026-12-25T04:50:09Z"
    name: shop-gloo-canaryupstream-80
    namespace: shop
    ownerReferences:
    - apiVersion: flagger.app/v1beta1
      blockOwnerDeletion: true
      controller: true
      kind: Canary
      name: gloo
      uid: be86b39d-0b7b-4850-ad1d-99a6fd16f3eb
    resourceVersion: "2350"
    uid: b6b2df4b-0dc3-4cc3-b806-150a6d35c98f
  spec:
    kube:
      selector:
        app: gloo
      serviceName: gloo-canary
      serviceNamespace: shop
      servicePort: 80
kind: List
metadata:
  resourceVersion: ""
