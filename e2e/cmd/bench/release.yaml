{{- define "labels" -}}
app: {{.}}, app.kubernetes.io/name: {{.}}, app.kubernetes.io/part-of: storefront, app.kubernetes.io/version: 1.8.2, team: team-00
{{- end}}
{{- define "pod"}}
serviceAccountName: app-0000
containers:
  - name: app
    image: registry.example/storefront/app-0000:1.8.2
    args: [--listen=:8080, --metrics=:9090, --log-format=json]
    ports: [{name: http, containerPort: 8080}, {name: metrics, containerPort: 9090}]
    env:
{{- range 12}}
      - {name: SETTING_NUMBER_{{.}}, value: "https://dependency-{{.}}.team-00.svc.cluster.local:8080"}
{{- end}}
      - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {cpu: "1", memory: 512Mi}}
    readinessProbe: {httpGet: {path: /readyz, port: http}}
    livenessProbe: {httpGet: {path: /healthz, port: http}}
    securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: scratch, mountPath: /tmp}, {name: token, mountPath: /var/run/secrets/tokens, readOnly: true}]
volumes:
  - {name: scratch, emptyDir: {}}
  - {name: token, projected: {sources: [{serviceAccountToken: {path: token, expirationSeconds: 3607}}]}}
{{- end}}
{{- range $name := list "app-0000" "app-0000-primary"}}
{{- $pods := 0}}{{if eq $name "app-0000-primary"}}{{$pods = 10}}{{end}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{$name}}
  labels: { {{template "labels" $name}} }
  annotations: {deployment.kubernetes.io/revision: "1"}
spec:
  replicas: {{$pods}}
  selector: {matchLabels: {app: {{$name}}}}
  template:
    metadata: {labels: { {{template "labels" $name}} }}
    spec: {{inline "pod"}}
status:
  observedGeneration: 1
  replicas: {{$pods}}
  updatedReplicas: {{$pods}}
  readyReplicas: {{$pods}}
  availableReplicas: {{$pods}}
  conditions:
    - {type: Available, status: "True", reason: MinimumReplicasAvailable, message: Deployment has minimum availability.}
    - {type: Progressing, status: "True", reason: NewReplicaSetAvailable, message: The ReplicaSet has successfully progressed.}
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: {{$name}}-5b7f9c6d48
  labels: { {{template "labels" $name}}, pod-template-hash: 5b7f9c6d48}
  annotations: {deployment.kubernetes.io/revision: "1"}
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: {{$name}}, uid: {{uid}}, controller: true}]
spec:
  replicas: {{$pods}}
  selector: {matchLabels: {app: {{$name}}, pod-template-hash: 5b7f9c6d48}}
  template:
    metadata: {labels: { {{template "labels" $name}}, pod-template-hash: 5b7f9c6d48}}
    spec: {{inline "pod"}}
status: {observedGeneration: 1, replicas: {{$pods}}, readyReplicas: {{$pods}}, availableReplicas: {{$pods}}}
{{- end}}
{{- range $name := list "app-0000" "app-0000-primary" "app-0000-canary"}}
{{- $idle := eq $name "app-0000-canary"}}
---
apiVersion: v1
kind: Service
metadata:
  name: {{$name}}
  labels: {app: {{$name}}}
  ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, name: app-0000, uid: {{uid}}, controller: true}]
spec:
  selector: {app: app-0000{{if not $idle}}-primary{{end}}}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: {{$name}}-x7k2p
  labels: {app: {{$name}}, kubernetes.io/service-name: {{$name}}, endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io}
  ownerReferences: [{apiVersion: v1, kind: Service, name: {{$name}}, uid: {{uid}}, controller: true}]
addressType: IPv4
ports: [{name: http, port: 8080}]
endpoints:
{{- if not $idle}}{{range 10}}
  - addresses: [10.65.0.1{{.}}]
    conditions: {ready: true, serving: true, terminating: false}
    nodeName: node-{{.}}
    targetRef: {kind: Pod, namespace: team-00, name: app-0000-primary-5b7f9c6d48-pod{{.}}, uid: {{uid}}}
{{- end}}{{end}}
{{- end}}
---
apiVersion: v1
kind: Pod
metadata:
  name: app-0000-primary-5b7f9c6d48-pod0
  labels: { {{template "labels" "app-0000-primary"}}, pod-template-hash: 5b7f9c6d48}
  annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090", flagger-id: {{uid}}}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: app-0000-primary-5b7f9c6d48, uid: {{uid}}, controller: true}]
spec: {{inline "pod"}}
status:
  phase: Running
  hostIP: 10.64.0.2
  podIP: 10.65.0.10
  qosClass: Burstable
  startTime: "2026-03-02T14:00:00Z"
  conditions:
{{- range list "PodReadyToStartContainers" "Initialized" "Ready" "ContainersReady" "PodScheduled"}}
    - {type: {{.}}, status: "True", lastTransitionTime: "2026-03-02T14:00:05Z"}
{{- end}}
  containerStatuses:
    - name: app
      image: registry.example/storefront/app-0000:1.8.2
      imageID: registry.example/storefront/app-0000@sha256:{{printf "%064d" 1}}
      containerID: containerd://{{printf "%064d" 2}}
      ready: true
      started: true
      state: {running: {startedAt: "2026-03-02T14:00:02Z"}}
---
apiVersion: traefik.io/v1alpha1
kind: TraefikService
metadata:
  name: app-0000
  ownerReferences: [{apiVersion: flagger.app/v1beta1, kind: Canary, name: app-0000, uid: {{uid}}, controller: true}]
spec:
  weighted:
    services: [{name: app-0000-primary, namespace: team-00, port: 80, weight: 100}]
---
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata:
  name: app-0000
  labels: { {{template "labels" "app-0000"}} }
spec:
  entryPoints: [websecure]
  routes:
    - kind: Rule
      match: Host(`team-00.example.com`) && PathPrefix(`/app-0000`)
      services: [{name: app-0000, kind: TraefikService}]
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata:
  name: app-0000
  labels: { {{template "labels" "app-0000"}} }
spec:
  provider: traefik
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: app-0000}
  service: {port: 80, targetPort: 8080}
  analysis:
    interval: 1m
    threshold: 5
    stepWeight: 10
    maxWeight: 50
    metrics:
      - {name: request-success-rate, interval: 1m, thresholdRange: {min: 99}}
      - {name: request-duration, interval: 1m, thresholdRange: {max: 500}}
    webhooks:
      - {name: load, type: rollout, url: "http://flagger-loadtester.test/", metadata: {cmd: "hey -z 1m -q 10 http://app-0000-canary.team-00/"}}
status:
  phase: Succeeded
  canaryWeight: 0
  failedChecks: 0
  iterations: 0
  lastAppliedSpec: 7d9c5f6b88
  lastPromotedSpec: 7d9c5f6b88
  lastTransitionTime: "2026-03-02T14:05:00Z"
  conditions:
    - type: Promoted
      status: "True"
      reason: Succeeded
      message: Canary analysis completed successfully, promotion finished.
      lastTransitionTime: "2026-03-02T14:05:00Z"
      lastUpdateTime: "2026-03-02T14:05:00Z"
