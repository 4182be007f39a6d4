package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// flaggerID is the annotation by which Flagger has the primary's pods replaced.
const flaggerID = "flagger-id"

// stagesIn does the dangerous half of Flagger's take-over first, in the safe order.
// What Flagger then does in one tick, with no waits, changes nothing that serves.
func (f *flaggerMove) stagesIn() []actions.Stage {
	handOver := "Create the Canary; Flagger scales the old pods down"
	if f.gitOps {
		handOver = "Wait for Git to deliver the Canary"
	}
	const unswitched = "Traffic was not switched."
	return []actions.Stage{
		{Title: "Bring up Deployment " + f.primary, Run: f.beforeHandOver(f.bringUpPrimary)},
		{Title: fmt.Sprintf("Wait until its pods are ready (at most %s)", model.Age(f.timeout)), Run: f.beforeHandOver(f.awaitPrimary), StateIfStopped: unswitched},
		{Title: fmt.Sprintf("Switch Service %s to them", f.journal.Service), Run: f.beforeHandOver(f.switchToPrimary)},
		{Title: "Confirm the switch from EndpointSlices", Run: f.beforeHandOver(func(ctx context.Context, report actions.ReportFunc) error {
			return f.onPrimary().await(ctx, report, endpointsTimeout, "the endpoints did not follow")
		})},
		{Title: "Drain the old pods for " + model.Age(f.drain), Run: f.beforeHandOver(func(ctx context.Context, report actions.ReportFunc) error {
			return f.onPrimary().holds(ctx, report, f.drain, f.timeout)
		})},
		{Title: handOver, Run: f.beforeHandOver(f.handOver)},
		{Title: "See Flagger take over, and give it what it would have built", Run: f.verify},
	}
}

// beforeHandOver skips a stage once the Canary exists.
func (f *flaggerMove) beforeHandOver(stage stageFunc) stageFunc {
	return func(ctx context.Context, report actions.ReportFunc) error {
		live, err := f.liveCanary(ctx)
		if err == nil && live != nil && live.Deleting {
			live, err = nil, f.awaitCanaryGone(ctx, report)
		}
		if err != nil || live != nil {
			return err
		}
		return stage(ctx, report)
	}
}

func (f *flaggerMove) bringUpPrimary(ctx context.Context, _ actions.ReportFunc) error {
	adoption, err := f.adopt(ctx)
	if err != nil {
		return err
	}
	if err := f.recheck(ctx, f.checkNames); err != nil {
		return err
	}
	existing, err := f.deployment(ctx, f.primary)
	if err != nil {
		return err
	}
	serves, err := f.switched(ctx)
	if err != nil {
		return err
	}
	// A primary that serves, or that Flagger built, is left exactly as it is.
	if existing == nil || (!serves && !f.journal.Undoing) {
		if err := f.writePrimary(ctx, adoption, existing == nil); err != nil {
			return err
		}
	}
	// Flagger would create this Service and route to it in one tick, before it has endpoints.
	service := adoption.PrimaryService()
	if found, err := f.service(ctx, service.Name); err != nil || found != nil {
		return err
	}
	return f.create(ctx, model.KindService, service)
}

func (f *flaggerMove) writePrimary(ctx context.Context, adoption *flagger.Adoption, fresh bool) error {
	stamp, err := f.stamp(ctx, adoption)
	if err != nil {
		return err
	}
	copied, err := f.copyConfigs(ctx, adoption)
	if err != nil {
		return err
	}
	f.journal.Replicas = max(f.journal.Replicas, replicasOf(adoption.Target))
	primary := adoption.Primary(int32(f.journal.Replicas), copied)
	primary.Spec.Template.Annotations[flaggerID] = stamp
	if fresh {
		return f.create(ctx, model.KindDeployment, primary)
	}
	return f.edit(ctx, f.canary.Primary(), func(object *unstructured.Unstructured) error { return set(object, primary.Spec, "spec") })
}

// primaryCrew also stops the run if the template has changed.
func (f *flaggerMove) primaryCrew(ctx context.Context) (crew, error) {
	adoption, err := f.adopt(ctx)
	if err != nil {
		return crew{}, err
	}
	// The primary gets its autoscaler only with the Canary, so it follows the target up.
	if size := replicasOf(adoption.Target); size > f.journal.Replicas {
		err := f.edit(ctx, f.canary.Primary(), func(object *unstructured.Unstructured) error { return set(object, size, "spec", "replicas") })
		if err != nil {
			return crew{}, err
		}
		f.journal.Replicas = size
	}
	return f.deploymentCrew(ctx, f.primary)
}

func (f *flaggerMove) awaitPrimary(ctx context.Context, report actions.ReportFunc) error {
	return f.behind(f.primaryCrew, true, f.primaryService).await(ctx, report, f.timeout, "the new pods did not get ready")
}

func (f *flaggerMove) switchToPrimary(ctx context.Context, _ actions.ReportFunc) error {
	adoption, err := f.adopt(ctx)
	if err != nil {
		return err
	}
	return f.edit(ctx, f.canary.Service(""), func(entry *unstructured.Unstructured) error {
		before, _, _ := unstructured.NestedStringMap(entry.Object, "spec", "selector")
		if adoption.Selector().Selects(before) {
			return nil
		}
		if err := f.recheck(ctx, f.checkEntry); err != nil {
			return err
		}
		if f.journal.Selector == nil {
			f.journal.Selector = before
		}
		f.mark(entry)
		if err := f.save(ctx); err != nil {
			return err
		}
		if err := f.behind(f.primaryCrew, true, f.primaryService).enforce(ctx, "traffic was not switched"); err != nil {
			return err
		}
		return set(entry, adoption.Selector(), "spec", "selector")
	})
}

// mark annotates the Service as Flagger would on switching it. Flagger itself never
// will, as it finds nothing to change.
func (f *flaggerMove) mark(entry *unstructured.Unstructured) {
	annotations := flagger.ServiceMarks()
	for key := range annotations {
		if _, has := entry.GetAnnotations()[key]; !has && !slices.Contains(f.journal.Marks, key) {
			f.journal.Marks = append(f.journal.Marks, key)
		}
	}
	maps.Copy(annotations, entry.GetAnnotations())
	entry.SetAnnotations(annotations)
}

// onPrimary is the guard that the app's Service leads to the primary's pods alone.
func (f *flaggerMove) onPrimary() guard {
	return f.behind(switched(func(ctx context.Context) (crew, error) {
		adoption, err := f.adopt(ctx)
		if err != nil {
			return crew{}, err
		}
		if err := f.selects(ctx, f.journal.Service, adoption.Selector()); err != nil {
			return crew{}, err
		}
		return f.primaryCrew(ctx)
	}), true, f.journal.Service, f.primaryService)
}

func (f *flaggerMove) handOver(ctx context.Context, report actions.ReportFunc) error {
	if err := f.recheck(ctx, f.checkEntry, f.checkRouters, f.checkReferences, f.checkConfigsUnchanged); err != nil {
		return err
	}
	for _, ref := range f.routersOf(f.provider) {
		object, err := f.get(ctx, ref)
		if err == nil {
			err = f.remember(ref, object)
		}
		if err != nil {
			return err
		}
	}
	if err := f.save(ctx); err != nil {
		return err
	}
	if err := f.onPrimary().enforce(ctx, "the Canary was not created"); err != nil {
		return err
	}
	if f.gitOps {
		return f.awaitCommit(ctx, report)
	}
	return f.submit(ctx, model.KindCanary, f.release)
}

// checkConfigsUnchanged matters because Flagger takes the configs that it first sees
// for promoted, and would never bring older copies up to date.
func (f *flaggerMove) checkConfigsUnchanged(ctx context.Context) (findings, error) {
	adoption, err := f.adopt(ctx)
	if err != nil {
		return nil, err
	}
	stamp, err := f.stamp(ctx, adoption)
	if err != nil {
		return nil, err
	}
	primary, err := f.deployment(ctx, f.primary)
	if err != nil || primary == nil || primary.Spec.Template.Annotations[flaggerID] == stamp {
		return nil, err
	}
	return unsafe("changed", "", "a ConfigMap or Secret of the app changed during the migration; undo it, and start again"), nil
}

func (f *flaggerMove) awaitCommit(ctx context.Context, report actions.ReportFunc) error {
	commit := fmt.Sprintf("commit now: add Canary %s as in %s, and remove spec.replicas from Deployment %s", f.ref.Name, f.file.File, f.journal.Deployment)
	delivered := guard(func(ctx context.Context) (model.Verdict, error) {
		if live, err := f.liveCanary(ctx); err != nil || live != nil {
			return model.Verdict{Outcome: model.Safe}, err
		}
		return pending(ctx, f.onPrimary(), commit)
	})
	return delivered.await(ctx, report, gitTimeout, "Git did not deliver the Canary")
}

func (f *flaggerMove) verify(ctx context.Context, report actions.ReportFunc) error {
	release, err := f.verifyRelease(ctx, report, endpointsTimeout+f.canary.Interval())
	if err != nil {
		return err
	}
	if f.journal.Undoing {
		return f.finishUndoneEject(ctx, release)
	}
	return f.giveTo(ctx, release, f.journal.Made)
}

// giveTo makes the Canary the owner of what Flagger would have built for it.
func (f *flaggerMove) giveTo(ctx context.Context, release *model.Release, objects []journal.Object) error {
	owner := *metav1.NewControllerRef(
		&metav1.ObjectMeta{Name: release.Name, UID: types.UID(release.UID)}, flagger.GroupVersion().WithKind(release.Kind.Short()))
	for _, object := range objects {
		ref := f.at(object.Kind, object.Name)
		err := actions.RetryConflicts(ctx, func(ctx context.Context) error {
			found, err := optional(f.cluster.Metadata(ctx, ref))
			if err != nil || found == nil || metav1.GetControllerOf(found) != nil {
				return err
			}
			return f.cluster.SetOwners(ctx, ref, found, append(slices.Clone(found.OwnerReferences), owner))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// finishUndoneEject puts back what an eject had changed before it let go of the Canary.
func (f *flaggerMove) finishUndoneEject(ctx context.Context, release *model.Release) error {
	if err := f.giveTo(ctx, release, f.journal.Owned); err != nil {
		return err
	}
	if f.canary.Spec.RevertOnDeletion {
		err := f.edit(ctx, f.ref, func(canary *unstructured.Unstructured) error { return set(canary, true, "spec", "revertOnDeletion") })
		if err != nil {
			return err
		}
	}
	return f.removeAll(ctx, f.journal.Made)
}
