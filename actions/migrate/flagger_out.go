package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// lastTick outlasts a tick that Flagger had begun before its Canary went.
const lastTick = 2 * time.Second

func (f *flaggerMove) checksOut() []check {
	return []check{
		f.checkProvider, f.checkAtRest, f.checkPromotedConfigs, f.checkDirectRoutes, f.checkQuota(&f.target.Spec.Template.Spec),
		f.checkDelivery(f.ref, "create it again", true), f.checkTargetLabels,
	}
}

// checkPromotedConfigs finds a config whose last change was never promoted: the
// Deployment's pods would come back with it.
func (f *flaggerMove) checkPromotedConfigs(ctx context.Context) (findings, error) {
	var found findings
	phase, _, _ := unstructured.NestedString(f.release.Object, "status", "phase")
	for _, config := range flagger.ConfigsOf(&f.target.Spec.Template.Spec) {
		source, promoted := f.configRef(config, ""), f.configRef(config, flagger.PrimarySuffix)
		if config.Kind == flagger.Secret {
			if phase == "Failed" {
				found = append(found, note("unpromoted-config", "", "the last run failed, and %s is not compared with its promoted copy", source)...)
			}
			continue
		}
		now, err := f.get(ctx, source)
		if err != nil {
			return nil, err
		}
		then, err := f.get(ctx, promoted)
		if err != nil {
			return nil, err
		}
		if now != nil && then != nil && !equality.Semantic.DeepEqual(now.Object["data"], then.Object["data"]) {
			found = append(found, f.loss("unpromoted-config", "Give it the data of "+promoted.Name, nil, "%s differs from what was promoted", source)...)
		}
	}
	return found, nil
}

// checkDirectRoutes finds routes, other than Flagger's own, to Services that will go.
func (f *flaggerMove) checkDirectRoutes(ctx context.Context) (findings, error) {
	own := append(f.routersOf(f.provider), f.canaryIngress())
	var found findings
	for _, kind := range []model.Kind{
		router.KindIngress, router.KindHTTPRoute, router.KindVirtualService,
		router.KindTraefikService, router.KindLegacyTraefikService, kube.KindIngressRoute, kube.KindLegacyIngressRoute,
	} {
		objects, err := f.list(ctx, kind)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if ref := f.at(kind, object.GetName()); !slices.Contains(own, ref) && router.Mentions(&object, f.primaryService, f.canaryService) {
				found = append(found, unsafe("direct-route", "Point it at Service "+f.journal.Service,
					"%s leads to %s or %s, which go with the Canary", ref, f.primaryService, f.canaryService)...)
			}
		}
	}
	return found, nil
}

func (f *flaggerMove) checkTargetLabels(ctx context.Context) (findings, error) {
	primary, err := f.deployment(ctx, f.primary)
	if err != nil || primary == nil {
		return nil, err
	}
	return f.checkNeighbours(relabelling{primary.Spec.Template.Labels, f.target.Spec.Template.Labels}, f.journal.Service, f.primaryService)(ctx)
}

func (f *flaggerMove) canaryIngress() model.Ref {
	return f.at(router.KindIngress, f.canary.Spec.IngressRef.Name+flagger.CanarySuffix)
}

// stagesOut lets go of the Canary first: while it lives, Flagger points the Service
// back at the primary on every tick.
func (f *flaggerMove) stagesOut() []actions.Stage {
	return []actions.Stage{
		{Title: "Delete the Canary, and keep all that it owns", Run: f.orphan},
		{Title: "Bring Deployment " + f.journal.Deployment + " back", Run: f.bringBackTarget},
		{Title: fmt.Sprintf("Wait until its pods are ready (at most %s)", model.Age(f.timeout)), Run: f.whileOnPrimary(f.awaitTarget)},
		{Title: fmt.Sprintf("Switch Service %s to them", f.journal.Service), Run: f.whileOnPrimary(f.switchToTarget)},
		{Title: "Confirm the switch, and point the routes at the Service", Run: f.repointRouters},
		{Title: "Drain the primary's pods for " + model.Age(f.drain), Run: f.drainPrimary},
		{Title: "Delete the primary, and the rest of what the Canary owned", Run: f.clearOrphans},
	}
}

// whileOnPrimary skips a stage if the Service does not select the primary.
func (f *flaggerMove) whileOnPrimary(stage stageFunc) stageFunc {
	return func(ctx context.Context, report actions.ReportFunc) error {
		if switched, err := f.switched(ctx); err != nil || !switched {
			return err
		}
		return stage(ctx, report)
	}
}

func (f *flaggerMove) orphan(ctx context.Context, report actions.ReportFunc) error {
	// A migration that turns back has no Canary yet, and no time to lose.
	if live, err := f.liveCanary(ctx); err != nil || (live == nil && f.journal.Command == journal.Migrate) {
		return err
	}
	// Flagger puts its finalizer back for as long as revertOnDeletion is set.
	err := f.edit(ctx, f.ref, func(canary *unstructured.Unstructured) error {
		if canary.GetDeletionTimestamp() == nil {
			if err := f.checkStillAtRest(ctx); err != nil {
				return err
			}
		}
		unstructured.RemoveNestedField(canary.Object, "spec", "revertOnDeletion")
		if finalizers := canary.GetFinalizers(); len(finalizers) > 0 {
			canary.SetFinalizers(slices.DeleteFunc(finalizers, func(name string) bool { return name == "finalizer.flagger.app" }))
		}
		return nil
	})
	if err != nil {
		return err
	}
	err = actions.RetryConflicts(ctx, func(ctx context.Context) error {
		canary, err := f.get(ctx, f.ref)
		if err != nil || canary == nil || canary.GetDeletionTimestamp() != nil {
			return err
		}
		if err := f.noteOwned(ctx, canary); err != nil {
			return err
		}
		if err := f.checkStillAtRest(ctx); err != nil {
			return err
		}
		// Flagger rewrites a failed Canary's status on every tick, which those reads can outlast.
		if latest, err := f.get(ctx, f.ref); err == nil && latest != nil && runOf(latest) == runOf(canary) {
			canary = latest
		}
		return f.remove(ctx, f.ref, canary, metav1.DeletePropagationOrphan)
	})
	if err != nil {
		return err
	}
	return f.awaitCanaryGone(ctx, report)
}

// runOf changes with a Canary's spec, its finalizers, its phase and the revision that it runs.
func runOf(canary *unstructured.Unstructured) string {
	phase, _, _ := unstructured.NestedString(canary.Object, "status", "phase")
	revision, _, _ := unstructured.NestedString(canary.Object, "status", "lastAppliedSpec")
	return fmt.Sprintln(canary.GetUID(), canary.GetGeneration(), canary.GetFinalizers(), phase, revision)
}

// noteOwned lists what belongs to the Canary, while its ownerReferences still say so.
// The app's Service and its router are not on the list, whoever made them.
func (f *flaggerMove) noteOwned(ctx context.Context, canary metav1.Object) error {
	var candidates []model.Ref
	if scaler := f.canary.Spec.AutoscalerRef; scaler.Name != "" {
		candidates = append(candidates, f.at(model.Kind(scaler.Kind), scaler.Name+flagger.PrimarySuffix))
	}
	candidates = append(candidates, f.canaryIngress(), f.canary.Primary())
	for _, name := range []string{f.primaryService, f.canaryService} {
		candidates = append(candidates, f.at(router.KindDestinationRule, name), f.at(model.KindService, name))
	}
	primary, err := f.deployment(ctx, f.primary)
	if err != nil {
		return err
	}
	if primary != nil {
		for _, config := range flagger.ConfigsOf(&primary.Spec.Template.Spec) {
			if strings.HasSuffix(*config.Name, flagger.PrimarySuffix) {
				candidates = append(candidates, f.configRef(config, ""))
			}
		}
	}
	for _, ref := range candidates {
		object, err := optional(f.cluster.Metadata(ctx, ref))
		if err != nil {
			return err
		}
		owned := object != nil && slices.ContainsFunc(object.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == canary.GetUID() })
		if owned && !slices.Contains(f.journal.Owned, objectOf(ref)) {
			f.journal.Owned = append(f.journal.Owned, objectOf(ref))
		}
	}
	return f.save(ctx)
}

func (f *flaggerMove) awaitCanaryGone(ctx context.Context, report actions.ReportFunc) error {
	gone := guard(func(ctx context.Context) (model.Verdict, error) {
		if live, err := f.liveCanary(ctx); err != nil || live != nil {
			return model.Verdict{Reason: "the Canary is still there"}, err
		}
		return model.Verdict{Outcome: model.Safe, Reason: "the Canary is gone"}, nil
	})
	return gone.holds(ctx, report, lastTick, endpointsTimeout)
}

// bringBackTarget gives an ejected app the promoted template, since the target's own
// may be one that failed. An undone migration never changed the target's template.
func (f *flaggerMove) bringBackTarget(ctx context.Context, _ actions.ReportFunc) error {
	if switched, err := f.switched(ctx); err != nil || !switched {
		return err
	}
	primary, err := f.deployment(ctx, f.primary)
	if err != nil {
		return err
	}
	if scaler := f.canary.Spec.AutoscalerRef; scaler.Kind == kube.KindScaledObject.Short() {
		err := f.edit(ctx, f.at(kube.KindScaledObject, scaler.Name), func(object *unstructured.Unstructured) error {
			unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "autoscaling.keda.sh/paused-replicas")
			return nil
		})
		if err != nil {
			return err
		}
	}
	return f.edit(ctx, f.canary.Target(), func(target *unstructured.Unstructured) error {
		if primary != nil && f.journal.Command == journal.Eject {
			f.journal.Replicas = max(f.journal.Replicas, replicasOf(primary))
			if err := set(target, flagger.Original(&primary.Spec.Template, &f.target.Spec.Template, f.target.Name), "spec", "template"); err != nil {
				return err
			}
		}
		return scaleUp(target, f.journal.Replicas)
	})
}

// scaleUp never makes a workload smaller.
func scaleUp(workload *unstructured.Unstructured, replicas int) error {
	now, _, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas")
	return set(workload, max(int(now), replicas), "spec", "replicas")
}

func (f *flaggerMove) targetCrew(ctx context.Context) (crew, error) {
	if live, err := f.liveCanary(ctx); err != nil {
		return crew{}, err
	} else if live != nil {
		return crew{}, actions.Refuse("%s is back, and Flagger would undo the switch; stop whatever creates it", f.ref)
	}
	return f.deploymentCrew(ctx, f.journal.Deployment)
}

func (f *flaggerMove) awaitTarget(ctx context.Context, report actions.ReportFunc) error {
	return f.behind(f.targetCrew, false).await(ctx, report, f.timeout, "the Deployment's pods did not get ready")
}

// targetSelector is what the Service had before a migration, or else the Deployment's own.
func (f *flaggerMove) targetSelector() model.Labels {
	if f.journal.Command == journal.Migrate && f.journal.Selector != nil {
		return f.journal.Selector
	}
	return f.target.Spec.Selector.MatchLabels
}

func (f *flaggerMove) switchToTarget(ctx context.Context, _ actions.ReportFunc) error {
	return f.edit(ctx, f.canary.Service(""), func(entry *unstructured.Unstructured) error {
		if err := f.behind(f.targetCrew, false).enforce(ctx, "traffic was not switched"); err != nil {
			return err
		}
		return set(entry, f.targetSelector(), "spec", "selector")
	})
}

// everSwitched is false for a migration that is undone before it moved any traffic.
func (f *flaggerMove) everSwitched() bool {
	return f.journal.Command == journal.Eject || f.journal.Selector != nil
}

// onTarget is the guard that the app's Service leads to the Deployment's pods alone.
func (f *flaggerMove) onTarget() guard {
	return f.behind(switched(func(ctx context.Context) (crew, error) {
		if err := f.selects(ctx, f.journal.Service, f.targetSelector()); err != nil {
			return crew{}, err
		}
		return f.targetCrew(ctx)
	}), true, f.journal.Service)
}

func (f *flaggerMove) repointRouters(ctx context.Context, report actions.ReportFunc) error {
	if !f.everSwitched() {
		return nil
	}
	if err := f.onTarget().await(ctx, report, endpointsTimeout, "the endpoints did not follow"); err != nil {
		return err
	}
	if f.journal.Undoing {
		return f.restore(ctx, func(model.Kind) bool { return true })
	}
	if err := f.keepTrafficPolicy(ctx); err != nil {
		return err
	}
	for _, ref := range f.routersOf(f.provider) {
		err := f.edit(ctx, ref, func(object *unstructured.Unstructured) error {
			router.Collapse(object, f.primaryService, f.canaryService, f.journal.Service)
			return f.onTarget().enforce(ctx, ref.String()+" was not changed")
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// keepTrafficPolicy gives the app's own host the Istio policy that Flagger kept for the primary's.
func (f *flaggerMove) keepTrafficPolicy(ctx context.Context) error {
	rule, err := f.get(ctx, f.at(router.KindDestinationRule, f.primaryService))
	if err != nil || rule == nil {
		return err
	}
	policy, has, _ := unstructured.NestedMap(rule.Object, "spec", "trafficPolicy")
	existing, err := f.get(ctx, f.at(router.KindDestinationRule, f.journal.Service))
	if err != nil || !has || existing != nil {
		return err
	}
	kept := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"host": f.journal.Service, "trafficPolicy": policy}}}
	kept.SetName(f.journal.Service)
	return f.create(ctx, router.KindDestinationRule, kept)
}

func (f *flaggerMove) drainPrimary(ctx context.Context, report actions.ReportFunc) error {
	if !f.everSwitched() {
		return nil
	}
	return f.onTarget().holds(ctx, report, f.drain, f.timeout)
}

func (f *flaggerMove) clearOrphans(ctx context.Context, _ actions.ReportFunc) error {
	if f.everSwitched() {
		if err := f.onTarget().enforce(ctx, "the primary was kept"); err != nil {
			return err
		}
	}
	for _, ref := range f.routersOf(f.provider) {
		object, err := f.get(ctx, ref)
		if err != nil {
			return err
		}
		if object != nil && router.Mentions(object, f.primaryService, f.canaryService) {
			return actions.Refuse("%s leads to the primary again, so it was kept", ref)
		}
	}
	err := f.edit(ctx, f.canary.Service(""), func(entry *unstructured.Unstructured) error {
		for _, key := range f.journal.Marks {
			unstructured.RemoveNestedField(entry.Object, "metadata", "annotations", key)
		}
		return nil
	})
	if err != nil {
		return err
	}
	orphans := f.journal.Owned
	if f.journal.Undoing {
		orphans = slices.Concat(orphans, f.journal.Made)
	}
	return f.removeAll(ctx, orphans)
}
