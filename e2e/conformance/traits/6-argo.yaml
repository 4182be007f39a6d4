# Argo Rollouts. It rewrites little, and refuses much.

- name: an inline template
  for: &on [argo]
  alone: true
  rare: true
  release:
    workloadRef: null
    template: &template
      metadata: {labels: {$LABEL: $VALUE, tier: web}, annotations: {lab.signalbox.dev/ready-after: 0s}}
      spec: {containers: [{name: app, image: "app:1", ports: [{name: main, containerPort: 8080}]}]}
- {name: a template and a workloadRef, for: *on, rare: true, release: {template: *template}}
- {name: a borrowed selector, for: *on, sets: [selector], release: {selector: null}}
- {name: a selector of other pods, for: *on, rare: true, sets: [selector], release: {selector: {matchLabels: {tier: db}}}}
- {name: scaleDown, for: *on, release: {workloadRef: {scaleDown: onsuccess}}}
- name: the rest of a Rollout
  for: *on
  sets: [deadline]
  release: {revisionHistoryLimit: 3, progressDeadlineSeconds: 900, progressDeadlineAbort: true, analysis: {successfulRunHistoryLimit: 2}}
- {name: a deadline that is too short, for: *on, rare: true, sets: [deadline], release: {minReadySeconds: 700}}
- {name: two strategies, for: [argo-basic], rare: true, release: {strategy: {blueGreen: {activeService: $SERVICE}}}}

- name: a preview
  for: &blueGreen [argo-bluegreen]
  sets: [preview]
  release:
    strategy:
      blueGreen:
        previewService: $ID-preview
        previewReplicaCount: 1
        autoPromotionEnabled: false
        scaleDownDelaySeconds: 5
        activeMetadata: {labels: {role: active}}
        previewMetadata: {labels: {role: preview}}
- {name: a preview on the active Service, for: *blueGreen, rare: true, sets: [preview], release: {strategy: {blueGreen: {previewService: $SERVICE}}}}
- {name: a limit above the history, for: *blueGreen, rare: true, release: {strategy: {blueGreen: {scaleDownDelayRevisionLimit: 11}}}}
- name: a promotion's analysis
  for: *blueGreen
  split: true
  app:
    AnalysisTemplate: &analysis {spec: {args: [{name: host}], metrics: [{name: up, provider: {web: {url: "http://{{args.host}}"}}}]}}
  release: {strategy: {blueGreen: {prePromotionAnalysis: &use {templates: [{templateName: $APP}], args: [{name: host, value: never-shown}]}}}}
- name: a Service of another Rollout
  for: [argo-bluegreen, argo-traefik]
  rare: true
  app:
    Service: {metadata: {annotations: {argo-rollouts.argoproj.io/managed-by-rollouts: $ID-other}}}
    Rollout/$ID-other:
      metadata: {labels: {argo-rollouts.argoproj.io/controller-instance-id: other}}
      spec:
        selector: {matchLabels: {app: $ID-other}}
        template: {metadata: {labels: {app: $ID-other}}, spec: {containers: [{name: app, image: "other:1"}]}}
        strategy: {blueGreen: {activeService: $SERVICE}}

- name: the canary's options
  for: &canary [argo-istio, argo-traefik, argo-nginx, argo-basic]
  sets: [surge, affinity]
  release:
    strategy:
      canary:
        maxSurge: 50%
        maxUnavailable: 0
        stableMetadata: {labels: {role: stable}, annotations: {note: stable}}
        canaryMetadata: {labels: {role: canary}}
        antiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: {weight: 5}}
        steps+: [{pause: {duration: 30}}, {pause: {duration: 1m}}]
- {name: Services with no router, for: [argo-basic], release: {strategy: {canary: {stableService: $SERVICE, canaryService: $ID-canary}}}}
- {name: no room to surge, for: *canary, rare: true, sets: [surge], release: {strategy: {canary: {maxSurge: 0%, maxUnavailable: 0}}}}
- {name: an empty antiAffinity, for: *canary, rare: true, sets: [affinity], release: {strategy: {canary: {antiAffinity: {}}}}}
- {name: a weight of 150, for: *canary, rare: true, release: {strategy: {canary: {steps+: [{setWeight: 150}]}}}}
- {name: a step that does two things, for: *canary, rare: true, release: {strategy: {canary: {steps+: [{setWeight: 50, pause: {}}]}}}}
- {name: an empty step, for: *canary, rare: true, release: {strategy: {canary: {steps+: [{}]}}}}
- {name: a pause in days, for: *canary, rare: true, release: {strategy: {canary: {steps+: [{pause: {duration: 1d}}]}}}}
- {name: setCanaryScale, for: &routed [argo-istio, argo-traefik, argo-nginx], release: &scale {strategy: {canary: {steps+: [{setCanaryScale: {replicas: 1}}]}}}}
- {name: setCanaryScale with no router, for: [argo-basic], rare: true, release: *scale}
- {name: dynamicStableScale, for: *routed, sets: [delay], release: &dynamic {strategy: {canary: {dynamicStableScale: true, abortScaleDownDelaySeconds: 5}}}}
- {name: dynamicStableScale with no router, for: [argo-basic], rare: true, release: *dynamic}
- {name: a delay, for: *routed, sets: [delay], release: &delay {strategy: {canary: {scaleDownDelaySeconds: 5, minPodsPerReplicaSet: 1}}}}
- {name: a delay with no router, for: [argo-basic], rare: true, release: *delay}
- {name: dynamicStableScale and a delay, for: *routed, rare: true, sets: [delay], release: {strategy: {canary: {dynamicStableScale: true, scaleDownDelaySeconds: 5}}}}
- {name: no canaryService, for: &byHost [argo-istio-host, argo-traefik, argo-nginx], rare: true, release: {strategy: {canary: {canaryService: null}}}}
- {name: one Service for both, for: *byHost, rare: true, release: {strategy: {canary: {canaryService: $SERVICE}}}}
- name: a canaryService of 70 characters
  for: *byHost
  rare: true
  release: {strategy: {canary: {canaryService: $ID-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-canary}}}
- {name: maxTrafficWeight, for: [argo-nginx], release: &most {strategy: {canary: {trafficRouting: {maxTrafficWeight: 1000}}}}}
- {name: maxTrafficWeight off nginx, for: [argo-traefik], rare: true, release: *most}
- name: an experiment with a weight
  for: [argo-istio]
  release: &experiment {strategy: {canary: {steps+: [{experiment: {duration: 1m, templates: [{name: next, specRef: canary, weight: 5}]}}]}}}
- {name: an experiment with a weight off Istio, for: [argo-nginx], rare: true, release: *experiment}

- name: a step's analysis
  for: *canary
  sets: [analysis]
  split: true
  app: {AnalysisTemplate: *analysis}
  release: {strategy: {canary: {steps+: [{analysis: *use}]}}}
- name: an argument that is not given
  for: *canary
  rare: true
  sets: [analysis]
  app: {AnalysisTemplate: *analysis}
  release: &plainUse {strategy: {canary: {steps+: [{analysis: {templates: [{templateName: $APP}]}}]}}}
- name: an argument from no field
  for: *canary
  rare: true
  sets: [analysis]
  app: {AnalysisTemplate: *analysis}
  release: {strategy: {canary: {steps+: [{analysis: {templates: [{templateName: $APP}], args: [{name: host, valueFrom: {fieldRef: {fieldPath: metadata.host}}}]}}]}}}
- name: an endless metric in a step
  for: *canary
  rare: true
  sets: [analysis]
  app: {AnalysisTemplate: &endless {spec: {metrics: [{name: up, interval: 1m, provider: {web: {url: "http://up"}}}]}}}
  release: *plainUse
- name: an endless metric in the background
  for: *canary
  sets: [analysis]
  app: {AnalysisTemplate: *endless}
  release: {strategy: {canary: {analysis: {templates: [{templateName: $APP}], startingStep: 1}}}}
- name: a nested template that is missing
  for: *canary
  rare: true
  sets: [analysis]
  app: {AnalysisTemplate: {spec: {templates: [{templateName: $ID-inner}]}}}
  release: *plainUse
- name: two metrics of one name
  for: *canary
  rare: true
  sets: [analysis]
  app: {AnalysisTemplate: *analysis, AnalysisTemplate/$ID-twin: *analysis}
  release: {strategy: {canary: {steps+: [{analysis: {args: [{name: host, value: a}], templates: [{templateName: $APP}, {templateName: $ID-twin}]}}]}}}

- name: named routes
  for: &istio [argo-istio]
  sets: [routes]
  split: true
  app:
    VirtualService: &named
      spec:
        http:
          - {name: api, match: [{uri: {prefix: /api}}], timeout: 30s}
          - {name: other, match: [{uri: {prefix: /other}}], route: [{destination: {host: other}}]}
          - {name: web, route: &route [{destination: {host: $SERVICE}}]}
  release: {strategy: {canary: {trafficRouting: {istio: {virtualService: {routes: [api, web]}}}}}}
- name: one of the named routes
  for: *istio
  sets: [routes]
  app: {VirtualService: *named}
  release: {strategy: {canary: {trafficRouting: {istio: {virtualService: {routes: [web]}}}}}}
- name: a named route to another app
  for: *istio
  rare: true
  sets: [routes]
  app: {VirtualService: *named}
  release: {strategy: {canary: {trafficRouting: {istio: {virtualService: {routes: [web, other]}}}}}}
- name: routes with no names
  for: *istio
  rare: true
  sets: [routes]
  app: {VirtualService: {spec: {http: [{match: [{uri: {prefix: /api}}], timeout: 30s}, {route: *route}]}}}
- name: a TCP route beside a named one
  for: *istio
  sets: [routes, tcp]
  app: {VirtualService: {spec: {http: [{name: web}], tcp: [{match: [{port: 80}], route: *route}]}}}
  release: {strategy: {canary: {trafficRouting: {istio: {virtualService: {routes: [web]}}}}}}
- name: a TCP route to another app
  for: *istio
  rare: true
  sets: [tcp]
  app: {VirtualService: {spec: {tcp: [{route: [{destination: {host: other}}]}]}}}
- name: two TCP routes
  for: *istio
  sets: [tcp]
  split: true
  app: {VirtualService: {spec: {tcp: [{match: [{port: 81}], route: [{destination: {host: other}}]}, {match: [{port: 80}], route: *route}]}}}
  release: {strategy: {canary: {trafficRouting: {istio: {virtualService: {tcpRoutes: [{port: 80}]}}}}}}
- name: two TLS routes
  for: *istio
  sets: [tls]
  split: true
  app:
    VirtualService:
      spec:
        hosts+: [a.example, b.example]
        tls: [{match: [{port: 443, sniHosts: [a.example]}], route: *route}, {match: [{port: 443, sniHosts: [b.example]}], route: *route}]
  release: {strategy: {canary: {trafficRouting: {istio: {virtualService: {tlsRoutes: [{port: 443, sniHosts: [a.example]}]}}}}}}
- name: two VirtualServices
  for: *istio
  sets: [routes, tcp, tls]
  app: {VirtualService/$ID-public: {spec: {hosts: [shop.example], gateways: [public], http: [{route: *route}]}}}
  release: {strategy: {canary: {trafficRouting: {istio: {virtualService: null, virtualServices: [{name: $SERVICE}, {name: $ID-public.$NAMESPACE}]}}}}}
- name: virtualService and virtualServices
  for: *istio
  rare: true
  sets: [routes]
  release: {strategy: {canary: {trafficRouting: {istio: {virtualServices: [{name: $SERVICE}]}}}}}
- {name: no VirtualService for the Rollout, for: *istio, rare: true, alone: true, app: {VirtualService: null}}
- name: a route's options
  for: *istio
  sets: [destination]
  app:
    VirtualService:
      spec:
        http:
          - retries: {attempts: 2}
            route: [{destination: {host: $SERVICE.$NAMESPACE.svc.cluster.local, port: {number: 80}}, headers: {request: {set: {x-key: never-shown}}}}]
- name: a route to the stable subset
  for: [argo-istio-subset]
  sets: [routes, tcp, tls]
  app: {VirtualService: {spec: {http: [{route: [{destination: {subset: stable}}]}]}}}
- name: a route to a subset, split by host
  for: [argo-istio-host]
  sets: [routes, tcp, tls]
  app:
    VirtualService: {spec: {http: [{route: [{destination: {subset: web}}]}]}}
    DestinationRule: {spec: {host: $SERVICE, subsets: [{name: web, labels: {tier: web}}]}}
- name: policies on the host and the subset
  for: [argo-istio-subset]
  sets: [subsets]
  app: {DestinationRule: {spec: {trafficPolicy: {tls: {mode: ISTIO_MUTUAL}}, exportTo: [.]}}}
- name: a policy on the stable subset
  for: [argo-istio-subset]
  rare: true
  sets: [subsets, routes]
  app: {DestinationRule: {spec: {subsets: [{trafficPolicy: {loadBalancer: {simple: RANDOM}}}]}}}
- name: a third subset
  for: [argo-istio-subset]
  rare: true
  app: {DestinationRule: {spec: {subsets+: [{name: web, labels: {tier: web}}]}}}
  release: {strategy: {canary: {trafficRouting: {istio: {destinationRule: {additionalSubsetNames: [web]}}}}}}
- name: a share for another app
  for: *istio
  rare: true
  sets: [routes]
  app: {VirtualService: {spec: {http: [{route: [{weight: 90}, {destination: {host: other}, weight: 10}]}]}}}
- name: another app with no weight
  for: *istio
  sets: [routes]
  app: {VirtualService: {spec: {http: [{route: [{weight: 100}, {destination: {host: other}, weight: 0}]}]}}}
- name: header and mirror routes
  for: *istio
  sets: [managed]
  release:
    strategy:
      canary:
        trafficRouting: {managedRoutes: [{name: header}, {name: mirror}]}
        steps+:
          - &header {setHeaderRoute: {name: header, match: [{headerName: x-test, headerValue: {exact: never-shown}}]}}
          - {setMirrorRoute: {name: mirror, percentage: 10, match: [{method: {exact: GET}}]}}
- {name: a header route that is not managed, for: *istio, rare: true, sets: [managed], release: {strategy: {canary: {steps+: [*header]}}}}
- name: a header route off Istio
  for: [argo-traefik]
  rare: true
  release: {strategy: {canary: {trafficRouting: {managedRoutes: [{name: header}]}, steps+: [*header]}}}
- name: a header match of two kinds
  for: *istio
  rare: true
  sets: [managed]
  release:
    strategy:
      canary:
        trafficRouting: {managedRoutes: [{name: header}]}
        steps+: [{setHeaderRoute: {name: header, match: [{headerName: x-test, headerValue: {exact: a, prefix: b}}]}}]
- name: a live route among the managed ones
  for: *istio
  rare: true
  sets: [managed, routes]
  app: {VirtualService: *named}
  release: {strategy: {canary: {trafficRouting: {managedRoutes: [{name: other}], istio: {virtualService: {routes: [api, web]}}}}}}

- name: a Traefik backend's options
  for: [argo-traefik]
  app: {TraefikService: {spec: {weighted: {sticky: {cookie: {name: id}}, services: [{scheme: h2c, weight: null}]}}}}
- {name: an idle Traefik backend, for: [argo-traefik], app: {TraefikService: {spec: {weighted: {services+: [{name: other, port: 80, weight: 0}]}}}}}
- {name: a busy Traefik backend, for: [argo-traefik], rare: true, app: {TraefikService: {spec: {weighted: {services+: [{name: third, port: 80}]}}}}}
- name: two Ingresses
  for: &nginx [argo-nginx]
  sets: [ingresses]
  app:
    Ingress/$ID-inner:
      metadata: {annotations: {kubernetes.io/ingress.class: nginx}}
      spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: $SERVICE, port: {name: http}}}}]}}]}
  release:
    strategy:
      canary:
        trafficRouting:
          nginx: {stableIngress: null, stableIngresses: [$APP, $ID-inner], additionalIngressAnnotations: {canary-by-header-value: never-shown}}
- name: stableIngress and stableIngresses
  for: *nginx
  rare: true
  sets: [ingresses]
  release: {strategy: {canary: {trafficRouting: {nginx: {stableIngresses: [$APP]}}}}}
- name: an Ingress in the controller's way
  for: *nginx
  rare: true
  sets: [name]
  app: {Ingress/$APP-$APP-canary: {spec: {defaultBackend: {service: {name: other, port: {number: 80}}}}}}
