package gitops

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/actions/migrate/checkout"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// leaveToManifests makes the live objects ready for an apply of some changes: signalbox owns none
// of their fields, and those that are new to the tool have its marks.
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
		if slices.ContainsFunc(own, func(c checkout.Change) bool { return c.Op == checkout.Add }) {
			if err := g.markAsDelivered(ctx, ref); err != nil {
				return err
			}
		}
		err := g.EditUnchecked(ctx, ref, func(object *unstructured.Unstructured) error {
			kube.Disown(object, g.heirOf(ref))
			if slices.ContainsFunc(own, func(c checkout.Change) bool {
				return c.Op == checkout.Set && slices.Equal(c.Path, model.ReplicasField().Path)
			}) {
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

// markAsDelivered copies the tool's tracking labels and annotations to an object, from the app's Deployment or
// else from the release. Helm adopts no object without them, and Flux cannot add its own to one that is exempt.
func (g *Git) markAsDelivered(ctx context.Context, ref model.Ref) error {
	marked, err := g.Get(ctx, g.deployment())
	if err != nil {
		return err
	}
	if marked == nil || decode.Meta(model.KindDeployment, marked).Tracking == nil {
		marked = g.Release
	}
	var marks [][]string
	switch {
	case g.origin.Tool.UsesCharts():
		marks = [][]string{{"annotations", decode.HelmNameAnnotation}, {"annotations", decode.HelmNamespaceAnnotation}, {"labels", "app.kubernetes.io/managed-by"}}
	case g.origin.Tool == model.FluxKustomize && ref != g.Ref:
		marks = [][]string{{"labels", decode.FluxNameLabel}, {"labels", decode.FluxNamespaceLabel}}
	}
	return g.EditUnchecked(ctx, ref, func(object *unstructured.Unstructured) error {
		for _, mark := range marks {
			if value, has, _ := unstructured.NestedString(marked.Object, "metadata", mark[0], mark[1]); has {
				if err := app.Set(object, value, "metadata", mark[0], mark[1]); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
