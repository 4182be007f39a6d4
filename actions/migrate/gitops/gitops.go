// Package gitops is a migration's dealings with the tool that delivers the app: it keeps the tool
// from undoing the run, says or writes what the manifests need, and waits for that to arrive.
package gitops

import (
	"context"
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/actions/migrate/checkout"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// Needs is what one direction of a migration asks of the manifests, whichever tool delivers them.
type Needs struct {
	Shared  []Shared
	Changes []checkout.Change
	// Last can be made only once the run has ended.
	Last []checkout.Change
	// Commands are to be run if the changes are delivered only after the run.
	Commands []string
}

// Shared is a field of the user's manifests that the controller writes, or the run.
type Shared struct {
	Object model.Ref
	Field  model.Field
	// Value is what it should be on a first install.
	Value json.RawMessage
	// Temporary is set if only the run writes it.
	Temporary bool
	// Leaves is set if the controller cannot share the object, which then has to leave the manifests.
	Leaves bool
}

// Git is what one migration knows of the app's delivery.
type Git struct {
	*app.App
	needs func(context.Context) (Needs, error)

	// origin and delivery are the app's own. delivery may be nil.
	origin   model.Origin
	delivery *model.Delivery
	// checkout is nil without --repo.
	checkout *checkout.Checkout
}

// New has read nothing yet.
func New(a *app.App, needs func(context.Context) (Needs, error)) *Git {
	return &Git{App: a, needs: needs}
}

// Load finds what delivers the object that the manifests have now.
func (g *Git) Load(ctx context.Context) error {
	refs := []model.Ref{g.deployment(), g.Ref, g.EntryService()}
	if !g.Journal.TowardController() {
		refs[0], refs[1] = refs[1], refs[0]
	}
	for _, ref := range refs {
		found, err := g.read(ctx, ref)
		if err != nil {
			return err
		}
		if g.origin, g.delivery = found.origin, found.delivery; g.origin.Tool != "" {
			break
		}
	}
	return nil
}

// Origin is zero if no tool delivers the app.
func (g *Git) Origin() model.Origin { return g.origin }

// IsDelivered reports whether a tool delivers an object.
func (g *Git) IsDelivered(ctx context.Context, ref model.Ref) (bool, error) {
	found, err := g.read(ctx, ref)
	return found.origin.Tool != "", err
}

func (g *Git) deployment() model.Ref { return g.RefTo(model.KindDeployment, g.Journal.Deployment) }

func (g *Git) isChart() bool {
	return g.origin.Tool.UsesCharts() || (g.delivery != nil && g.delivery.IsChart)
}

// delivered is an object, with what delivers it. Any of them may be missing.
type delivered struct {
	object   *unstructured.Unstructured
	origin   model.Origin
	delivery *model.Delivery
}

// isInManifests goes by who has written the object, where the tool's own list cannot be read.
func (d delivered) isInManifests(ref model.Ref) bool {
	if d.delivery != nil && !d.origin.Tool.UsesCharts() {
		return d.delivery.Delivers(ref)
	}
	return d.object != nil && slices.ContainsFunc(d.object.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return model.GitOpsToolOf(e.Manager) != "" })
}

func (g *Git) read(ctx context.Context, ref model.Ref) (found delivered, err error) {
	if ref.IsZero() {
		return found, nil
	}
	if found.object, err = g.Get(ctx, ref); err != nil || found.object == nil {
		return found, err
	}
	found.origin, found.delivery, err = feed.ReadDelivery(ctx, g.Cluster, ref.Kind, found.object)
	// A router that has left the manifests keeps its tool among its field managers.
	if found.origin.Object.IsZero() && g.Ref.Kind == model.KindCanary && slices.Contains(g.Routers, ref) {
		found.origin = model.Origin{}
	}
	// A controller may have replaced the labels that said so.
	held := slices.ContainsFunc(g.Journal.Holds, func(h journal.Hold) bool { return h.Object == app.ObjectOf(ref) })
	if found.origin.Tool == "" && (held || (g.delivery != nil && g.delivery.Delivers(ref))) {
		found.origin, found.delivery = g.origin, g.delivery
	}
	return found, err
}

// sharedObject is a shared field with its object.
type sharedObject struct {
	Shared
	delivered
}

// shared lists the fields that are in the manifests, or are about to be.
func (g *Git) shared(ctx context.Context, needs Needs) (fields []sharedObject, err error) {
	for _, s := range needs.Shared {
		found, err := g.read(ctx, s.Object)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(needs.Changes, func(c checkout.Change) bool { return c.Op == checkout.Add && c.Object == s.Object }) {
			found.origin, found.delivery = g.origin, g.delivery
		}
		if found.origin.Tool != "" {
			fields = append(fields, sharedObject{s, found})
		}
	}
	return fields, nil
}
