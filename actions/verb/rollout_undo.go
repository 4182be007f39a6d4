package verb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

func (p planner) undoRollout(ctx context.Context) (actions.Script, error) {
	r := p.Shown
	rollout, err := find[*argo.Rollout](ctx, p, r.Ref)
	if err != nil {
		return actions.Script{}, err
	}
	owner := r.Ref
	if ref := rollout.Spec.WorkloadRef; ref.Name != "" {
		owner = r.Sibling(model.Kind(ref.Kind), ref.Name)
	}
	if owner != r.Ref && owner.Kind != model.KindDeployment {
		p.Add(*actions.Refusal("unsupported-target", "Change it by hand", "the template is in %s, which signalbox does not edit", owner))
		return actions.Script{}, nil
	}
	set, err := p.pickReplicaSet(ctx)
	if set == nil {
		return actions.Script{}, err
	}
	if set.Ref == newestOf(r) && !unseenTemplate(r) {
		return actions.Script{Outcome: "That revision is the current one."}, nil
	}
	template, err := p.restore(ctx, rollout, owner, set.Ref)
	if err != nil {
		return actions.Script{}, err
	}

	track := rollout.FastTrack(set, r.ReplicaSets)
	script := p.undoScript(owner, template, set, func(ctx context.Context, r *model.Release) error {
		rollout, err := find[*argo.Rollout](ctx, p, r.Ref)
		if now := inHistory(r, set.Ref); err == nil && (now == nil || rollout.FastTrack(now, r.ReplicaSets) != track) {
			return actions.Refuse("the controller would no longer release %s as the plan says; nothing was written", set.Ref)
		}
		return err
	})
	switch set.Ref {
	case r.Stable.Workload:
		p.backToStable(&script, set.Ref)
	case newestOf(r):
		script.Effect = "the template is that of the newest ReplicaSet again, whose run goes on from where it stands"
	default:
		p.releaseReplicaSet(&script, set.Ref, track)
	}
	return script, nil
}

func inHistory(r *model.Release, set model.Ref) *model.Workload {
	if at := slices.IndexFunc(r.ReplicaSets, func(w *model.Workload) bool { return w.Ref == set }); at >= 0 {
		return r.ReplicaSets[at]
	}
	return nil
}

func newestOf(r *model.Release) model.Ref { return cmp.Or(r.Canary.Workload, r.Stable.Workload) }

// pickReplicaSet passes over the revisions that are known to have been aborted. If it
// finds none to go back to, it says why in the plan, and returns nil.
func (p planner) pickReplicaSet(ctx context.Context) (*model.Workload, error) {
	stable := inHistory(p.Shown, p.Shown.Stable.Workload)
	for _, set := range p.candidates(stable) {
		if set == stable || set.Ref == newestOf(p.Shown) {
			return set, nil
		}
		why, err := p.whyAborted(ctx, set)
		name := fmt.Sprintf("history %d (%s)", set.Revision, strings.Join(set.Template.Images, ", "))
		switch {
		case err != nil:
			return nil, err
		case why == "" && p.toRevision == 0:
			p.Note("previous", "nothing says that %s was aborted, but the history does not say that it was promoted either; check its image", name)
			return set, nil
		case why == "":
			return set, nil
		case p.toRevision == 0:
			p.Note("aborted-revision", "%s is passed over: %s", name, why)
		default:
			verdict := model.Verdict{Outcome: model.Unsafe, Reason: name + " did not pass its run: " + why}
			p.Add(p.Override.Findings("aborted-revision", verdict, "Pick another with --to-revision, or override with --force --reason TEXT")...)
			return set, nil
		}
	}
	p.refuseNotKept()
	return nil, nil
}

func (p planner) whyAborted(ctx context.Context, set *model.Workload) (string, error) {
	stored, err := p.replicaSet(ctx, set.Ref)
	if err != nil {
		return "", err
	}
	query := set.QueryInNamespace(argo.KindAnalysisRun, model.OwnedBy(p.Shown.Ref))
	query.Selector = model.Labels{argo.PinLabel: set.Labels[argo.PinLabel]}.String()
	analyses, err := kube.FindAll[*model.Analysis](ctx, p.Cluster, query)
	if err != nil && !apierrors.IsForbidden(err) {
		return "", err
	}
	analyses = slices.DeleteFunc(analyses, func(run *model.Analysis) bool { return run.Owner != p.Shown.Ref })
	return argo.WhyAborted(set, argo.ReadAbort(stored.Annotations), p.Shown.Events, analyses), nil
}

// restore works out the template that owner had when set was made.
func (p planner) restore(ctx context.Context, rollout *argo.Rollout, owner, set model.Ref) (*corev1.PodTemplateSpec, error) {
	earlier, err := p.replicaSet(ctx, set)
	if err != nil {
		return nil, err
	}
	object, err := p.Cluster.Get(ctx, owner)
	if err != nil {
		return nil, err
	}
	current, err := decode.PodTemplate(object)
	if err != nil {
		return nil, fmt.Errorf("read the template of %s: %w", owner, err)
	}
	var newest *appsv1.ReplicaSet
	// Until the controller has made a ReplicaSet of the current template, the newest is another's.
	if ref := newestOf(p.Shown); rollout.Observed() && p.Shown.Control.Inactive == "" && !ref.IsZero() {
		if newest, err = p.replicaSet(ctx, ref); err != nil {
			return nil, err
		}
	}
	return rollout.Restore(earlier, newest, current)
}

func (p planner) backToStable(script *actions.Script, stable model.Ref) {
	p.Guard = model.GuardStableCapacity
	script.Effect = fmt.Sprintf("canary goes %s%% → 0%%: the template is the stable one again, so no release follows", p.Shown.Share)
	if p.Shown.Suspended {
		// Unpausing before the controller has the template would let the canary's run go on.
		script.Stages = append(script.Stages, p.untilControllerReaches("Wait for the controller to read the change", atRest))
		p.unpause(script, func(r *model.Release) error {
			if !atRest(r) {
				return actions.Refuse("another revision has been pushed meanwhile")
			}
			return nil
		})
	}
	p.awaitStable(script, stable)
}

func (p planner) releaseReplicaSet(script *actions.Script, set model.Ref, track argo.FastTrack) {
	switch track {
	case argo.WithinWindow:
		script.Effect = "it is within the rollbackWindow, so it goes straight to 100% once its pods are ready: every step and analysis is skipped, and it cannot be aborted"
	case argo.WithinWindowStuck:
		script.Effect = "it is within the rollbackWindow, so the controller starts its pods and then neither pauses nor switches: " +
			"it cannot be approved or aborted, and `signalbox promote --full` switches to it"
	case argo.WithinDelay:
		script.Effect = "its pods still run, within scaleDownDelaySeconds, so it goes straight to 100%: every pause and analysis is skipped"
	case argo.NoFastTrack:
	}
	if p.Shown.Suspended {
		script.Effect = "none until the Rollout is resumed; then " + script.Effect
	} else if track == argo.WithinWindow || track == argo.WithinDelay {
		p.awaitStable(script, set)
		return
	}
	script.Stages = append(script.Stages, p.untilControllerReaches("Wait for the controller to read the change", func(r *model.Release) bool {
		return newestOf(r) != newestOf(p.Shown) && newestOf(r) != p.Shown.Stable.Workload
	}))
}

// awaitStable adds the stage that sees set get all the traffic, with no run in between.
func (p planner) awaitStable(script *actions.Script, set model.Ref) {
	script.MustServe = true
	script.Stages = append(script.Stages, p.WaitForController("Wait until it has all the traffic", scalingTimeout, func(_ context.Context, r *model.Release) (bool, error) {
		if canary := r.Canary.Workload; !canary.IsZero() && canary != set && canary != p.Shown.Canary.Workload {
			return false, actions.Failed("the controller is releasing %s instead, through its steps", canary)
		}
		return r.Stable.Workload == set && onlyStableServes(r), nil
	}))
}
