package gitops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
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

// optOut is the annotation that keeps a tool from changing a live object, if it has one.
func optOut(tool model.GitOpsTool) (key, value string) {
	return map[model.GitOpsTool]string{model.FluxKustomize: model.FluxReconcile, model.FluxHelm: model.FluxDriftDetection}[tool], "disabled"
}

// holds never has the Deployment, which must go on getting commits.
func (g *Git) holds(ctx context.Context) (holds []hold, err error) {
	add := func(ref model.Ref, found delivered, leaves bool) {
		key, value := optOut(found.origin.Tool)
		if leaves {
			key, value = found.origin.Tool.KeepAnnotation()
		}
		if key != "" && found.object != nil {
			holds = append(holds, hold{ref, found.object, key, value})
		}
	}
	needs, err := g.needs(ctx)
	if err != nil {
		return nil, err
	}
	fields, err := g.shared(ctx, needs)
	for _, s := range fields {
		add(s.Object, s.delivered, s.Leaves)
	}
	if err != nil || !g.GitOps || g.Journal.TowardController() {
		return holds, err
	}
	release, err := g.read(ctx, g.Ref)
	add(g.Ref, release, true)
	return holds, err
}

// HoldStages come before a run's own.
func (g *Git) HoldStages() []actions.Stage {
	if g.Journal.Undoing || g.origin.Tool == "" {
		return nil
	}
	return []actions.Stage{{Title: fmt.Sprintf("Annotate any objects that %s must leave alone meanwhile", g.origin.Tool.Product()), Run: g.hold}}
}

func (g *Git) hold(ctx context.Context, _ actions.Reporter) error {
	holds, err := g.holds(ctx)
	for _, h := range holds {
		if _, has := h.object.GetAnnotations()[h.key]; has {
			continue
		}
		if listed := (journal.Hold{Object: app.ObjectOf(h.ref), Annotation: h.key}); !slices.Contains(g.Journal.Holds, listed) {
			g.Journal.Holds = append(g.Journal.Holds, listed)
		}
		// An undo may have to create the release again, when Git no longer has it.
		if h.ref == g.Ref {
			if err := errors.Join(app.Set(g.Release, h.value, "metadata", "annotations", h.key), g.RememberRelease()); err != nil {
				return err
			}
		}
		if err := g.Save(ctx); err != nil {
			return err
		}
		if err := g.EditUnchecked(ctx, h.ref, func(object *unstructured.Unstructured) error {
			return app.Set(object, h.value, "metadata", "annotations", h.key)
		}); err != nil {
			return err
		}
	}
	return err
}

// release takes the holds away. If the manifests lack the release that now manages the app, or may
// soon, it keeps them, and returns the commands for later.
func (g *Git) release(ctx context.Context) (later []string, err error) {
	toController := g.Journal.TowardController()
	inGit := (g.GitOps && !g.Journal.Undoing) || (g.delivery != nil && g.delivery.Delivers(g.Ref))
	leaving := g.Journal.Undoing && g.mayBeCommitted(ctx)
	for _, h := range g.Journal.Holds {
		switch ref := g.RefTo(h.Kind, h.Name); {
		case toController && g.Ref.Kind == model.KindCanary && (ref == g.EntryService() || slices.Contains(g.Routers, ref)):
			// Flagger has these on its own objects too. Without them one wrong commit would take the app down.
		case toController && (leaving || (!inGit && ref != g.Ref)):
			later = append(later, h.Removal(ref.Namespace, g.Cluster.Resource(h.Kind).Name()))
		default:
			if err := g.removeAnnotations(ctx, ref, h.Annotation); err != nil {
				return nil, err
			}
		}
	}
	return later, nil
}

// mayBeCommitted is false only if no commit was asked for, or neither the checkout nor the tool has it.
func (g *Git) mayBeCommitted(ctx context.Context) bool {
	if !g.Journal.AskedForCommit || g.checkout == nil {
		return g.Journal.AskedForCommit
	}
	committed, err := g.checkout.Committed(ctx, g.files())
	dropped := g.delivery != nil && !g.delivery.Delivers(g.Ref)
	return committed || dropped || err != nil
}

// settleWithFlagger gives the tool the Service and the router back after an eject, and takes the router from it after a migration.
func (g *Git) settleWithFlagger(ctx context.Context, shared []Shared) error {
	for _, s := range shared {
		var keys []string
		switch {
		case s.Leaves:
			// Flagger keeps an HTTPRoute's annotations, by which a tool would go on calling it its own.
			keys = []string{decode.ArgoCDAnnotation, decode.HelmNameAnnotation, decode.HelmNamespaceAnnotation}
		case !g.Journal.TowardController() && !s.Temporary:
			keys = flaggerAnnotations()
		}
		if err := g.removeAnnotations(ctx, s.Object, keys...); err != nil {
			return err
		}
	}
	return nil
}

// flaggerOptOuts are the commands that give the tool the Service and the router back, after an eject that
// did not wait for Git. Until then their manifests may lead to the primary.
func (g *Git) flaggerOptOuts(ctx context.Context, shared []Shared) (commands []string, err error) {
	if g.Ref.Kind != model.KindCanary || g.Journal.TowardController() {
		return nil, nil
	}
	key, _ := optOut(g.origin.Tool)
	for _, s := range shared {
		object, err := g.Get(ctx, s.Object)
		if err != nil {
			return nil, err
		}
		if object != nil && !s.Temporary && object.GetAnnotations()[key] != "" {
			commands = append(commands, journal.Hold{Object: app.ObjectOf(s.Object), Annotation: key}.Removal(s.Object.Namespace, g.Cluster.Resource(s.Object.Kind).Name()))
		}
	}
	return commands, nil
}

func (g *Git) removeAnnotations(ctx context.Context, ref model.Ref, keys ...string) error {
	return g.EditUnchecked(ctx, ref, func(object *unstructured.Unstructured) error {
		for _, key := range keys {
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations", key)
		}
		return nil
	})
}
