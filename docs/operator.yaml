# What the writing commands need, on top of signalbox-viewer. See permissions.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: signalbox-operator
rules:
  # approve, abort, retry, pause, resume, promote, undo and restart.
  - {apiGroups: [flagger.app], resources: [canaries, canaries/status], verbs: [patch]}
  - {apiGroups: [argoproj.io], resources: [rollouts, rollouts/status], verbs: [patch]}
  - {apiGroups: [apps], resources: [deployments, daemonsets], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}

  # A loadtester's gate. It counts in the loadtester's namespace, and reaches every pod there.
  - {apiGroups: [""], resources: [pods/proxy], verbs: [create]}

  # Taking a canary's traffic away in an abort, and rewiring in a migration. Keep those that you use.
  - {apiGroups: [networking.istio.io], resources: [virtualservices], verbs: [update]}
  - {apiGroups: [traefik.io, traefik.containo.us], resources: [traefikservices], verbs: [update]}
  - {apiGroups: [gateway.networking.k8s.io], resources: [httproutes], verbs: [update]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [update]}

  # A forced abort of a Rollout, and of a Canary that KEDA scales.
  - {apiGroups: [apps], resources: [replicasets], verbs: [patch]}
  - {apiGroups: [""], resources: [services], verbs: [patch]}
  - {apiGroups: [networking.istio.io], resources: [destinationrules], verbs: [update]}
  - {apiGroups: [keda.sh], resources: [scaledobjects], verbs: [get, update]}

  # fix, with the rules above for routers and workloads.
  - {apiGroups: [""], resources: [services], verbs: [update]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}

  # --suspend-delivery, and the resume that ends it. Whoever may patch these can deploy anything that they can.
  # - {apiGroups: [kustomize.toolkit.fluxcd.io], resources: [kustomizations], verbs: [patch]}
  # - {apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [patch]}
  # - {apiGroups: [argoproj.io], resources: [applications], verbs: [patch]}

  # The rest is for migrate and eject alone.
  - {apiGroups: [flagger.app], resources: [canaries], verbs: [create, update, delete]}
  - {apiGroups: [argoproj.io], resources: [rollouts], verbs: [create, update, delete]}
  - {apiGroups: [apps], resources: [deployments], verbs: [create, update, delete]}
  - {apiGroups: [""], resources: [services], verbs: [create, update, patch, delete]}
  - {apiGroups: [networking.istio.io], resources: [destinationrules], verbs: [create, update, patch, delete]}
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [patch, delete]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, list, update, patch, delete]}
  - {apiGroups: [keda.sh], resources: [scaledobjects], verbs: [get, list, update, patch, delete]}

  # Its journal and lock, and the primary's copies of ConfigMaps and Secrets.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update, delete]}
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: [get, create, update, patch, delete]}

  # Its checks.
  - {apiGroups: [""], resources: [resourcequotas], verbs: [list]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [list]}
  - {apiGroups: [security.istio.io], resources: [authorizationpolicies, peerauthentications], verbs: [list]}
  - {apiGroups: [traefik.io, traefik.containo.us], resources: [ingressroutes], verbs: [list]}
  - {apiGroups: [argoproj.io], resources: [analysistemplates, clusteranalysistemplates], verbs: [get]}
  - {apiGroups: [flagger.app], resources: [metrictemplates, alertproviders], verbs: [get]}
