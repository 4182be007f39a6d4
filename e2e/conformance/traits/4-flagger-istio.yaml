# Flagger on Istio. Traits that add routes come first, so that "http*" reaches them all.

- name: two routes alike
  for: &on [flagger-istio]
  sets: [match]
  split: true
  app:
    VirtualService:
      spec:
        http:
          - {name: api, match: [{uri: {prefix: /api}}]}
          - {name: shop, match: [{uri: {exact: /shop}}], route: &route [{destination: {host: $SERVICE}}]}
  release: {service: {match: [{uri: {prefix: /api}}, {uri: {exact: /shop}}]}}
- name: a route that the next one covers
  for: *on
  sets: [match, rewrite]
  app: {VirtualService: {spec: {http: [{match: [{uri: {prefix: /api}}]}, {route: *route}]}}}
- name: two routes that differ
  for: *on
  rare: true
  sets: [match, timeout]
  app: {VirtualService: {spec: {http: [{match: [{uri: {prefix: /api}}], timeout: 30s}, {route: *route}]}}}
  release: {service: {timeout: 30s}}
- name: a redirect
  for: *on
  rare: true
  sets: [match, rewrite, timeout, retries, cors, headers, destination]
  app: {VirtualService: {spec: {http: [{match: [{uri: {exact: /old}}], route: null, redirect: {uri: /new}}, {route: *route}]}}}
- name: a route to another app
  for: *on
  rare: true
  sets: [match, destination]
  app: {VirtualService: {spec: {http: [{match: [{uri: {prefix: /api}}]}, {route: [{destination: {host: other}}]}]}}}
- name: a namesake in another namespace
  for: *on
  rare: true
  sets: [match, destination]
  app: {VirtualService: {spec: {http: [{route: [{destination: {host: $SERVICE.other.svc.cluster.local}}]}]}}}
- name: a route for each port
  for: *on
  rare: true
  sets: [match, destination, ports, hosts]
  app:
    Deployment: &metrics {spec: {template: {spec: {containers: [{ports+: [{name: metrics, containerPort: 9090}]}]}}}}
    Service: &two {spec: {ports+: [{name: metrics, port: 9090}]}}
    VirtualService:
      spec:
        http:
          - {match: [{port: 80}], route: [{destination: {port: {number: 80}}}]}
          - {match: [{port: 9090}], route: [{destination: {host: $SERVICE, port: {number: 9090}}}]}
  release: {service: {portDiscovery: true, match: [{port: 80}, {port: 9090}]}}
- name: a gateway's route to the second port
  for: *on
  rare: true
  sets: [match, destination, ports, hosts]
  app:
    Deployment: *metrics
    Service: *two
    VirtualService: {spec: {gateways: [public], http: [{route: [{destination: {port: {number: 9090}}}]}]}}
  release: {service: {portDiscovery: true, gateways: [public]}}
- name: the mesh before a gateway, with two ports
  for: *on
  rare: true
  sets: [match, destination, ports, hosts]
  app:
    Deployment: *metrics
    Service: *two
    VirtualService: {spec: {gateways: [mesh, public], http: [{route: [{destination: {port: {number: 80}}}]}]}}
  release: {service: {portDiscovery: true, gateways: [mesh, public]}}
- name: TCP
  for: *on
  rare: true
  split: true
  sets: &everything [match, rewrite, timeout, retries, cors, headers, destination, protocol, strategy]
  app:
    Service: {spec: {ports: [{appProtocol: TCP}]}}
    VirtualService: {spec: {http: null, tcp: [{match: [{port: 80}], route: *route}]}}
  release: {service: {appProtocol: TCP, match: [{port: 80}]}}
- name: a TLS route
  for: *on
  rare: true
  sets: [hosts]
  app: {VirtualService: {spec: {tls: [{match: [{sniHosts: [$SERVICE]}], route: *route}]}}}
- name: no VirtualService
  for: *on
  rare: true
  alone: true
  app: {VirtualService: null}
  release: {service: {timeout: 3s, gateways: [public, mesh], hosts: [shop.example]}}
- name: no VirtualService, and a match
  for: *on
  rare: true
  alone: true
  app: {VirtualService: null}
  release: {service: {match: [{uri: {prefix: /api}}]}}

- name: a gateway
  for: *on
  sets: [hosts]
  split: true
  app: {VirtualService: {spec: {hosts: [shop.example], gateways: [edge/public]}}}
  release: {service: {hosts: [shop.example], gateways: [edge/public]}}
- name: a gateway and the mesh
  for: *on
  sets: [hosts]
  app: {VirtualService: {spec: {hosts: [$SERVICE.$NAMESPACE.svc.cluster.local, shop.example], gateways: [public, mesh]}}}
  release: {service: {hosts: [shop.example], gateways: [public, mesh]}}
- name: any host
  for: *on
  sets: [hosts]
  app: {VirtualService: {spec: {hosts: ["*"], gateways: [public]}}}
  release: {service: {hosts: ["*"], gateways: [public]}}
- name: another host in the mesh
  for: *on
  rare: true
  sets: [hosts]
  app: {VirtualService: {spec: {hosts: [shop.example]}}}
  release: {service: {hosts: [shop.example]}}
- name: delegation
  for: *on
  sets: [hosts]
  split: true
  app: {VirtualService: {spec: {hosts: null}}}
  release: {service: {delegation: true}}
- {name: delegation with hosts, for: *on, rare: true, sets: [hosts], release: {service: {delegation: true, hosts: [shop.example]}}}
- {name: exportTo, for: *on, rare: true, app: {VirtualService: {spec: {exportTo: [.]}}}}
- name: a full host, a port and a weight
  for: *on
  sets: [destination, ports]
  app: {VirtualService: {spec: {http*: {route: [{destination: {host: $SERVICE.$NAMESPACE.svc.cluster.local, port: {number: 80}}, weight: 100}]}}}}

- {name: the prefix /, for: *on, sets: [match, rewrite], app: {VirtualService: {spec: {http: [{match: [{uri: {prefix: /}}]}]}}}}
- name: every kind of match
  for: *on
  sets: [match]
  split: true
  app:
    VirtualService:
      spec:
        http:
          - match: &matches
              - {name: reads, uri: {regex: /v1/.*}, ignoreUriCase: true, method: {exact: GET}, scheme: {exact: https}, authority: {prefix: shop}}
              - {queryParams: {key: {exact: never-shown}}, withoutHeaders: {x-bot: {prefix: never-shown}}}
              - {sourceLabels: {team: shop}, sourceNamespace: web, gateways: [mesh]}
  release: {service: {match: *matches}}
- name: conditions that change places
  for: *on
  rare: true
  sets: [match]
  app: {VirtualService: {spec: {http: [{match: [{uri: {prefix: /a}, method: {exact: GET}}, {uri: {prefix: /b}, method: {exact: PUT}}]}]}}}
  release: {service: {match: [{uri: {prefix: /a}, method: {exact: PUT}}, {uri: {prefix: /b}, method: {exact: GET}}]}}
- name: a rewrite
  for: *on
  sets: [rewrite]
  split: true
  app: {VirtualService: {spec: {http*: {rewrite: {uri: /v2, authority: inner.example}}}}}
  release: {service: {rewrite: {uri: /v2, authority: inner.example, type: ReplacePrefixMatch}}}
- name: a rewrite by regex
  for: *on
  rare: true
  sets: [rewrite]
  app: {VirtualService: {spec: {http*: {rewrite: {uriRegexRewrite: {match: ^/a, rewrite: /b}}}}}}
- name: a timeout
  for: *on
  sets: [timeout]
  split: true
  app: {VirtualService: {spec: {http*: {timeout: 60s}}}}
  release: {service: {timeout: 1m}}
- {name: a timeout that is no duration, for: *on, rare: true, sets: [timeout], release: {service: {timeout: soon}}}
- name: retries
  for: *on
  sets: [retries]
  split: true
  app: {VirtualService: {spec: {http*: {retries: &retries {attempts: 3, perTryTimeout: 1s, retryOn: 5xx}}}}}
  release: {service: {retries: *retries}}
- {name: no retries, for: *on, rare: true, sets: [retries], app: {VirtualService: {spec: {http*: {retries: {attempts: 0}}}}}}
- name: CORS
  for: *on
  sets: [cors]
  split: true
  app:
    VirtualService:
      spec:
        http*:
          corsPolicy: &cors
            allowOrigins: [{exact: "https://a.example"}, {regex: "https://.*"}]
            allowMethods: [GET, POST]
            allowHeaders: [x-site]
            exposeHeaders: [x-id]
            maxAge: 24h
            allowCredentials: true
  release: {service: {corsPolicy: *cors}}
- name: headers
  for: *on
  sets: [headers]
  split: true
  app:
    VirtualService:
      spec:
        http*:
          headers: &headers
            request: {set: {authorization: never-shown, name: never-shown}, add: {x-via: never-shown}, remove: [x-debug]}
            response: {set: {x-frame: never-shown}, remove: [server]}
  release: {service: {headers: *headers}}
- name: a destination's headers
  for: *on
  rare: true
  app: {VirtualService: {spec: {http*: {route: [{headers: {request: {set: {x-key: never-shown}}}}]}}}}
- {name: a fault, for: *on, rare: true, app: {VirtualService: {spec: {http*: {fault: {abort: {httpStatus: 503, percentage: {value: 1}}}}}}}}
- name: a mirror
  for: *on
  rare: true
  app: {VirtualService: {spec: {http*: {mirror: {host: shadow}}}}}
  release: {service: {mirror: [{backendRef: {name: shadow, port: 80}}]}}

- name: a traffic policy
  for: *on
  sets: [policy]
  split: true
  app:
    DestinationRule:
      spec:
        host: $SERVICE
        trafficPolicy: &policy
          loadBalancer:
            simple: LEAST_REQUEST
            warmupDurationSecs: 30s
            localityLbSetting: {enabled: true, failover: [{from: east, to: west}]}
          connectionPool:
            http: {h2UpgradePolicy: UPGRADE, http1MaxPendingRequests: 5, http2MaxRequests: 6, idleTimeout: 7s, maxRequestsPerConnection: 8, maxRetries: 9}
          outlierDetection:
            consecutive5xxErrors: 0
            consecutiveGatewayErrors: 3
            consecutiveLocalOriginFailures: 2
            splitExternalLocalOriginErrors: true
            interval: 5s
            baseEjectionTime: 30s
            maxEjectionPercent: 50
            minHealthPercent: 10
          tls: {mode: MUTUAL, clientCertificate: /tls/crt, privateKey: /tls/key, caCertificates: /tls/ca, sni: shop.example, subjectAltNames: [shop]}
  release: {service: {trafficPolicy: *policy}}
- name: hashing by header
  for: *on
  sets: [policy]
  app:
    DestinationRule:
      spec:
        host: $SERVICE.$NAMESPACE.svc.cluster.local
        trafficPolicy: &hash {loadBalancer: {consistentHash: {httpHeaderName: x-user, minimumRingSize: 64}}}
  release: {service: {trafficPolicy: *hash}}
- name: hashing by cookie
  for: *on
  sets: [policy]
  app: {DestinationRule: {spec: {host: $SERVICE, trafficPolicy: &cookie {loadBalancer: {consistentHash: {httpCookie: {name: id, path: /, ttl: 60s}}}}}}}
  release: {service: {trafficPolicy: *cookie}}
- name: hashing by a cookie with no ttl
  for: *on
  rare: true
  sets: [policy]
  app: {DestinationRule: {spec: {host: $SERVICE, trafficPolicy: &session {loadBalancer: {consistentHash: {httpCookie: {name: id}}}}}}}
  release: {service: {trafficPolicy: *session}}
- name: hashing by query parameter
  for: *on
  rare: true
  sets: [policy]
  app: {DestinationRule: {spec: {host: $SERVICE, trafficPolicy: &query {loadBalancer: {consistentHash: {httpQueryParameterName: user}}}}}}
  release: {service: {trafficPolicy: *query}}
- name: locality turned off
  for: *on
  rare: true
  sets: [policy]
  app: {DestinationRule: {spec: {host: $SERVICE, trafficPolicy: &local {loadBalancer: {simple: RANDOM, localityLbSetting: {enabled: false}}}}}}
  release: {service: {trafficPolicy: *local}}
- name: a TCP pool
  for: *on
  rare: true
  sets: [policy]
  app: {DestinationRule: {spec: {host: $SERVICE, trafficPolicy: {connectionPool: {tcp: {maxConnections: 10}}}}}}
- name: a subset's policy
  for: *on
  sets: [policy, destination]
  split: true
  app:
    VirtualService: {spec: {http*: {route: [{destination: {subset: web}}]}}}
    DestinationRule:
      spec:
        host: $SERVICE
        trafficPolicy: {tls: {mode: ISTIO_MUTUAL}, loadBalancer: {simple: RANDOM}}
        subsets: [{name: web, labels: {tier: web}, trafficPolicy: {loadBalancer: {simple: ROUND_ROBIN}}}]
  release: {service: {trafficPolicy: {tls: {mode: ISTIO_MUTUAL}, loadBalancer: {simple: ROUND_ROBIN}}}}
- name: a DestinationRule in the way
  for: *on
  rare: true
  app: {DestinationRule/$SERVICE-primary: {spec: {host: database, trafficPolicy: {tls: {mode: SIMPLE}}}}}
