apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: {{.Namespace}}
spec:
  controllerName: traefik.io/gateway-controller
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: traefik
spec:
  gatewayClassName: {{.Namespace}}
  listeners:
    - name: web
      protocol: HTTP
      port: {{.Port}}
