# The router objects that users bring to Argo Rollouts.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: alb, annotations: {kubernetes.io/ingress.class: alb}}
spec:
  rules:
    - host: alb.lab
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: alb, port: {name: use-annotation}}}}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualNode
metadata: {name: blue}
spec:
  podSelector: {matchLabels: {app: appmesh}}
  serviceDiscovery: {dns: {hostname: appmesh.NAMESPACE.svc.cluster.local}}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualNode
metadata: {name: green}
spec:
  podSelector: {matchLabels: {app: appmesh}}
  serviceDiscovery: {dns: {hostname: appmesh-canary.NAMESPACE.svc.cluster.local}}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualService
metadata: {name: appmesh}
spec:
  provider: {virtualRouter: {virtualRouterRef: {name: appmesh}}}
---
apiVersion: appmesh.k8s.aws/v1beta2
kind: VirtualRouter
metadata: {name: appmesh}
spec:
  routes:
    - name: primary
      httpRoute:
        match: {prefix: /}
        action:
          weightedTargets:
            - {virtualNodeRef: {name: blue}, weight: 100}
            - {virtualNodeRef: {name: green}, weight: 0}
---
apiVersion: getambassador.io/v2
kind: Mapping
metadata: {name: ambassador}
spec: {prefix: /, service: "ambassador:80"}
---
apiVersion: apisix.apache.org/v2
kind: ApisixRoute
metadata: {name: apisix}
spec:
  http:
    - name: apisix
      match: {hosts: [apisix.lab], paths: ["/*"]}
      backends:
        - {serviceName: apisix, servicePort: 80}
        - {serviceName: apisix-canary, servicePort: 80}
---
apiVersion: networking.istio.io/v1alpha3
kind: VirtualService
metadata: {name: streams}
spec:
  hosts: [streams.lab]
  tcp:
    - match: [{port: 3000}]
      route:
        - {destination: {host: streams}, weight: 100}
        - {destination: {host: streams-canary}, weight: 0}
  tls:
    - match: [{port: 443, sniHosts: [streams.lab]}]
      route:
        - {destination: {host: streams.NAMESPACE.svc.cluster.local}, weight: 100}
        - {destination: {host: streams-canary.NAMESPACE.svc.cluster.local}, weight: 0}
