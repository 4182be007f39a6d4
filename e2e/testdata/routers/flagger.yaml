# What users bring to Flagger: routes that it copies, and targets that are not Deployments.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: nginx, annotations: {kubernetes.io/ingress.class: nginx}}
spec:
  rules:
    - host: nginx.lab
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: nginx, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: skipper}
spec:
  rules:
    - host: skipper.lab
      http:
        paths:
          - {path: /, pathType: Prefix, backend: {service: {name: skipper, port: {number: 80}}}}
---
apiVersion: v1
kind: Service
metadata: {name: knative-1-private}
spec: {selector: {app: knative-1-deployment}, ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: Service
metadata: {name: knative-2-private}
spec: {selector: {app: knative-2-deployment}, ports: [{name: http, port: 80, targetPort: 8080}]}
---
apiVersion: serving.knative.dev/v1
kind: Revision
metadata: {name: knative-1}
status: {observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: serving.knative.dev/v1
kind: Revision
metadata: {name: knative-2}
status: {observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: knative}
spec:
  template: {spec: {containers: [{image: "knative:1"}]}}
status:
  latestCreatedRevisionName: knative-1
  traffic:
    - {revisionName: knative-1, latestRevision: true, percent: 100}
---
apiVersion: apisix.apache.org/v2
kind: ApisixRoute
metadata: {name: apisix}
spec:
  http:
    - name: apisix
      match: {hosts: [apisix.lab], paths: ["/*"]}
      backends: [{serviceName: apisix, servicePort: 80}]
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: daemonset}
spec:
  selector: {matchLabels: {app: daemonset}}
  template:
    metadata: {labels: {app: daemonset}}
    spec:
      tolerations: [{operator: Exists}]
      containers: [{name: app, image: "daemonset:1"}]
