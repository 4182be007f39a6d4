# Merge into k9s's plugins.yaml.
plugins:
  signalbox:
    shortCut: Shift-B
    description: Signalbox
    scopes: [canaries, rollouts]
    # The console can write, so a read-only k9s must not offer it.
    dangerous: true
    background: false
    # k9s's $KUBECONFIG can be a list of files, which --kubeconfig does not take.
    command: env
    args: [KUBECONFIG=$KUBECONFIG, signalbox, $RESOURCE_NAME/$NAME, --namespace, $NAMESPACE, --context, $CONTEXT]
