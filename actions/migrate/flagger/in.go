package flagger

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/flagger/projection"
	"github.com/signalbox-console/signalbox/model"
)

// flaggerID is the annotation by which Flagger has the primary's pods replaced.
const flaggerID = "flagger-id"

// StagesIn creates the primary and switches the Service to it before the Canary exists.
// Flagger would do both in one reconcile, without waiting for the proxies.
func (m *Migration) StagesIn() []actions.Stage {
	handOver := "Create the Canary; Flagger scales the old pods down"
	if m.GitOps {
		handOver = "Wait for Git to deliver the Canary"
	}
	const unswitched = "Traffic was not switched."
	return []actions.Stage{
		{Title: "Bring up Deployment " + m.primary, Run: m.beforeHandOver(m.bringUpPrimary)},
		{Title: fmt.Sprintf("Wait until its pods are ready (at most %s)", model.Duration(m.Timeout)), Run: m.beforeHandOver(m.awaitPrimary), StateIfStopped: unswitched},
		{Title: fmt.Sprintf("Switch Service %s to them", m.Journal.Service), Run: m.beforeHandOver(m.switchToPrimary)},
		{Title: "Confirm the switch from EndpointSlices", Run: m.beforeHandOver(func(ctx context.Context, report actions.Reporter) error {
			return m.servedByPrimary().Await(ctx, report, app.EndpointsTimeout, "the endpoints did not follow")
		})},
		{Title: "Drain the old pods for " + model.Duration(m.Drain), Run: m.beforeHandOver(func(ctx context.Context, report actions.Reporter) error {
			return m.servedByPrimary().AwaitSteady(ctx, report, m.Drain, m.Timeout)
		})},
		{Title: handOver, Run: m.beforeHandOver(m.handOver)},
		{Title: "Wait for Flagger to take over, and make the Canary the owner of the copies", Run: m.verify},
	}
}

// beforeHandOver skips a stage once the Canary exists.
func (m *Migration) beforeHandOver(stage app.StageFunc) app.StageFunc {
	return func(ctx context.Context, report actions.Reporter) error {
		live, err := m.liveCanary(ctx)
		if err == nil && live != nil && live.Deleting {
			live, err = nil, m.awaitCanaryGone(ctx, report)
		}
		if err != nil || live != nil {
			return err
		}
		return stage(ctx, report)
	}
}

func (m *Migration) bringUpPrimary(ctx context.Context, _ actions.Reporter) error {
	adoption, err := m.predictAdoption(ctx)
	if err != nil {
		return err
	}
	if err := m.Recheck(ctx, m.checkNames, m.checkTakeOver); err != nil {
		return err
	}
	existing, err := m.Deployment(ctx, m.primary)
	if err != nil {
		return err
	}
	serves, err := m.switched(ctx)
	if err != nil {
		return err
	}
	// A primary that serves, or that Flagger built, is left exactly as it is.
	if existing == nil || (!serves && !m.Journal.Undoing) {
		if err := m.writePrimary(ctx, adoption, existing == nil); err != nil {
			return err
		}
	}
	// Flagger would create this Service and route to it in one tick, before it has endpoints.
	service := adoption.PrimaryService()
	if found, err := m.Service(ctx, service.Name); err != nil || found != nil {
		return err
	}
	return m.Create(ctx, model.KindService, service)
}

func (m *Migration) writePrimary(ctx context.Context, adoption *projection.Adoption, fresh bool) error {
	configDigest, err := m.configDigest(ctx, adoption)
	if err != nil {
		return err
	}
	copied, err := m.copyConfigs(ctx, adoption)
	if err != nil {
		return err
	}
	m.Journal.Replicas = max(m.Journal.Replicas, app.ReplicasOf(adoption.Target))
	primary := adoption.Primary(int32(m.Journal.Replicas), copied)
	primary.Spec.Template.Annotations[flaggerID] = configDigest
	if fresh {
		return m.Create(ctx, model.KindDeployment, primary)
	}
	return m.Edit(ctx, m.canary.Primary(), func(object *unstructured.Unstructured) error { return app.Set(object, primary.Spec, "spec") })
}

// primaryPods follows the target's size, and stops the run if its template has changed.
func (m *Migration) primaryPods(ctx context.Context) (app.PodSet, error) {
	if _, err := m.predictAdoption(ctx); err != nil {
		return app.PodSet{}, err
	}
	if err := m.MatchReplicas(ctx, m.canary.Target(), m.canary.Primary()); err != nil {
		return app.PodSet{}, err
	}
	return m.DeploymentPods(ctx, m.primary)
}

func (m *Migration) awaitPrimary(ctx context.Context, report actions.Reporter) error {
	return m.ReadyBehind(m.primaryPods, true, m.primaryService).Await(ctx, report, m.Timeout, "the new pods did not get ready")
}

func (m *Migration) switchToPrimary(ctx context.Context, _ actions.Reporter) error {
	adoption, err := m.predictAdoption(ctx)
	if err != nil {
		return err
	}
	return m.Edit(ctx, m.canary.Service(""), func(entry *unstructured.Unstructured) error {
		before, _, _ := unstructured.NestedStringMap(entry.Object, "spec", "selector")
		if adoption.Selector().Selects(before) {
			return nil
		}
		if err := m.Recheck(ctx, m.checkEntry, m.CheckRolledOut(m.target.Name), m.checkTakeOver); err != nil {
			return err
		}
		if m.Journal.Selector == nil {
			m.Journal.Selector = before
		}
		m.annotateAsFlagger(entry)
		if err := m.Save(ctx); err != nil {
			return err
		}
		if err := m.ReadyBehind(m.primaryPods, true, m.primaryService).Enforce(ctx, "traffic was not switched"); err != nil {
			return err
		}
		return app.Set(entry, adoption.Selector(), "spec", "selector")
	})
}

// annotateAsFlagger annotates the Service as Flagger would on switching it. Flagger itself never
// will, as it finds nothing to change.
func (m *Migration) annotateAsFlagger(entry *unstructured.Unstructured) {
	annotations := projection.ServiceAnnotations()
	for key := range annotations {
		if _, has := entry.GetAnnotations()[key]; !has && !slices.Contains(m.Journal.AddedAnnotations, key) {
			m.Journal.AddedAnnotations = append(m.Journal.AddedAnnotations, key)
		}
	}
	maps.Copy(annotations, entry.GetAnnotations())
	entry.SetAnnotations(annotations)
}

// servedByPrimary is the guard that the app's Service leads to the primary's pods alone.
func (m *Migration) servedByPrimary() app.Guard {
	return m.ReadyBehind(m.RequireServing(func(ctx context.Context) (app.PodSet, error) {
		adoption, err := m.predictAdoption(ctx)
		if err != nil {
			return app.PodSet{}, err
		}
		if err := m.CheckSelector(ctx, m.Journal.Service, adoption.Selector()); err != nil {
			return app.PodSet{}, err
		}
		return m.primaryPods(ctx)
	}), true, m.Journal.Service, m.primaryService)
}

func (m *Migration) handOver(ctx context.Context, report actions.Reporter) error {
	if err := m.Recheck(ctx, m.checkEntry, m.checkRouters, m.checkReferences, m.checkConfigsUnchanged, m.checkTakeOver); err != nil {
		return err
	}
	for _, ref := range m.routersOf(m.provider) {
		object, err := m.Get(ctx, ref)
		if err == nil {
			err = m.Remember(ref, object)
		}
		if err != nil {
			return err
		}
	}
	if err := m.Save(ctx); err != nil {
		return err
	}
	if err := m.servedByPrimary().Enforce(ctx, "the Canary was not created"); err != nil {
		return err
	}
	if m.GitOps {
		return m.awaitCommit(ctx, report)
	}
	canary := m.Release.DeepCopy()
	keep, err := m.keepRouter(ctx)
	for _, change := range keep {
		err = cmp.Or(err, app.Set(canary, change.Value, change.Path...))
	}
	if err != nil {
		return err
	}
	return m.CreateUnchecked(ctx, model.KindCanary, canary)
}

func (m *Migration) awaitCommit(ctx context.Context, report actions.Reporter) error {
	commit := fmt.Sprintf("add Canary %s as in %s, and remove spec.replicas from Deployment %s", m.Ref.Name, m.File.File, m.Journal.Deployment)
	return m.git.AwaitCommit(ctx, report, m.servedByPrimary(), commit, func(ctx context.Context) (bool, error) {
		live, err := m.liveCanary(ctx)
		return live != nil, err
	})
}
