apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  name: cart
  namespace: shop
spec:
  replicas: 2
  selector:
    matchLabels:
      app: cart
  strategy:
    canary:
      canaryService: cart-canary
      stableService: cart
      steps:
      - setWeight: 50
      - pause: {}
      trafficRouting:
        traefik:
          weightedTraefikServiceName: cart
  template:
    metadata:
      labels:
        app: cart
    spec:
      containers:
      - image: registry.example/shop/cart:1.0.0
        name: cart
        ports:
        - containerPort: 8080
          name: http
          protocol: TCP
        readinessProbe:
          httpGet:
            path: /readyz
            port: 8080
        resources: {}
