apiVersion: traefik.containo.us/v1alpha1
kind: TraefikService
metadata:
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"traefik.containo.us/v1alpha1","kind":"TraefikService","metadata":{"annotations":{},"name":"traefik","namespace":"shop"},"spec":{"weighted":{"services":[{"name":"traefik","port":80,"weight":100},{"name":"traefik-canary","port":80,"weight":0}]}}}
  creationTimestamp: "2026-12-25T04:49:56Z"
  generation: 3
  managedFields:
  - apiVersion: traefik.containo.us/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        .: {}
        f:weighted: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-25T04:49:56Z"
  - apiVersion: traefik.containo.us/v1alpha1
    fieldsType: FieldsV1
    fieldsV1:
      f:spec:
        f:weighted:
          f:services: {}
    manager: rollouts-controller
    operation: Update
    time: "2026-12-25T04:50:07Z"
  name: traefik
  namespace: shop
  resourceVersion: "2093"
  uid: 95eefc84-f87f-487f-850a-410f1e280a31
spec:
  weighted:
    services:
    - name: traefik
      port: 80
      weight: 40
    - name: traefik-canary
      port: 80
      weight: 60
