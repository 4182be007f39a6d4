package decode_test

import (
	"testing"

	"github.com/signalbox-console/signalbox/model"
)

func TestFluxOptOuts(t *testing.T) {
	for metadata, want := range map[string][]model.GitOpsTool{
		`annotations: {kustomize.toolkit.fluxcd.io/reconcile: disabled}`: {model.FluxKustomize},
		`annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}`:   {model.FluxKustomize},
		`labels: {helm.toolkit.fluxcd.io/driftDetection: disabled}`:      {model.FluxHelm},
		`annotations: {kustomize.toolkit.fluxcd.io/ssa: Merge}`:          nil,
		`labels: {kustomize.toolkit.fluxcd.io/name: shop}`:               nil,
	} {
		equal(t, metadata, decoded[*model.Service](t, model.KindService, "metadata: {"+metadata+"}").IgnoredBy, want)
	}
}

func TestAPinnedServiceNamesItsRollout(t *testing.T) {
	const metadata = "metadata: {namespace: shop, annotations: {argo-rollouts.argoproj.io/managed-by-rollouts: cart}}\n"
	pinned := decoded[*model.Service](t, model.KindService, metadata+"spec: {selector: {rollouts-pod-template-hash: 5b7f}}")
	equal(t, "hash", pinned.Selector[pinned.PinLabel], "5b7f")
	equal(t, "release", pinned.PinnedFor, model.Ref{Kind: model.KindRollout, Namespace: "shop", Name: "cart"})
	equal(t, "with no hash", decoded[*model.Service](t, model.KindService, metadata+"spec: {selector: {app: cart}}").PinLabel, "")
}

func TestRollingUpdate(t *testing.T) {
	const spec = "metadata: {uid: a}\nspec: {replicas: 10, strategy: {rollingUpdate: {maxUnavailable: 25%}}}\n"
	for status, want := range map[string]bool{
		"{replicas: 11, updatedReplicas: 3, readyReplicas: 8, availableReplicas: 8}":   true,
		"{replicas: 10, updatedReplicas: 10, readyReplicas: 10, availableReplicas: 9}": true,
		"{replicas: 10, updatedReplicas: 10, readyReplicas: 8, availableReplicas: 8}":  false,
	} {
		deployment := decoded[*model.Workload](t, model.KindDeployment, spec+"status: "+status)
		equal(t, status, deployment.Rolling, want)
		equal(t, "maxUnavailable", deployment.MaxUnavailable, 2)
	}
}

func TestScaleDownDelay(t *testing.T) {
	set := decoded[*model.Workload](t, model.KindReplicaSet, `metadata: {annotations: {scale-down-deadline: "2026-03-02T14:00:30Z"}}`)
	equal(t, "awaits scale-down", set.AwaitsScaleDown, true)
}
