apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    alb.ingress.kubernetes.io/actions.alb: '{"Type":"forward","ForwardConfig":{"TargetGroups":[{"ServiceName":"alb-canary","ServicePort":"80","Weight":60},{"ServiceName":"alb","ServicePort":"80","Weight":40}]}}'
    kubectl.kubernetes.io/last-applied-configuration: |
      {"apiVersion":"networking.k8s.io/v1","kind":"Ingress","metadata":{"annotations":{"kubernetes.io/ingress.class":"alb"},"name":"alb","namespace":"shop"},"spec":{"rules":[{"host":"alb.lab","http":{"paths":[{"backend":{"service":{"name":"alb","port":{"name":"use-annotation"}}},"path":"/","pathType":"Prefix"}]}}]}}
    kubernetes.io/ingress.class: alb
    rollouts.argoproj.io/managed-alb-annotations: '{"alb":["alb.ingress.kubernetes.io/actions.alb"]}'
  creationTimestamp: "2026-12-25T04:49:53Z"
  generation: 1
  managedFields:
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:kubectl.kubernetes.io/last-applied-configuration: {}
          f:kubernetes.io/ingress.class: {}
      f:spec:
        f:rules: {}
    manager: kubectl-client-side-apply
    operation: Update
    time: "2026-12-25T04:49:53Z"
  - apiVersion: networking.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:alb.ingress.kubernetes.io/actions.alb: {}
          f:rollouts.argoproj.io/managed-alb-annotations: {}
    manager: rollouts-controller
    operation: Update
    time: "2026-12-25T04:50:08Z"
  name: alb
  namespace: shop
  resourceVersion: "2142"
  uid: a189dcf1-5077-4568-b903-8259d72d18d4
spec:
  rules:
  - host: alb.lab
    http:
      paths:
      - backend:
          service:
            name: alb
            port:
              name: use-annotation
        path: /
        pathType: Prefix
status:
  loadBalancer: {}
