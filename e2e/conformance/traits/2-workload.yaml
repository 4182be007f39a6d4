# Names, pods, configs and autoscalers.

- {name: a Service of another name, sets: [name], names: {$SERVICE: $ID-web}}
- {name: the label name, sets: [label], names: {$LABEL: name}}
- {name: the recommended label, sets: [label], names: {$LABEL: app.kubernetes.io/name}}
- {name: a label that is not the name, sets: [name], names: {$VALUE: $ID-pods}}
- {name: a name of 55 characters, sets: [name], names: {$APP: $ID-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx}}
- {name: a name of 56 characters, rare: true, for: [flagger], sets: [name], names: {$APP: $ID-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx}}
- {name: a long label, rare: true, for: [flagger], sets: [name], names: {$VALUE: $ID-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx}}
- name: a name of 63 characters
  rare: true
  for: [argo-traefik, argo-nginx]
  sets: [name]
  names: {$APP: $ID-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx}
- name: a selector of two labels
  app:
    Deployment: {spec: {selector: {matchLabels: {tier: web}}}}
  for: [flagger]
- name: a Service that selects two labels
  app:
    Service: {spec: {selector: {tier: web}}}
- name: the Deployment's options
  app:
    Deployment:
      metadata:
        labels: {team: shop, kustomize.toolkit.fluxcd.io/namespace: flux}
        annotations: {example.com/owner: shop, kustomize.toolkit.fluxcd.io/prune: disabled}
      spec:
        progressDeadlineSeconds: 900
        revisionHistoryLimit: 3
        strategy: {type: Recreate}
        template:
          metadata:
            labels: {helm.toolkit.fluxcd.io/name: shop}
            annotations: {prometheus.io/scrape: "true", helm.toolkit.fluxcd.io/revision: "3"}
- name: anti-affinity and spread
  app:
    Deployment:
      spec:
        template:
          spec:
            affinity:
              podAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - {weight: 1, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {$LABEL: $VALUE}}}}
              podAntiAffinity:
                preferredDuringSchedulingIgnoredDuringExecution:
                  - {weight: 1, podAffinityTerm: {topologyKey: zone, labelSelector: {matchLabels: {$LABEL: $VALUE, other: $APP}}}}
                requiredDuringSchedulingIgnoredDuringExecution:
                  - {topologyKey: rack, labelSelector: {matchExpressions: [{key: $LABEL, operator: In, values: [search, $APP]}]}}
            topologySpreadConstraints:
              - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {name: $APP}}}
              - {maxSkew: 2, topologyKey: rack, whenUnsatisfiable: ScheduleAnyway}

- name: configs in the environment
  for: [flagger]
  app:
    ConfigMap/$ID-env: {metadata: {labels: {team: shop}, annotations: {note: kept}}, data: {colour: green}, immutable: true}
    Secret/$ID-env: {stringData: {password: never-shown}}
    Deployment:
      spec:
        template:
          spec:
            containers:
              - envFrom+: [{configMapRef: {name: $ID-env}}, {secretRef: {name: $ID-env}}]
                env+:
                  - {name: COLOUR, valueFrom: {configMapKeyRef: {name: $ID-env, key: colour}}}
                  - {name: PASSWORD, valueFrom: {secretKeyRef: {name: $ID-env, key: password}}}
                  - {name: TOKEN, value: never-shown}
- name: configs in volumes
  for: [flagger]
  app:
    ConfigMap/$ID-files: {data: {a: b}}
    Secret/$ID-login: {type: kubernetes.io/basic-auth, stringData: {password: never-shown}}
    Secret/$ID-tls: {type: kubernetes.io/tls, stringData: {tls.crt: a, tls.key: never-shown}}
    Deployment:
      spec:
        template:
          spec:
            volumes+:
              - {name: files, configMap: {name: $ID-files}}
              - {name: login, secret: {secretName: $ID-login}}
              - {name: both, projected: {sources: [{configMap: {name: $ID-files}}, {secret: {name: $ID-tls}}]}}
- name: an init container's config
  for: [flagger]
  app:
    ConfigMap/$ID-init: {data: {a: b}}
    Deployment: {spec: {template: {spec: {initContainers+: [{name: init, image: "init:1", envFrom: [{configMapRef: {name: $ID-init}}]}]}}}}
- name: configs that Flagger leaves alone
  for: [flagger]
  app:
    ConfigMap/$ID-fixed: {metadata: {annotations: {flagger.app/config-tracking: disabled}}, binaryData: {store.jks: AAEC}}
    Secret/$ID-custom: {type: example.com/token, stringData: {token: never-shown}}
    Deployment:
      spec:
        template:
          spec:
            volumes+:
              - {name: fixed, configMap: {name: $ID-fixed}}
              - {name: custom, secret: {secretName: $ID-custom}}
              - {name: absent, configMap: {name: $ID-absent, optional: true}}
- name: binaryData
  rare: true
  for: [flagger]
  app:
    ConfigMap/$ID-trust: {data: {a: b}, binaryData: {store.jks: AAEC}}
    Deployment: {spec: {template: {spec: {volumes+: [{name: trust, configMap: {name: $ID-trust}}]}}}}
- name: a config in the way of its copy
  rare: true
  for: [flagger]
  app:
    ConfigMap/$ID-db: {data: {host: replica}}
    ConfigMap/$ID-db-primary: {data: {host: primary}}
    Deployment: {spec: {template: {spec: {volumes+: [{name: db, configMap: {name: $ID-db}}]}}}}
- name: a config that is missing
  rare: true
  for: [flagger]
  app:
    Deployment:
      spec:
        template:
          spec:
            volumes+: [{name: gone, configMap: {name: $ID-gone, optional: true}}, {name: needed, configMap: {name: $ID-gone}}]

- name: an HPA
  sets: [scaler]
  split: true
  for: [flagger]
  app: &hpa
    HorizontalPodAutoscaler:
      metadata: {labels: {team: shop}}
      spec:
        scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: $APP}
        minReplicas: 1
        maxReplicas: 4
        metrics: [{type: External, external: {metric: {name: queue}, target: {type: Value, value: "30"}}}]
        behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
  release: {autoscalerRef: &hpaRef {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: $APP}}
- {name: an HPA for the Rollout, sets: [scaler], for: [argo], app: *hpa}
- name: other bounds for the primary
  sets: [scaler]
  rare: true
  for: [flagger]
  app: *hpa
  release: {autoscalerRef: {<<: *hpaRef, primaryScalerReplicas: {maxReplicas: 9}}}
- name: bounds that cross
  sets: [scaler]
  rare: true
  for: [flagger]
  app: *hpa
  release: {autoscalerRef: {<<: *hpaRef, primaryScalerReplicas: {minReplicas: 5}}}
- name: an HPA with an adapter's annotation
  sets: [scaler]
  rare: true
  for: [flagger]
  app:
    HorizontalPodAutoscaler:
      metadata: {annotations: {metric-config.external.queue.prometheus/query: sum(queue)}}
      spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: $APP}, maxReplicas: 4}
  release: {autoscalerRef: *hpaRef}
- name: a ScaledObject
  sets: [scaler]
  split: true
  for: [flagger]
  app: &keda
    ScaledObject:
      metadata: {annotations: {example.com/owner: shop}}
      spec:
        scaleTargetRef: {name: $APP, envSourceContainerName: app}
        pollingInterval: 10
        cooldownPeriod: 20
        idleReplicaCount: 0
        minReplicaCount: 1
        maxReplicaCount: 4
        fallback: {failureThreshold: 3, replicas: 2}
        advanced: {restoreToOriginalReplicaCount: true, horizontalPodAutoscalerConfig: {behavior: {scaleDown: {stabilizationWindowSeconds: 60}}}}
        triggers: [{type: prometheus, name: load, metricType: Value, metadata: {query: sum(load)}, authenticationRef: {name: login}}]
  release: {autoscalerRef: &kedaRef {apiVersion: keda.sh/v1alpha1, kind: ScaledObject, name: $APP}}
- {name: a ScaledObject for the Rollout, sets: [scaler], for: [argo], app: *keda}
- name: a query of the primary's own
  sets: [scaler]
  rare: true
  for: [flagger]
  app: *keda
  release: {autoscalerRef: {<<: *kedaRef, primaryScalerQueries: {load: sum(other)}}}
- name: a query that names the app
  sets: [scaler]
  rare: true
  for: [flagger]
  app:
    ScaledObject: {spec: {scaleTargetRef: {name: $APP}, triggers: [{type: prometheus, metadata: {query: 'sum(load{app="$APP"})'}}]}}
  release: {autoscalerRef: *kedaRef}
- name: newer fields of KEDA
  sets: [scaler]
  rare: true
  for: [flagger]
  app:
    ScaledObject:
      spec:
        scaleTargetRef: {name: $APP}
        advanced: {scalingModifiers: {formula: load / 2, target: "5"}}
        triggers: [{type: cpu, name: load, useCachedMetrics: true, metadata: {value: "60"}}]
  release: {autoscalerRef: *kedaRef}
