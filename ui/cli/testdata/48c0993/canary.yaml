apiVersion: flagger.app/v1beta1
kind: Canary
metadata:
  name: cart
  namespace: shop
spec:
  analysis:
    interval: 3s
    maxWeight: 50
    stepWeight: 20
    threshold: 3
  provider: traefik
  service:
    port: 80
    targetPort: 8080
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: cart
