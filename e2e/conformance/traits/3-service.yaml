# The app's Service, and what a Canary says of Services and of its analysis.

- {name: NodePort, sets: [type], app: {Service: {spec: {type: NodePort}}}}
- {name: LoadBalancer, sets: [type], app: {Service: {spec: {type: LoadBalancer, sessionAffinity: ClientIP}}}}
- name: headless
  for: [flagger]
  sets: [type]
  split: true
  app: {Service: {spec: {clusterIP: None}}}
  release: {service: {headless: true}}
- name: trafficDistribution
  for: [flagger]
  split: true
  app: {Service: {spec: {trafficDistribution: PreferClose}}}
  release: {service: {trafficDistribution: PreferClose}}
- name: the Service's metadata
  app: {Service: {metadata: {labels: {team: shop}, annotations: {example.com/owner: shop}}}}
- name: portName
  for: [flagger]
  sets: [port name]
  split: true
  app: {Service: {spec: {ports: [{name: web}]}}}
  release: {service: {portName: web}}
- {name: a port with no name, for: [flagger], rare: true, sets: [port name, ports], app: {Service: {spec: {ports: [{name: null}]}}}}
- {name: a portName that is not valid, for: [flagger], rare: true, sets: [port name], release: {service: {portName: Web_1}}}
- name: a named targetPort
  for: [flagger]
  sets: [target]
  split: true
  app: {Service: {spec: {ports: [{targetPort: main}]}}}
  release: {service: {targetPort: main}}
- {name: no targetPort, for: [flagger], rare: true, sets: [target], release: {service: {targetPort: null}}}
- {name: another port, for: [flagger], rare: true, sets: [ports], release: {service: {port: 8000}}}
- name: appProtocol
  for: [flagger]
  sets: [protocol]
  split: true
  app: {Service: {spec: {ports: [{appProtocol: grpc}]}}}
  release: {service: {appProtocol: grpc}}

- name: a second port
  for: [flagger]
  sets: [ports]
  split: true
  app: &second
    Deployment: &metrics {spec: {template: {spec: {containers: [{ports+: [{name: metrics, containerPort: 9090}]}]}}}}
    Service: {spec: {ports+: [{name: metrics, port: 9090, targetPort: metrics}]}}
  release: &discovery {service: {portDiscovery: true}}
- {name: a second port for the Rollout, for: [argo], sets: [ports], app: *second}
- name: sidecars' ports
  for: [flagger]
  sets: [ports]
  app:
    Deployment:
      spec:
        template:
          spec:
            containers+:
              - {name: istio-proxy, image: "proxy:1", ports: [{containerPort: 15090}]}
              - {name: envoy, image: "envoy:1", ports: [{name: admin, containerPort: 9901}]}
              - {name: logs, image: "logs:1", ports: [{containerPort: 2020}]}
    Service: {spec: {ports+: [{name: tcp-logs-0, port: 2020}]}}
  release: *discovery
- {name: a port that discovery adds, for: [flagger], rare: true, sets: [ports], app: {Deployment: *metrics}, release: *discovery}
- name: a port that discovery opens
  for: [flagger]
  rare: true
  sets: [ports, type]
  app: {Deployment: *metrics, Service: {spec: {type: NodePort}}}
  release: *discovery
- name: a port that discovery renames
  for: [flagger]
  rare: true
  sets: [ports]
  app: {Deployment: *metrics, Service: {spec: {ports+: [{name: stats, port: 9090}]}}}
  release: *discovery
- name: a port that discovery renumbers
  for: [flagger]
  rare: true
  sets: [ports]
  app: {Deployment: *metrics, Service: {spec: {ports+: [{name: metrics, port: 81, targetPort: 9090}]}}}
  release: *discovery
- name: a second port's appProtocol
  for: [flagger]
  rare: true
  sets: [ports]
  app: {Deployment: *metrics, Service: {spec: {ports+: [{name: metrics, port: 9090, appProtocol: http}]}}}
  release: *discovery
- name: a UDP port
  for: [flagger]
  rare: true
  sets: [ports]
  app:
    Deployment: {spec: {template: {spec: {containers: [{ports+: [{name: dns, containerPort: 5353, protocol: UDP}]}]}}}}
    Service: {spec: {ports+: [{name: dns, port: 5353, protocol: UDP}]}}
  release: *discovery
- name: a discovered port of the same name
  for: [flagger]
  rare: true
  sets: [ports, port name]
  app: {Deployment: {spec: {template: {spec: {containers+: [{name: admin, image: "admin:1", ports: [{name: http, containerPort: 9000}]}]}}}}}
  release: *discovery
- name: a discovered port of the same number
  for: [flagger]
  rare: true
  sets: [ports]
  app: {Deployment: {spec: {template: {spec: {containers+: [{name: admin, image: "admin:1", ports: [{name: admin, containerPort: 80}]}]}}}}}
  release: *discovery
- name: two containers' ports of one name
  for: [flagger]
  rare: true
  sets: [ports]
  app:
    Deployment:
      spec:
        template:
          spec:
            containers+:
              - {name: one, image: "one:1", ports: [{name: metrics, containerPort: 9090}]}
              - {name: two, image: "two:1", ports: [{name: metrics, containerPort: 9091}]}
    Service: {spec: {ports+: [{name: metrics, port: 9091}]}}
  release: *discovery

- name: metadata for Flagger's Services
  for: [flagger]
  release:
    service:
      primary: {labels: {scrape: "yes", $LABEL: mine}, annotations: {example.com/protocol: h2c, kustomize.toolkit.fluxcd.io/reconcile: enabled}}
      canary: {labels: {scrape: "no"}, annotations: {example.com/protocol: h2c}}
      unmanagedMetadata: {labels: [added], annotations: [example.com/added]}
- {name: a label that is not valid, for: [flagger], rare: true, release: {service: {primary: {labels: {team: two words}}}}}
- name: a router's label
  for: &routers [flagger-istio, flagger-gateway, flagger-traefik]
  sets: [router]
  split: true
  app: {$ROUTER: {metadata: {labels: {traffic-type: external}}}}
  release: {service: {apex: {labels: {traffic-type: external}}}}
- name: a router's annotation
  for: *routers
  sets: [router annotation]
  split: true
  app: {$ROUTER: {metadata: {annotations: {dns.example/host: shop}}}}
  release: {service: {apex: {annotations: {dns.example/host: shop}}}}
- name: an annotation that the Canary changes
  for: [flagger-gateway]
  rare: true
  sets: [router annotation]
  app: {$ROUTER: {metadata: {annotations: {dns.example/host: shop}}}}
  release: {service: {apex: {annotations: {dns.example/host: other}}}}
- {name: the app's label on its router, for: *routers, sets: [router label], app: {$ROUTER: {metadata: {labels: {$LABEL: $VALUE}}}}}
- name: tools' marks on a router
  for: *routers
  sets: [router marks]
  app: {$ROUTER: {metadata: {labels: {helm.sh/chart: shop-1}, annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}}}}

- name: a metric template
  for: [flagger]
  split: true
  app:
    MetricTemplate: {spec: {provider: {type: prometheus, address: "http://prometheus.$NAMESPACE:9090"}, query: up}}
  release: {analysis: {metrics+: [{name: up, templateRef: {name: $APP}, templateVariables: {a: b}, interval: 1m, thresholdRange: {min: 0.5, max: 1}}]}}
  sets: [skip]
- name: the rest of a Canary
  for: [flagger]
  release:
    progressDeadlineSeconds: 900
    revertOnDeletion: false
    analysis:
      primaryReadyThreshold: 100
      canaryReadyThreshold: 50
      webhooks+: [{name: smoke, type: pre-rollout, url: "http://$SERVICE-canary.$NAMESPACE/", timeout: 5s, retries: 1, muteAlert: true, metadata: {token: never-shown}}]
- {name: skipAnalysis, for: [flagger], sets: [skip], release: {skipAnalysis: true}}
- name: session affinity
  for: [flagger-istio, flagger-gateway]
  sets: [strategy]
  release: {analysis: {sessionAffinity: {cookieName: next, primaryCookieName: now, maxAge: 60, path: /, secure: true}}}
- name: a mirrored release
  for: [flagger-istio, flagger-gateway]
  sets: [strategy]
  release: {analysis: {stepWeight: null, iterations: 2, mirror: true, mirrorWeight: 50}}
- name: an A/B test
  for: [flagger-istio, flagger-gateway, flagger-nginx]
  sets: [strategy]
  release: &test {analysis: {stepWeight: null, iterations: 2, match: [{headers: {x-test: {exact: never-shown}}}]}}
- name: an A/B test beside a header match on Istio
  for: [flagger-istio]
  rare: true
  sets: [strategy, match]
  app: {VirtualService: {spec: {http: [{match: [{headers: {x-site: {exact: eu}}}]}]}}}
  release: &widening {<<: *test, service: {match: [{headers: {x-site: {exact: eu}}}]}}
- name: an A/B test beside a header match on a Gateway
  for: [flagger-gateway]
  rare: true
  sets: [strategy, match]
  app: {HTTPRoute: {spec: {rules: [{matches: [{headers: [{name: x-site, value: eu}]}]}]}}}
  release: *widening
