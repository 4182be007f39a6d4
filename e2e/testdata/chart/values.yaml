traefikGroup: traefik.io
replicas: 2
# A label that is the web pods' alone, on the pods and then in the Deployment's selector.
ownLabel:
  onPods: false
  inSelector: false
