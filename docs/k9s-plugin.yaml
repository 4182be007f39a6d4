# Merge into k9s's plugins.yaml.
plugins:
  signalbox:
    shortCut: Shift-B
    description: Signalbox
    scopes: [canaries, rollouts]
    # The console can write, so a read-only k9s must not offer it.
    dangerous: true
    background: false
    command: signalbox
    args: [$RESOURCE_NAME/$NAME, --namespace, $NAMESPACE, --context, $CONTEXT, --kubeconfig, $KUBECONFIG]
