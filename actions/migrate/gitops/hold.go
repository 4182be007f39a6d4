package gitops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/actions/migrate/checkout"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// hold is an annotation that keeps a tool from a live object.
type hold struct {
	ref        model.Ref
	object     *unstructured.Unstructured
	key, value string
}

func (h hold) isIn(list string) bool {
	return slices.ContainsFunc(strings.Split(list, ","), func(item string) bool { return strings.EqualFold(strings.TrimSpace(item), h.value) })
}

// optOuts keep a tool from changing an object, and keepers from deleting one that has left its manifests.
var (
	optOuts = map[model.GitOpsTool][2]string{model.FluxKustomize: {model.FluxReconcile, "disabled"}, model.FluxHelm: {model.FluxDriftDetection, "disabled"}}
	keepers = map[model.GitOpsTool][2]string{
		model.FluxKustomize: {model.FluxReconcile, "disabled"}, model.ArgoCD: {"argocd.argoproj.io/sync-options", "Prune=false"},
		model.Helm: {"helm.sh/resource-policy", "keep"}, model.FluxHelm: {"helm.sh/resource-policy", "keep"},
	}
)

// holds never has the Deployment, which must go on getting commits.
func (g *Git) holds(ctx context.Context) (holds []hold, err error) {
	add := func(ref model.Ref, found delivered, annotations map[model.GitOpsTool][2]string) {
		if annotation, has := annotations[found.origin.Tool]; has && found.object != nil {
			holds = append(holds, hold{ref, found.object, annotation[0], annotation[1]})
		}
	}
	needs, err := g.needs(ctx)
	if err != nil {
		return nil, err
	}
	fields, err := g.shared(ctx, needs)
	for _, s := range fields {
		add(s.Object, s.delivered, optOuts)
	}
	if err != nil || !g.GitOps || g.Journal.TowardController() {
		return holds, err
	}
	release, err := g.read(ctx, g.Ref)
	add(g.Ref, release, keepers)
	return holds, err
}

// HoldStages come before a run's own. There are none if no annotation could keep the tool away.
func (g *Git) HoldStages() []actions.Stage {
	_, optsOut := optOuts[g.origin.Tool]
	if keeps := g.origin.Tool != "" && g.GitOps && !g.Journal.TowardController(); g.Journal.Undoing || (!optsOut && !keeps) {
		return nil
	}
	return []actions.Stage{{Title: fmt.Sprintf("Annotate the objects that %s must leave alone meanwhile", g.origin.Tool.Product()), Run: g.hold}}
}

func (g *Git) hold(ctx context.Context, _ actions.Reporter) error {
	holds, err := g.holds(ctx)
	for _, h := range holds {
		// Flagger's own opt-outs have to go with the Canary.
		_, has := h.object.GetAnnotations()[h.key]
		if listed := (journal.Hold{Object: app.ObjectOf(h.ref), Annotation: h.key}); !slices.Contains(g.Journal.Holds, listed) && (!has || g.endsOptOuts(h.ref)) {
			g.Journal.Holds = append(g.Journal.Holds, listed)
		}
		if err := g.Save(ctx); err != nil {
			return err
		}
		if has {
			continue
		}
		if err := g.EditUnchecked(ctx, h.ref, func(object *unstructured.Unstructured) error {
			return app.Set(object, h.value, "metadata", "annotations", h.key)
		}); err != nil {
			return err
		}
	}
	return err
}

func (g *Git) endsOptOuts(ref model.Ref) bool {
	return g.GitOps && !g.Journal.TowardController() && g.Ref.Kind == model.KindCanary && ref != g.Ref
}

// release takes the holds away. If the manifests lack the release that now manages the app, it
// keeps them, and returns the commands for later.
func (g *Git) release(ctx context.Context) (later []string, err error) {
	toController := g.Journal.TowardController()
	inGit := (g.GitOps && !g.Journal.Undoing) || (g.delivery != nil && g.delivery.Delivers(g.Ref))
	for _, h := range g.Journal.Holds {
		switch ref := g.RefTo(h.Kind, h.Name); {
		case toController && g.Ref.Kind == model.KindCanary && ref == g.EntryService():
			// Flagger keeps this one itself, and without it the app would be down after one wrong commit.
		case toController && !inGit && ref != g.Ref:
			later = append(later, h.Removal(ref.Namespace))
		default:
			if err := g.EditUnchecked(ctx, ref, func(object *unstructured.Unstructured) error {
				unstructured.RemoveNestedField(object.Object, "metadata", "annotations", h.Annotation)
				return nil
			}); err != nil {
				return nil, err
			}
		}
	}
	return later, nil
}

// leaveToManifests makes the live objects ready for an apply of some changes: signalbox owns none
// of their fields, and Helm may adopt those that are new to it.
func (g *Git) leaveToManifests(ctx context.Context, shared []Shared, changes []checkout.Change) error {
	refs := []model.Ref{g.deployment(), g.Ref}
	for _, s := range shared {
		refs = append(refs, s.Object)
	}
	for _, c := range changes {
		refs = append(refs, c.Object)
	}
	slices.SortFunc(refs, model.Ref.Compare)
	for _, ref := range slices.Compact(refs) {
		own := slices.DeleteFunc(slices.Clone(changes), func(c checkout.Change) bool { return c.Object != ref })
		if g.origin.Tool.UsesCharts() && slices.ContainsFunc(own, func(c checkout.Change) bool { return c.Op == checkout.Add }) {
			if err := g.markForHelm(ctx, ref); err != nil {
				return err
			}
		}
		err := g.EditUnchecked(ctx, ref, func(object *unstructured.Unstructured) error {
			kube.Disown(object, g.heirOf(ref))
			if slices.ContainsFunc(own, func(c checkout.Change) bool { return slices.Equal(c.Path, model.ReplicasField().Path) }) {
				kube.DisownReplicas(object)
			}
			return nil
		})
		// What signalbox may not update, it has not written.
		if err != nil && !g.Denied(ctx, err, "update", ref) {
			return err
		}
	}
	return nil
}

// heirOf gives Flagger the selector that it would have written. An apply that would put it back then conflicts.
func (g *Git) heirOf(ref model.Ref) string {
	if g.Journal.TowardController() && g.Ref.Kind == model.KindCanary && ref == g.EntryService() {
		return model.FlaggerManager
	}
	return ""
}

// markForHelm gives an object the marks that the app's Deployment has, or had the release.
func (g *Git) markForHelm(ctx context.Context, ref model.Ref) error {
	marked := g.Release
	if deployment, err := g.Get(ctx, g.deployment()); err != nil {
		return err
	} else if deployment != nil && deployment.GetAnnotations()[decode.HelmNameAnnotation] != "" {
		marked = deployment
	}
	return g.EditUnchecked(ctx, ref, func(object *unstructured.Unstructured) error {
		for _, key := range []string{decode.HelmNameAnnotation, decode.HelmNamespaceAnnotation} {
			if err := app.Set(object, marked.GetAnnotations()[key], "metadata", "annotations", key); err != nil {
				return err
			}
		}
		return app.Set(object, "Helm", "metadata", "labels", "app.kubernetes.io/managed-by")
	})
}
