# The plain app, and a release for it, on each router. A later file's traits are merged
# into these; trait.go explains the fields.

- name: app
  base: true
  app:
    Deployment:
      spec:
        replicas: 1
        selector: {matchLabels: {$LABEL: $VALUE}}
        template:
          metadata:
            labels: {$LABEL: $VALUE, tier: web}
            annotations: {lab.signalbox.dev/ready-after: 0s}
          spec:
            containers: [{name: app, image: "app:1", ports: [{name: main, containerPort: 8080}]}]
    Service:
      spec:
        selector: {$LABEL: $VALUE}
        ports: [{name: http, port: 80, targetPort: 8080}]

- name: Canary
  base: true
  for: [flagger]
  release:
    targetRef: {apiVersion: apps/v1, kind: Deployment, name: $APP}
    service: {name: $SERVICE, port: 80, targetPort: 8080}
    analysis: {interval: 10s, threshold: 5, stepWeight: 20}

- name: Rollout
  base: true
  for: [argo]
  release:
    replicas: 1
    selector: {matchLabels: {$LABEL: $VALUE}}
    workloadRef: {apiVersion: apps/v1, kind: Deployment, name: $APP}

- name: VirtualService
  base: true
  for: [flagger-istio, argo-istio]
  app:
    VirtualService: {spec: {hosts: [$SERVICE], http: [{route: [{destination: {host: $SERVICE}}]}]}}

- name: TraefikService
  base: true
  for: [flagger-traefik, argo-traefik]
  app:
    TraefikService: {spec: {weighted: {services: [{name: $SERVICE, port: 80, weight: 1}]}}}

- name: Ingress
  base: true
  for: [flagger-nginx, argo-nginx]
  app:
    Ingress:
      spec:
        ingressClassName: nginx
        rules:
          - host: shop.example
            http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: $SERVICE, port: {number: 80}}}}]}

- {name: istio, base: true, for: [flagger-istio], release: {provider: istio}}
- {name: traefik, base: true, for: [flagger-traefik], release: {provider: traefik}}
- name: nginx
  base: true
  for: [flagger-nginx]
  release: {provider: nginx, ingressRef: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: $APP}}
- name: kubernetes
  base: true
  for: [flagger-kubernetes]
  release: {provider: kubernetes, analysis: {stepWeight: null, iterations: 3}}
- name: gateway
  base: true
  for: [flagger-gateway]
  app:
    HTTPRoute: {spec: {parentRefs: [{name: edge}], rules: [{backendRefs: [{name: $SERVICE, port: 80}]}]}}
  release: {provider: "gatewayapi:v1", service: {gatewayRefs: [{name: edge}]}}

- name: steps
  base: true
  for: [argo-istio, argo-traefik, argo-nginx, argo-basic]
  release: {strategy: {canary: {steps: [{setWeight: 20}, {pause: {}}]}}}
- name: two Services
  base: true
  for: [argo-istio-host, argo-traefik, argo-nginx]
  release: {strategy: {canary: {stableService: $SERVICE, canaryService: $ID-canary}}}
- name: istio routing
  base: true
  for: [argo-istio]
  release: {strategy: {canary: {trafficRouting: {istio: {virtualService: {name: $SERVICE}}}}}}
- name: subsets
  base: true
  for: [argo-istio-subset]
  app:
    DestinationRule: {spec: {host: $SERVICE, subsets: [{name: stable, labels: {$LABEL: $VALUE}}]}}
  release:
    strategy: {canary: {trafficRouting: {istio: {destinationRule: {name: $APP, stableSubsetName: stable, canarySubsetName: canary}}}}}
- name: traefik routing
  base: true
  for: [argo-traefik]
  release: {strategy: {canary: {trafficRouting: {traefik: {weightedTraefikServiceName: $SERVICE}}}}}
- name: nginx routing
  base: true
  for: [argo-nginx]
  release: {strategy: {canary: {trafficRouting: {nginx: {stableIngress: $APP}}}}}
- name: blueGreen
  base: true
  for: [argo-bluegreen]
  release: {strategy: {blueGreen: {activeService: $SERVICE}}}
