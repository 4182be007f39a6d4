package decode

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/model"
)

// DeliveredBy is the tool that applies an object from Git or a chart, and so would
// put back what is changed by hand. It is "" if there is none, or it has opted out.
func DeliveredBy(object metav1.Object) model.GitOpsTool {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	var tool model.GitOpsTool
	switch {
	case labels["kustomize.toolkit.fluxcd.io/name"] != "":
		tool = model.FluxKustomize
	case labels["helm.toolkit.fluxcd.io/name"] != "":
		tool = model.FluxHelm
	case annotations["argocd.argoproj.io/tracking-id"] != "", labels["argocd.argoproj.io/instance"] != "":
		tool = model.ArgoCD
	case annotations["meta.helm.sh/release-name"] != "":
		tool = model.Helm
	}
	for _, entry := range object.GetManagedFields() {
		tool = cmp.Or(tool, model.GitOpsToolOf(entry.Manager))
	}
	if slices.Contains(ignoredBy(object), tool) {
		return ""
	}
	return tool
}
