apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  annotations:
    helm.toolkit.fluxcd.io/driftDetection: disabled
    kustomize.toolkit.fluxcd.io/reconcile: disabled
  creationTimestamp: "2026-12-25T04:50:09Z"
  generation: 3
  managedFields:
  - apiVersion: gateway.networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:helm.toolkit.fluxcd.io/driftDetection: {}
          f:kustomize.toolkit.fluxcd.io/reconcile: {}
        f:ownerReferences:
          .: {}
          k:{"uid":"d47992aa-97a5-4cfa-8ed1-fd233a71128f"}: {}
      f:spec:
        .: {}
        f:hostnames: {}
        f:parentRefs: {}
        f:rules: {}
    manager: flagger
    operation: Update
    time: "2026-12-25T04:50:39Z"
  - apiVersion: gateway.networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        .: {}
        f:parents: {}
    manager: traefik
    operation: Update
    subresource: status
    time: "2026-12-25T04:50:39Z"
  name: gateway-affinity
  namespace: shop
  ownerReferences:
  - apiVersion: flagger.app/v1beta1
    blockOwnerDeletion: true
    controller: true
    kind: Canary
    name: gateway-affinity
    uid: d47992aa-97a5-4cfa-8ed1-fd233a71128f
  resourceVersion: "3462"
  uid: 7ba34486-797b-4543-b304-44121a3468c3
spec:
  hostnames:
  - sticky.lab
  parentRefs:
  - group: gateway.networking.k8s.io
    kind: Gateway
    name: traefik
  rules:
  - backendRefs:
    - group: ""
      kind: Service
      name: gateway-affinity-primary
      port: 80
      weight: 0
    - group: ""
      kind: Service
      name: gateway-affinity-canary
      port: 80
      weight: 100
    matches:
    - headers:
      - name: Cookie
        type: RegularExpression
        value: .*sticky.*bexZVZkXHD.*
      path:
        type: PathPrefix
        value: /
  - backendRefs:
    - group: ""
      kind: Service
      name: gateway-affinity-primary
      port: 80
      weight: 40
    - filters:
      - responseHeaderModifier:
          add:
          - name: Set-Cookie
            value: sticky=bexZVZkXHD; Max-Age=86400
        type: ResponseHeaderModifier
      group: ""
      kind: Service
      name: gateway-affinity-canary
      port: 80
      weight: 60
    matches:
    - path:
        type: PathPrefix
        value: /
status:
  parents:
  - conditions:
    - lastTransitionTime: "2026-12-25T04:50:39Z"
      message: ""
      observedGeneration: 3
      reason: Accepted
      status: "True"
      type: Accepted
    - lastTransitionTime: "2026-12-25T04:50:39Z"
      message: ""
      observedGeneration: 3
      reason: ResolvedRefs
      status: "True"
      type: ResolvedRefs
    controllerName: traefik.io/gateway-controller
    parentRef:
      group: gateway.networking.k8s.io
      kind: Gateway
      name: traefik
