# The same releases as they are in Git: no status, and none of what the controllers create.
apiVersion: flagger.app/v1beta1
kind: Canary
metadata:
  name: cart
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
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cart
spec:
  replicas: 2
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
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: ledger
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
---
apiVersion: v1
kind: Service
metadata:
  name: ledger
spec:
  ports:
  - name: http
    port: 80
    protocol: TCP
    targetPort: 8080
  selector:
    app: ledger
  type: ClusterIP
