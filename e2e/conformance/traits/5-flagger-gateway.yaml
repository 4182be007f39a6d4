# Flagger on Gateway API, Traefik and nginx.

- name: two rules alike
  for: &on [flagger-gateway]
  sets: [match]
  split: true
  app:
    HTTPRoute: &twoRules
      spec:
        rules:
          - {name: api, matches: [{path: {type: PathPrefix, value: /api}}]}
          - {name: shop, matches: [{path: {type: PathPrefix, value: /shop}}], backendRefs: &backends [{name: $SERVICE, port: 80}]}
  release: {service: {match: &twoMatches [{uri: {prefix: /api}}, {uri: {prefix: /shop}}]}}
- name: a rule that the next one covers
  for: *on
  sets: [match]
  app: {HTTPRoute: {spec: {rules: [{matches: [{path: {type: Exact, value: /api}}]}, {backendRefs: *backends}]}}}
- name: two rules that differ
  for: *on
  rare: true
  sets: [match, timeout]
  app: {HTTPRoute: {spec: {rules: [{matches: [{path: {value: /api}}], timeouts: {request: 30s}}, {backendRefs: *backends}]}}}
  release: {service: {timeout: 30s}}
- name: a redirect rule
  for: *on
  rare: true
  sets: [match, rewrite]
  app: {HTTPRoute: {spec: {rules+: [{matches: [{path: {value: /old}}], filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]}}}
- name: a rule to another app
  for: *on
  rare: true
  sets: [match]
  app: {HTTPRoute: {spec: {rules+: [{matches: [{path: {value: /other}}], backendRefs: [{name: other, port: 80}]}]}}}
- name: a backend in another namespace
  for: *on
  rare: true
  app: {HTTPRoute: {spec: {rules: [{backendRefs: [{namespace: other}]}]}}}
- name: a rule to the second port
  for: *on
  rare: true
  sets: [match, ports]
  app:
    Deployment: &metrics {spec: {template: {spec: {containers: [{ports+: [{name: metrics, containerPort: 9090}]}]}}}}
    Service: &two {spec: {ports: [{name: main, port: 8080}, {name: metrics, port: 9090}]}}
    HTTPRoute: {spec: {rules: [{backendRefs: [{port: 9090}]}]}}
  release: &first {service: {port: 8080, portName: main, portDiscovery: true}}
- {name: no HTTPRoute, for: *on, rare: true, alone: true, app: {HTTPRoute: null}}
- {name: no gatewayRefs, for: *on, rare: true, sets: [parents], release: {service: {gatewayRefs: null}}}
- name: two parents
  for: *on
  sets: [parents]
  split: true
  app: {HTTPRoute: {spec: {parentRefs: [{sectionName: https, port: 443}, {name: inner, namespace: gateways}]}}}
  release: {service: {gatewayRefs!: [{name: inner, namespace: gateways}, {name: edge, namespace: $NAMESPACE, sectionName: https, port: 443}]}}
- name: a Service as the parent
  for: *on
  sets: [parents]
  app: {HTTPRoute: {spec: {parentRefs!: &mesh [{group: "", kind: Service, name: $SERVICE, port: 80}]}}}
  release: {service: {gatewayRefs!: *mesh}}
- name: hostnames
  for: *on
  split: true
  app: {HTTPRoute: {spec: {hostnames: [shop.example, "*.shop.example"]}}}
  release: {service: {hosts: ["*.shop.example", shop.example]}}
- name: every kind of HTTP match
  for: *on
  sets: [match]
  split: true
  app:
    HTTPRoute:
      spec:
        rules:
          - matches:
              - {path: {type: RegularExpression, value: /v1/.*}, method: GET}
              - {path: {type: Exact, value: /shop}}
              - headers: [{name: X-Site, value: never-shown}, {type: RegularExpression, name: x-key, value: never-shown}]
                queryParams: [{name: key, value: never-shown}, {type: RegularExpression, name: id, value: never-shown}]
  release:
    service:
      match:
        - {uri: {exact: /shop}, scheme: {exact: https}}
        - {uri: {regex: /v1/.*}, method: {exact: GET}}
        - {headers: {x-site: {exact: never-shown}, x-key: {regex: never-shown}}, queryParams: {key: {exact: never-shown}, id: {regex: never-shown}}}
- {name: a match that only Istio has, for: *on, rare: true, sets: [match], release: {service: {match: [{authority: {exact: shop.example}}]}}}
- {name: a header match by prefix, for: *on, rare: true, sets: [match], release: {service: {match: [{headers: {x-site: {prefix: e}}}]}}}
- {name: a method match by regex, for: *on, rare: true, sets: [match], release: {service: {match: [{method: {regex: GET|PUT}}]}}}
- {name: a path with no slash, for: *on, rare: true, sets: [match], release: {service: {match: [{uri: {prefix: api}}]}}}
- name: a prefix rewrite
  for: *on
  sets: [match, rewrite]
  split: true
  app:
    HTTPRoute:
      spec:
        rules: [{matches: [{path: {value: /api}}], filters+: [&prefix {type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: /}}}]}]
  release: {service: {match: [{uri: {prefix: /api}}], rewrite: {uri: /, type: ReplacePrefixMatch}}}
- name: a prefix rewrite with no type
  for: *on
  rare: true
  sets: [match, rewrite]
  app: {HTTPRoute: {spec: {rules: [{matches: [{path: {value: /api}}], filters+: [*prefix]}]}}}
  release: {service: {match: [{uri: {prefix: /api}}], rewrite: {uri: /}}}
- name: a prefix rewrite on two rules
  for: *on
  rare: true
  sets: [match, rewrite]
  app:
    HTTPRoute:
      spec:
        rules:
          - {matches: [{path: {value: /api}}], filters: [*prefix]}
          - {matches: [{path: {value: /shop}}], filters: [*prefix], backendRefs: *backends}
  release: {service: {match: *twoMatches, rewrite: {uri: /, type: ReplacePrefixMatch}}}
- name: a full rewrite
  for: *on
  sets: [rewrite]
  split: true
  app: {HTTPRoute: {spec: {rules*: {filters+: [{type: URLRewrite, urlRewrite: {hostname: inner.example, path: {type: ReplaceFullPath, replaceFullPath: /v2}}}]}}}}
  release: {service: {rewrite: {uri: /v2, authority: inner.example}}}
- name: a host rewrite
  for: *on
  sets: [rewrite]
  app: {HTTPRoute: {spec: {rules*: {filters+: [{type: URLRewrite, urlRewrite: {hostname: inner.example}}]}}}}
  release: {service: {rewrite: {authority: inner.example}}}
- name: timeouts
  for: *on
  sets: [timeout]
  split: true
  app: {HTTPRoute: &timeouts {spec: {rules*: {timeouts: {request: 60s, backendRequest: 2s}}}}}
  release: {service: {timeout: 1m, backendTimeout: 2s}}
- {name: a timeout in fractions, for: *on, rare: true, sets: [timeout], release: {service: {timeout: 1.5s}}}
- {name: a backendTimeout that is too long, for: *on, rare: true, sets: [timeout], release: {service: {timeout: 1s, backendTimeout: 2s}}}
- name: timeouts on v1beta1
  for: *on
  rare: true
  sets: [timeout, version]
  app: {HTTPRoute: *timeouts}
  release: {provider: "gatewayapi:v1beta1", service: {timeout: 1m, backendTimeout: 2s}}
- {name: v1beta1, for: *on, sets: [version], release: {provider: "gatewayapi:v1beta1"}}
- name: a CORS filter
  for: *on
  sets: [cors]
  split: true
  app:
    HTTPRoute:
      spec:
        rules*:
          filters+:
            - type: CORS
              cors: {allowOrigins: ["https://a.example"], allowMethods: [GET], allowHeaders: [x-site], exposeHeaders: [x-id], allowCredentials: true, maxAge: 3600}
  release:
    service:
      corsPolicy: {allowOrigin: ["https://a.example"], allowMethods: [GET], allowHeaders: [x-site], exposeHeaders: [x-id], allowCredentials: true, maxAge: 1h}
- name: CORS origins in Istio's form
  for: *on
  rare: true
  sets: [cors]
  app: {HTTPRoute: {spec: {rules*: {filters+: [{type: CORS, cors: {allowOrigins: ["https://a.example"]}}]}}}}
  release: {service: {corsPolicy: {allowOrigins: [{exact: "https://a.example"}]}}}
- name: mirrors
  for: *on
  sets: [mirror]
  split: true
  app:
    HTTPRoute:
      spec:
        rules*:
          filters+:
            - {type: RequestMirror, requestMirror: &shadow {backendRef: {name: shadow, port: 80}}}
            - {type: RequestMirror, requestMirror: &audit {backendRef: {name: audit, namespace: other, port: 81}}}
  release: {service: {mirror: [*audit, *shadow]}}
- name: a mirror of some requests
  for: *on
  rare: true
  sets: [mirror]
  app: {HTTPRoute: {spec: {rules*: {filters+: [{type: RequestMirror, requestMirror: {<<: *shadow, percent: 10}}]}}}}
  release: {service: {mirror: [*shadow]}}
- name: header filters
  for: *on
  split: true
  app:
    HTTPRoute:
      spec:
        rules*:
          filters+:
            - {type: ResponseHeaderModifier, responseHeaderModifier: {add: [{name: x-frame, value: never-shown}], remove: [server]}}
            - type: RequestHeaderModifier
              requestHeaderModifier: {set: [{name: X-Via, value: never-shown}, {name: authorization, value: never-shown}], remove: [x-debug]}
  release:
    service:
      headers:
        request: {set: {authorization: never-shown, x-via: never-shown}, remove: [x-debug]}
        response: {add: {x-frame: never-shown}, remove: [server]}
- name: an extension filter
  for: *on
  rare: true
  app: {HTTPRoute: {spec: {rules*: {filters+: [{type: ExtensionRef, extensionRef: {group: traefik.io, kind: Middleware, name: login}}]}}}}
- name: a backend's filter
  for: *on
  rare: true
  app: {HTTPRoute: {spec: {rules*: {backendRefs: [{filters: [{type: RequestHeaderModifier, requestHeaderModifier: {remove: [x-debug]}}]}]}}}}
- {name: retries that only Istio has, for: *on, release: {service: {retries: {attempts: 3}, gateways: [public]}}}

- name: a backend's defaults
  for: &traefik [flagger-traefik]
  sets: [backend]
  app: {TraefikService: {spec: {weighted: {services: [{kind: Service, namespace: $NAMESPACE, passHostHeader: true, scheme: http, weight: null}]}}}}
- {name: a port by name, for: *traefik, rare: true, sets: [port name, ports], app: {TraefikService: {spec: {weighted: {services: [{port: http}]}}}}}
- {name: a quoted port, for: *traefik, rare: true, sets: [ports], app: {TraefikService: {spec: {weighted: {services: [{port: "80"}]}}}}}
- name: a backend on the second port
  for: *traefik
  rare: true
  sets: [ports, port name]
  app: {Deployment: *metrics, Service: *two, TraefikService: {spec: {weighted: {services: [{port: 9090}]}}}}
  release: *first
- {name: sticky sessions, for: *traefik, rare: true, app: {TraefikService: {spec: {weighted: {sticky: {cookie: {name: id}}}}}}}
- {name: h2c, for: *traefik, rare: true, sets: [backend], app: {TraefikService: {spec: {weighted: {services: [{scheme: h2c}]}}}}}
- {name: no host header, for: *traefik, rare: true, sets: [backend], app: {TraefikService: {spec: {weighted: {services: [{passHostHeader: false}]}}}}}
- {name: two backends, for: *traefik, rare: true, app: {TraefikService: {spec: {weighted: {services+: [{name: other, port: 80, weight: 1}]}}}}}
- {name: no TraefikService, for: *traefik, rare: true, alone: true, app: {TraefikService: null}}

- name: an Ingress with more
  for: [flagger-nginx, argo-nginx]
  sets: [rules]
  app:
    Ingress:
      metadata: {labels: {team: shop}, annotations: {nginx.ingress.kubernetes.io/rewrite-target: /}}
      spec:
        tls: [{hosts: [shop.example], secretName: tls}]
        rules+: [{host: other.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: other, port: {name: http}}}}]}}]
- name: an Ingress with only a default backend
  for: [flagger-nginx, argo-nginx]
  rare: true
  sets: [rules]
  app: {Ingress: {spec: {rules: null, defaultBackend: {service: {name: $SERVICE, port: {number: 80}}}}}}
- {name: no ingressRef, for: [flagger-nginx], rare: true, release: {ingressRef: null}}
- name: an Ingress in the way
  for: [flagger-nginx]
  rare: true
  app: {Ingress/$APP-canary: {spec: {defaultBackend: {service: {name: other, port: {number: 80}}}}}}
