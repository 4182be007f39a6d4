package app

import (
	"context"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

// Workloads lists the app's workloads: those that the release or the journal names.
func (a *App) Workloads() []model.Ref {
	return []model.Ref{a.Ref, a.RefTo(model.KindDeployment, a.Journal.Deployment), a.RefTo(a.Journal.ControllerWorkload.Kind, a.Journal.ControllerWorkload.Name)}
}

// EntryService is the Service by which clients know the app.
func (a *App) EntryService() model.Ref { return a.RefTo(model.KindService, a.Journal.Service) }

// Damage is what a change of the topology would do to those who call the app or its neighbours.
func (a *App) Damage(before, after model.Topology) []model.Damage {
	required := a.Journal.Replicas
	// An autoscaled app's size changes, so the readiness guards check it instead.
	if a.Autoscaled {
		required = 1
	}
	return model.TopologyChange{
		Before: before, After: after, Own: a.Workloads(), Entry: a.EntryService(), Required: required, Idle: a.IdleServices, IdleSubset: a.IdleSubset,
	}.Damage()
}

// TopologyBeforeRun is the topology without this migration's own changes to selectors, so
// that a resumed run is judged as a new one would be.
func (a *App) TopologyBeforeRun(ctx context.Context) (model.Topology, error) {
	t, err := a.Topology(ctx)
	// The Deployment's pods may still be starting, and a Service that would lose them is harmed all the same.
	for i, pods := range t.Pods {
		if pods.Workload == a.RefTo(model.KindDeployment, a.Journal.Deployment) && a.Journal.TowardController() && !a.Resumed() {
			t.Pods[i].Ready = max(pods.Ready, 1)
		}
	}
	for _, pin := range a.Journal.Pins {
		if service := t.Service(a.RefTo(model.KindService, pin.Service)); service != nil {
			selector := maps.Clone(service.Selector)
			delete(selector, pin.Label)
			t = t.WithSelector(service.Ref, selector)
		}
	}
	if a.Journal.Selector != nil {
		t = t.WithSelector(a.EntryService(), a.Journal.Selector)
	}
	return t, err
}

// DamageFindings turns damage into findings. fixes has the remedies that depend on the controller.
func (a *App) DamageFindings(damages []model.Damage, fixes map[model.DamageKind]string) (found Findings) {
	for _, damage := range damages {
		fix, has := fixes[damage.Kind]
		if !has {
			fix = usualFix(damage)
		}
		if a.acceptable(damage.Kind) {
			found = append(found, a.Overridable(string(damage.Kind), fix, nil, "%s", damage.Message)...)
		} else {
			found = append(found, Unsafe(string(damage.Kind), fix, "%s", damage.Message)...)
		}
	}
	return found
}

func usualFix(damage model.Damage) string {
	service := "Service " + damage.Path.Service.Name
	switch damage.Kind {
	case model.MixedPods:
		return "Add a label to the selector of " + service + " that tells the two workloads' pods apart"
	case model.CutOffPods:
		return "Give those pods a Service of their own, and have " + service + " select a label that they lack"
	case model.LostPort:
		return "Keep that port's name in the pod template"
	default:
		return "Have it select a label that both sets of pods carry"
	}
}

// acceptable reports whether a person may choose a harm. An eject gives the app back to
// its owner's selectors, and the owner may mean those to be shared.
func (a *App) acceptable(harm model.DamageKind) bool {
	return harm == model.CutOffPods || harm == model.OrphanedService || (harm == model.MixedPods && !a.Journal.TowardController())
}

// checkWrite projects one write, just before it is made. A nil object is a deletion.
func (a *App) checkWrite(ctx context.Context, ref model.Ref, object *unstructured.Unstructured) error {
	if !a.affectsTopology(ref) && (object != nil || ref.Kind != model.KindRollout) {
		return nil
	}
	before, err := a.Topology(ctx)
	if err != nil {
		return err
	}
	after := before.Without(ref)
	if object != nil {
		if after, err = a.withObject(before, ref, object); err != nil {
			return err
		}
	}
	return a.RefuseDamage(ref, a.Damage(before, after))
}

// RefuseDamage stops a write to an object, unless all its damage has been accepted.
func (a *App) RefuseDamage(ref model.Ref, damages []model.Damage) error {
	for _, damage := range damages {
		// An undo has no findings to accept, and must stay possible.
		accepted := a.accepts(string(damage.Kind)) || (a.Journal.Undoing && damage.Kind != model.MixedPods)
		if !accepted || !a.acceptable(damage.Kind) {
			return actions.Refuse("%s was not changed (%s): %s", ref, damage.Kind, damage.Message)
		}
	}
	return nil
}
