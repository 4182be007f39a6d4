package model

import (
	"fmt"
	"slices"
	"strings"
)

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

// The field managers of the rollout controllers.
const (
	FlaggerManager = "flagger"
	ArgoManager    = "rollouts-controller"
)

// Flux's opt-outs for one object. The first and the last count on the live object too.
const (
	FluxReconcile      = "kustomize.toolkit.fluxcd.io/reconcile"
	FluxApplyPolicy    = "kustomize.toolkit.fluxcd.io/ssa"
	FluxDriftDetection = "helm.toolkit.fluxcd.io/driftDetection"
)

// GitOpsToolOf recognises a field manager. It is "" for any other writer.
func GitOpsToolOf(writer string) GitOpsTool { return toolsByManager[writer] }

// Product is "Flux", "Argo CD" or "Helm". The values are public interface.
func (t GitOpsTool) Product() string {
	product, _, _ := strings.Cut(string(t), "'")
	return product
}

// UsesCharts reports whether its manifests are Helm templates.
func (t GitOpsTool) UsesCharts() bool { return t == Helm || t == FluxHelm }

// KeepAnnotation stops the tool from deleting a live object that has left its manifests.
func (t GitOpsTool) KeepAnnotation() (key, value string) {
	switch {
	case t == FluxKustomize:
		return FluxReconcile, "disabled"
	case t == ArgoCD:
		return "argocd.argoproj.io/sync-options", "Prune=false"
	case t.UsesCharts():
		return "helm.sh/resource-policy", "keep"
	default:
		return "", ""
	}
}

// Includes reports whether a tool is among the writers.
func (w Writers) Includes(tool GitOpsTool) bool {
	return slices.ContainsFunc(w, func(writer string) bool { return GitOpsToolOf(writer) == tool })
}

// Field is a part of an object that a controller or a migration writes.
type Field struct {
	APIVersion string
	Path       []string
	// InEach, if set, is the field meant in each item of the list at Path.
	InEach string
}

// SelectorField is a Service's selector.
func SelectorField() Field { return Field{APIVersion: "v1", Path: []string{"spec", "selector"}} }

// ReplicasField is a Deployment's replicas.
func ReplicasField() Field { return Field{APIVersion: "apps/v1", Path: []string{"spec", "replicas"}} }

// TemplateField is the pod template of any workload.
func TemplateField() Field { return Field{Path: []string{"spec", "template"}} }

func (f Field) keys() []string {
	if f.InEach == "" {
		return f.Path
	}
	return append(slices.Clone(f.Path), f.InEach)
}

// groupOf goes by the kind for a field that several kinds have.
func (f Field) groupOf(kind Kind) string {
	if group, _, has := strings.Cut(f.APIVersion, "/"); has {
		return group
	}
	return map[Kind]string{KindCanary: "flagger.app", KindRollout: "argoproj.io", KindDeployment: "apps", KindDaemonSet: "apps"}[kind]
}

// String is as in "spec.selector".
func (f Field) String() string { return strings.Join(f.Path, ".") }

// IgnoreDifference is the entry of an Application's ignoreDifferences for this field of an object.
func (f Field) IgnoreDifference(object Ref) string {
	group, where := "", fmt.Sprintf("jsonPointers: [/%s]", strings.Join(f.Path, "/"))
	if name := f.groupOf(object.Kind); name != "" {
		group = "group: " + name + ", "
	}
	if f.InEach != "" {
		where = fmt.Sprintf(`jqPathExpressions: [".%s[].%s"]`, f, f.InEach)
	}
	return fmt.Sprintf("{%skind: %s, name: %q, %s}", group, object.Kind.Short(), object.Name, where)
}

// Lookup is the line of a Helm template that keeps this field's live value. initial is its JSON for a first install.
func (f Field) Lookup(object Ref, initial string) string {
	parse := "fromJson"
	if strings.HasPrefix(initial, "[") {
		parse = "fromJsonArray"
	}
	return fmt.Sprintf(`%s: {{ lookup %q %q .Release.Namespace %q | dig "%s" (%s %q) | toJson }}`,
		f.Path[len(f.Path)-1], f.APIVersion, object.Kind.Short(), object.Name, strings.Join(f.Path, `" "`), parse, initial)
}

// isAutoscaler recognises KEDA, and the controller manager, which writes for every
// HorizontalPodAutoscaler.
func isAutoscaler(writer string) bool {
	return writer == "kube-controller-manager" || strings.HasPrefix(writer, "keda")
}
