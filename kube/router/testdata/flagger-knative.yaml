apiVersion: serving.knative.dev/v1
kind: Service
metadata:
  annotations:
    flagger.app/primary-revision: knative-1
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"serving.knative.dev/v1","kind":"Service","metadata":{"annotations":{},"name":"knative","namespace":"shop"},"spec":{"template":{"spec":{"containers":[{"image":"knative:1"}]}}},"status":{"latestCreatedRevisionName":"knative-1","traffic":[{"latestRevision":true,"percent":100,"revisionName":"knative-1"}]}}
  creationTimestamp: "2026-12-25T04:49:56Z"
  generation: 7
  managedFields:
  - apiVersion: serving.knative.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
      f:spec:
        .: {}
        f:template:
          .: {}
          f:spec: {}
      f:status: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-25T04:49:56Z"
  - apiVersion: serving.knative.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:flagger.app/primary-revision: {}
      f:spec:
        f:template:
          f:metadata: {}
          f:spec:
            f:containers: {}
        f:traffic: {}
    manager: flagger
    operation: Update
    time: "2026-12-25T04:50:39Z"
  - apiVersion: serving.knative.dev/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:status:
        f:latestCreatedRevisionName: {}
        f:traffic: {}
    manager: kubectl-patch
    operation: Update
    time: "2026-12-25T04:50:39Z"
  name: knative
  namespace: shop
  resourceVersion: "3496"
  uid: 09802d35-4b18-4c5f-b725-d9a7762d8f31
spec:
  template:
    metadata: {}
    spec:
      containers:
      - image: knative:1
        name: ""
        resources: {}
  traffic:
  - latestRevision: true
    percent: 60
  - percent: 40
    revisionName: knative-1
status:
  latestCreatedRevisionName: knative-2
  traffic:
  - latestRevision: true
    percent: 60
    revisionName: knative-2
  - latestRevision: false
    percent: 40
    revisionName: knative-1
