# All that the console, get, check, wait and record read. See permissions.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: signalbox-viewer
rules:
  # Releases, and what they are joined to. get is for the YAML and diff screens.
  - {apiGroups: [flagger.app], resources: [canaries], verbs: &read [get, list, watch]}
  - {apiGroups: [argoproj.io], resources: [rollouts, analysisruns, experiments], verbs: *read}
  - {apiGroups: [apps], resources: [deployments, daemonsets, replicasets], verbs: *read}
  - {apiGroups: [""], resources: [pods, services], verbs: *read}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: *read}
  - {apiGroups: [""], resources: [events], verbs: [list, watch]}

  # Migrations that are half done, and the config keys that a release changes.
  - {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch]}

  # Logs and usage.
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [list]}

  # Measured traffic, and a Canary's checks. Add your Prometheus's Service and port, if it has another.
  - {apiGroups: [""], resources: [services/proxy], verbs: [get], resourceNames: ["prometheus:9090", "prometheus-operated:9090", "prometheus-server:80", "flagger-prometheus:9090"]}
  - {apiGroups: [flagger.app], resources: [metrictemplates], verbs: [get]}

  # Where a release comes from, and what its tool leaves alone. Keep those that you use.
  - {apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], verbs: *read}
  - {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: *read}
  - {apiGroups: [source.toolkit.fluxcd.io], resources: [gitrepositories, ocirepositories, helmrepositories], verbs: *read}
  - {apiGroups: [argoproj.io], resources: [applications], verbs: *read}

  # Whether an app at no pods is held there.
  - {apiGroups: [keda.sh], resources: [scaledobjects], verbs: *read}

  # Routers, and what leads to them. Keep those that you use.
  - {apiGroups: [networking.istio.io], resources: [gateways, virtualservices, destinationrules], verbs: *read}
  - {apiGroups: [traefik.io, traefik.containo.us], resources: [ingressroutes, traefikservices], verbs: *read}
  - {apiGroups: [gateway.networking.k8s.io], resources: [gateways, httproutes, grpcroutes, tcproutes, tlsroutes, referencegrants], verbs: *read}
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: *read}
  - {apiGroups: [split.smi-spec.io], resources: [trafficsplits], verbs: *read}
  - {apiGroups: [projectcontour.io], resources: [httpproxies], verbs: *read}
  - {apiGroups: [gateway.solo.io], resources: [routetables], verbs: *read}
  - {apiGroups: [gloo.solo.io], resources: [upstreams], verbs: *read}
  - {apiGroups: [kuma.io], resources: [trafficroutes], verbs: *read}
  - {apiGroups: [apisix.apache.org], resources: [apisixroutes], verbs: *read}
  - {apiGroups: [appmesh.k8s.aws], resources: [virtualservices, virtualrouters, virtualnodes], verbs: *read}
  - {apiGroups: [getambassador.io], resources: [mappings], verbs: *read}
  - {apiGroups: [x.getambassador.io], resources: [ambassadormappings], verbs: *read}
  - {apiGroups: [serving.knative.dev], resources: [services], verbs: *read}
