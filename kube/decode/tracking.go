package decode

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/model"
)

// The labels and annotations by which the tools know their own objects.
const (
	FluxNameLabel           = "kustomize.toolkit.fluxcd.io/name"
	FluxNamespaceLabel      = "kustomize.toolkit.fluxcd.io/namespace"
	ArgoCDAnnotation        = "argocd.argoproj.io/tracking-id"
	HelmNameAnnotation      = "meta.helm.sh/release-name"
	HelmNamespaceAnnotation = "meta.helm.sh/release-namespace"
)

// tracking is nil unless the object's labels or annotations name what delivers it.
func tracking(ref model.Ref, object metav1.Object) *model.Tracking {
	labels, annotations := object.GetLabels(), object.GetAnnotations()
	by := func(tool model.GitOpsTool, kind model.Kind, namespace, name string) *model.Tracking {
		return &model.Tracking{Tool: tool, By: model.Ref{Kind: kind, Namespace: namespace, Name: name}}
	}
	// Controllers copy annotations, so an ID counts only on the object that it names.
	instance, named, _ := strings.Cut(annotations[ArgoCDAnnotation], ":")
	switch {
	case labels["helm.toolkit.fluxcd.io/name"] != "":
		return by(model.FluxHelm, model.KindHelmRelease, labels["helm.toolkit.fluxcd.io/namespace"], labels["helm.toolkit.fluxcd.io/name"])
	case labels[FluxNameLabel] != "":
		return by(model.FluxKustomize, model.KindKustomization, labels[FluxNamespaceLabel], labels[FluxNameLabel])
	case named != "" && strings.HasSuffix(named, "/"+ref.Kind.Short()+":"+ref.Path()):
		return &model.Tracking{Tool: model.ArgoCD, By: model.ApplicationNamed(instance)}
	case annotations[HelmNameAnnotation] != "":
		return by(model.Helm, model.KindHelmInstall, annotations[HelmNamespaceAnnotation], annotations[HelmNameAnnotation])
	default:
		return nil
	}
}

// ignoredBy reads Flux's opt-outs, which it takes from labels and annotations alike.
func ignoredBy(object metav1.Object) []model.GitOpsTool {
	isSet := func(key string, values ...string) bool {
		return slices.ContainsFunc(values, func(value string) bool {
			return strings.EqualFold(object.GetAnnotations()[key], value) || strings.EqualFold(object.GetLabels()[key], value)
		})
	}
	var tools []model.GitOpsTool
	if isSet(model.FluxReconcile, "disabled") || isSet(model.FluxApplyPolicy, "Ignore", "IfNotPresent") {
		tools = append(tools, model.FluxKustomize)
	}
	if isSet(model.FluxDriftDetection, "disabled") {
		tools = append(tools, model.FluxHelm)
	}
	return tools
}
