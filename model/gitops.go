package model

import "strings"

// GitOpsTool is a program that applies manifests, and so undoes what others change.
type GitOpsTool string

// The tools.
const (
	Helm          GitOpsTool = "Helm"
	FluxHelm      GitOpsTool = "Flux's helm-controller"
	FluxKustomize GitOpsTool = "Flux's kustomize-controller"
	ArgoCD        GitOpsTool = "Argo CD"
)

var toolsByManager = map[string]GitOpsTool{
	"helm":                          Helm,
	"helm-controller":               FluxHelm,
	"kustomize-controller":          FluxKustomize,
	"argocd-controller":             ArgoCD,
	"argocd-application-controller": ArgoCD,
}

// GitOpsToolOf recognises a field manager. It is "" for any other writer.
func GitOpsToolOf(writer string) GitOpsTool { return toolsByManager[writer] }

// OptOut says how to make the tool leave a field alone.
func (t GitOpsTool) OptOut() string {
	switch t {
	case FluxHelm:
		return "annotate the object helm.toolkit.fluxcd.io/driftDetection: disabled"
	case FluxKustomize:
		return "annotate the object kustomize.toolkit.fluxcd.io/ssa: IfNotPresent"
	case ArgoCD:
		return "list it in the Application's ignoreDifferences, with RespectIgnoreDifferences=true"
	default:
		return "have the chart look up its live value"
	}
}

// isAutoscaler recognises KEDA, and the controller manager, which writes for every
// HorizontalPodAutoscaler.
func isAutoscaler(writer string) bool {
	return writer == "kube-controller-manager" || strings.HasPrefix(writer, "keda")
}
