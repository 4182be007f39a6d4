# In the form of `kubectl get -o yaml`: shop/cart sends 40% to a canary that is scaled to 0, and pay/ledger is healthy.
apiVersion: v1
items:
- apiVersion: flagger.app/v1beta1
  kind: Canary
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    labels:
      team: shop
    name: cart
    namespace: shop
    resourceVersion: "1001"
    uid: 5d0c1f6e-0000-4000-8000-000000000001
  spec:
    analysis:
      interval: 1m
      maxWeight: 60
      stepWeight: 20
      threshold: 5
      webhooks:
      - name: sign-off
        type: confirm-promotion
        url: https://approvals.example/cart
    provider: traefik
    service:
      port: 80
      targetPort: 8080
    targetRef:
      apiVersion: apps/v1
      kind: Deployment
      name: cart
  status:
    canaryWeight: 40
    failedChecks: 0
    iterations: 0
    lastAppliedSpec: 7c9f6d5b8
    lastPromotedSpec: 5b7f4c6d9
    lastTransitionTime: "2026-03-02T14:03:41Z"
    phase: Progressing
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    name: cart
    namespace: shop
    resourceVersion: "1002"
    uid: 5d0c1f6e-0000-4000-8000-000000000002
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: cart
    template:
      metadata:
        labels:
          app: cart
      spec:
        containers:
        - image: registry.example/cart:1.9.0
          name: cart
          ports:
          - containerPort: 8080
            name: http
  status:
    observedGeneration: 1
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-02-20T09:00:00Z"
    labels:
      app: cart
      pod-template-hash: bfbc6
    name: cart-bfbc6
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: Deployment
      name: cart
      uid: 5d0c1f6e-0000-4000-8000-000000000002
    resourceVersion: "1003"
    uid: 5d0c1f6e-0000-4000-8000-000000000003
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: cart
        pod-template-hash: bfbc6
    template:
      metadata:
        labels:
          app: cart
          pod-template-hash: bfbc6
      spec:
        containers:
        - image: registry.example/cart:1.9.0
          name: cart
          ports:
          - containerPort: 8080
            name: http
  status:
    observedGeneration: 1
    replicas: 0
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    name: cart-primary
    namespace: shop
    ownerReferences:
    - apiVersion: flagger.app/v1beta1
      controller: true
      kind: Canary
      name: cart
      uid: 5d0c1f6e-0000-4000-8000-000000000001
    resourceVersion: "1004"
    uid: 5d0c1f6e-0000-4000-8000-000000000004
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: cart-primary
    template:
      metadata:
        labels:
          app: cart-primary
      spec:
        containers:
        - image: registry.example/cart:1.8.2
          name: cart
          ports:
          - containerPort: 8080
            name: http
  status:
    availableReplicas: 2
    observedGeneration: 1
    readyReplicas: 2
    replicas: 2
    updatedReplicas: 2
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-02-20T09:00:00Z"
    labels:
      app: cart-primary
      pod-template-hash: 5b7f4
    name: cart-primary-5b7f4
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: Deployment
      name: cart-primary
      uid: 5d0c1f6e-0000-4000-8000-000000000004
    resourceVersion: "1005"
    uid: 5d0c1f6e-0000-4000-8000-000000000005
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: cart-primary
        pod-template-hash: 5b7f4
    template:
      metadata:
        labels:
          app: cart-primary
          pod-template-hash: 5b7f4
      spec:
        containers:
        - image: registry.example/cart:1.8.2
          name: cart
          ports:
          - containerPort: 8080
            name: http
  status:
    availableReplicas: 2
    observedGeneration: 1
    readyReplicas: 2
    replicas: 2
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    labels:
      app: cart-primary
      pod-template-hash: 5b7f4
    name: cart-primary-5b7f4-x7k2p
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: cart-primary-5b7f4
      uid: 5d0c1f6e-0000-4000-8000-000000000005
    resourceVersion: "1006"
    uid: 5d0c1f6e-0000-4000-8000-000000000006
  spec:
    containers:
    - image: registry.example/cart:1.8.2
      name: cart
      ports:
      - containerPort: 8080
        name: http
  status:
    conditions:
    - lastTransitionTime: "2026-02-20T09:00:10Z"
      status: "True"
      type: Ready
    phase: Running
    podIP: 10.1.0.6
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    labels:
      app: cart-primary
      pod-template-hash: 5b7f4
    name: cart-primary-5b7f4-m4q9z
    namespace: shop
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: cart-primary-5b7f4
      uid: 5d0c1f6e-0000-4000-8000-000000000005
    resourceVersion: "1007"
    uid: 5d0c1f6e-0000-4000-8000-000000000007
  spec:
    containers:
    - image: registry.example/cart:1.8.2
      name: cart
      ports:
      - containerPort: 8080
        name: http
  status:
    conditions:
    - lastTransitionTime: "2026-02-20T09:00:10Z"
      status: "True"
      type: Ready
    phase: Running
    podIP: 10.1.0.7
- apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    name: cart
    namespace: shop
    resourceVersion: "1008"
    uid: 5d0c1f6e-0000-4000-8000-000000000008
  spec:
    ports:
    - name: http
      port: 80
      protocol: TCP
      targetPort: 8080
    selector:
      app: cart-primary
    type: ClusterIP
- addressType: IPv4
  apiVersion: discovery.k8s.io/v1
  endpoints:
  - addresses:
    - 10.1.0.6
    conditions:
      ready: true
    targetRef:
      kind: Pod
      name: cart-primary-5b7f4-x7k2p
      namespace: shop
  - addresses:
    - 10.1.0.7
    conditions:
      ready: true
    targetRef:
      kind: Pod
      name: cart-primary-5b7f4-m4q9z
      namespace: shop
  kind: EndpointSlice
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    labels:
      kubernetes.io/service-name: cart
    name: cart-b8d2f
    namespace: shop
    resourceVersion: "1009"
    uid: 5d0c1f6e-0000-4000-8000-000000000009
  ports:
  - name: http
    port: 8080
    protocol: TCP
- apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    name: cart-primary
    namespace: shop
    resourceVersion: "1010"
    uid: 5d0c1f6e-0000-4000-8000-000000000010
  spec:
    ports:
    - name: http
      port: 80
      protocol: TCP
      targetPort: 8080
    selector:
      app: cart-primary
    type: ClusterIP
- addressType: IPv4
  apiVersion: discovery.k8s.io/v1
  endpoints:
  - addresses:
    - 10.1.0.6
    conditions:
      ready: true
    targetRef:
      kind: Pod
      name: cart-primary-5b7f4-x7k2p
      namespace: shop
  - addresses:
    - 10.1.0.7
    conditions:
      ready: true
    targetRef:
      kind: Pod
      name: cart-primary-5b7f4-m4q9z
      namespace: shop
  kind: EndpointSlice
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    labels:
      kubernetes.io/service-name: cart-primary
    name: cart-primary-b8d2f
    namespace: shop
    resourceVersion: "1011"
    uid: 5d0c1f6e-0000-4000-8000-000000000011
  ports:
  - name: http
    port: 8080
    protocol: TCP
- apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    name: cart-canary
    namespace: shop
    resourceVersion: "1012"
    uid: 5d0c1f6e-0000-4000-8000-000000000012
  spec:
    ports:
    - name: http
      port: 80
      protocol: TCP
      targetPort: 8080
    selector:
      app: cart
    type: ClusterIP
- addressType: IPv4
  apiVersion: discovery.k8s.io/v1
  endpoints: null
  kind: EndpointSlice
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    labels:
      kubernetes.io/service-name: cart-canary
    name: cart-canary-b8d2f
    namespace: shop
    resourceVersion: "1013"
    uid: 5d0c1f6e-0000-4000-8000-000000000013
  ports: null
- apiVersion: traefik.io/v1alpha1
  kind: TraefikService
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    name: cart
    namespace: shop
    ownerReferences:
    - apiVersion: flagger.app/v1beta1
      controller: true
      kind: Canary
      name: cart
      uid: 5d0c1f6e-0000-4000-8000-000000000001
    resourceVersion: "1014"
    uid: 5d0c1f6e-0000-4000-8000-000000000014
  spec:
    weighted:
      services:
      - name: cart-primary
        namespace: shop
        port: 80
        weight: 60
      - name: cart-canary
        namespace: shop
        port: 80
        weight: 40
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    generation: 1
    labels:
      team: pay
    name: ledger
    namespace: pay
    resourceVersion: "1015"
    uid: 5d0c1f6e-0000-4000-8000-000000000015
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: ledger
    strategy:
      canary:
        stableService: ledger
        steps:
        - setWeight: 50
        - pause: {}
    template:
      metadata:
        labels:
          app: ledger
      spec:
        containers:
        - image: registry.example/ledger:4.2.0
          name: ledger
          ports:
          - containerPort: 8080
            name: http
  status:
    availableReplicas: 1
    conditions:
    - lastTransitionTime: "2026-02-20T09:00:10Z"
      reason: AvailableReason
      status: "True"
      type: Available
    currentPodHash: 6d8c7
    currentStepIndex: 2
    observedGeneration: "1"
    phase: Healthy
    readyReplicas: 1
    replicas: 1
    stableRS: 6d8c7
    updatedReplicas: 1
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      rollout.argoproj.io/revision: "1"
    creationTimestamp: "2026-02-20T09:00:00Z"
    labels:
      app: ledger
      rollouts-pod-template-hash: 6d8c7
    name: ledger-6d8c7
    namespace: pay
    ownerReferences:
    - apiVersion: argoproj.io/v1alpha1
      controller: true
      kind: Rollout
      name: ledger
      uid: 5d0c1f6e-0000-4000-8000-000000000015
    resourceVersion: "1016"
    uid: 5d0c1f6e-0000-4000-8000-000000000016
  spec:
    replicas: 1
    selector:
      matchLabels:
        app: ledger
        rollouts-pod-template-hash: 6d8c7
    template:
      metadata:
        labels:
          app: ledger
          rollouts-pod-template-hash: 6d8c7
      spec:
        containers:
        - image: registry.example/ledger:4.2.0
          name: ledger
          ports:
          - containerPort: 8080
            name: http
  status:
    availableReplicas: 1
    observedGeneration: 1
    readyReplicas: 1
    replicas: 1
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    labels:
      app: ledger
      rollouts-pod-template-hash: 6d8c7
    name: ledger-6d8c7-x7k2p
    namespace: pay
    ownerReferences:
    - apiVersion: apps/v1
      controller: true
      kind: ReplicaSet
      name: ledger-6d8c7
      uid: 5d0c1f6e-0000-4000-8000-000000000016
    resourceVersion: "1017"
    uid: 5d0c1f6e-0000-4000-8000-000000000017
  spec:
    containers:
    - image: registry.example/ledger:4.2.0
      name: ledger
      ports:
      - containerPort: 8080
        name: http
  status:
    conditions:
    - lastTransitionTime: "2026-02-20T09:00:10Z"
      status: "True"
      type: Ready
    phase: Running
    podIP: 10.1.0.17
- apiVersion: v1
  kind: Service
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    name: ledger
    namespace: pay
    resourceVersion: "1018"
    uid: 5d0c1f6e-0000-4000-8000-000000000018
  spec:
    ports:
    - name: http
      port: 80
      protocol: TCP
      targetPort: 8080
    selector:
      app: ledger
      rollouts-pod-template-hash: 6d8c7
    type: ClusterIP
- addressType: IPv4
  apiVersion: discovery.k8s.io/v1
  endpoints:
  - addresses:
    - 10.1.0.17
    conditions:
      ready: true
    targetRef:
      kind: Pod
      name: ledger-6d8c7-x7k2p
      namespace: pay
  kind: EndpointSlice
  metadata:
    creationTimestamp: "2026-02-20T09:00:00Z"
    labels:
      kubernetes.io/service-name: ledger
    name: ledger-b8d2f
    namespace: pay
    resourceVersion: "1019"
    uid: 5d0c1f6e-0000-4000-8000-000000000019
  ports:
  - name: http
    port: 8080
    protocol: TCP
kind: List
metadata:
  resourceVersion: ""
