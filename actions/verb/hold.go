package verb

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/gate"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// holdDrain is how long the canary's pods outlive its traffic. It also outlasts a
// tick that Flagger had begun before it was suspended.
const holdDrain = 5 * time.Second

// holdCanary does Flagger's rollback for it: suspend it, return the traffic, mark
// the run as failed so that resuming does not carry it on, and scale the canary down.
func (o order) holdCanary(ctx context.Context) (actions.Script, error) {
	script := o.abortScript()
	o.checkSuspendable()
	// No override sends traffic to a side with no ready pod, or by a router that is unread.
	o.Precondition = func(r *model.Release) *actions.Finding {
		switch {
		case !r.Share.IsKnown():
			return &actions.Finding{Severity: actions.Unknown, Name: "unknown-router", Message: "the router cannot be read: " + r.Summary}
		case r.CanaryRouted() && !r.Stable.Ready.IsPositive():
			return actions.Refusal("not-ready", "", "the stable side has %s pods ready to take the traffic", r.Stable.Ready)
		case r.CanaryRouted() && !router.CanWithdraw(r.Provider):
			return actions.Refusal("unsupported-router", "", "signalbox can return traffic on Istio, Gateway API, Traefik and nginx, not on %s", r.Provider)
		default:
			return canAbort(r)
		}
	}
	o.Applies()

	script.Outcome += " Flagger is held: `signalbox resume` releases it, and does not restart this revision."
	script.Permissions = []kube.Permission{
		o.May("patch", ""), o.May("patch", "status"),
		{Verb: "patch", Kind: o.Shown.Canary.Workload.Kind, Namespace: o.Shown.Namespace},
	}
	for _, ref := range routersToCanary(o.Shown) {
		script.Permissions = append(script.Permissions, kube.Permission{Verb: "update", Kind: ref.Kind, Namespace: ref.Namespace})
	}
	const again = "Flagger is held. Run the same abort again to go on."
	script.Stages = []actions.Stage{
		o.Write("Hold Flagger, by suspending the Canary", "Aborted", "held Flagger and aborted", func(ctx context.Context, r *model.Release) error {
			return o.suspend(ctx, r, o.abortMark(ctx, r), o.holdMark(ctx, r))
		}),
		{Title: "Return the traffic to the stable pods, and mark the run as failed", Run: o.withdraw, StateIfStopped: again},
		{Title: "Scale the canary down", Run: o.scaleCanaryDown, StateIfStopped: again},
	}
	return script, o.warnOfGitOps(ctx, o.Shown.Ref, "spec.suspend")
}

// holdMark names the revision that a hold is for.
func (o order) holdMark(ctx context.Context, r *model.Release) kube.Field {
	return kube.Annotate(flagger.HoldAnnotation, gate.Sign(ctx, o.Operation, r, model.GateRollback))
}

// checkSuspendable adds to the plan if this Flagger cannot be suspended.
func (o order) checkSuspendable() {
	var tag string
	if o.Shown.Controller != nil {
		tag = o.Shown.Controller.Build
	}
	if build, err := version.ParseGeneric(tag); err != nil {
		o.Note("unknown-version", "Flagger's version cannot be read; before 1.32 it cannot be suspended")
	} else if build.LessThan(version.MajorMinor(1, 32)) {
		o.Add(*cannotHold(tag))
	}
}

func cannotHold(build string) *actions.Finding {
	return actions.Refusal("cannot-hold", "Upgrade Flagger, or put the last good template back",
		"Flagger %s cannot be held: spec.suspend came with 1.32", build)
}

// suspend also catches an older CRD, which drops the field without a word.
func (o order) suspend(ctx context.Context, r *model.Release, marks ...kube.Field) error {
	field := kube.Set(true, "spec", "suspend")
	tried, err := o.Cluster.Try(ctx, &r.Meta, field)
	if err != nil {
		return err
	}
	if kept, _, _ := unstructured.NestedBool(tried.Object, "spec", "suspend"); !kept {
		return actions.Refuse("%s; nothing was written", cannotHold("before 1.32").Message)
	}
	return o.change(append(marks, field)...)(ctx, r)
}

func routersToCanary(r *model.Release) []model.Ref {
	var refs []model.Ref
	for _, route := range r.Routes {
		if route.ReachesCanary() && !slices.Contains(refs, route.Object) {
			refs = append(refs, route.Object)
		}
	}
	return refs
}

// withdraw is done once router and status have both stayed as it set them.
func (o order) withdraw(ctx context.Context, report actions.ReportFunc) error {
	settled := time.Now()
	return o.Confirm("", o.patience(), func(ctx context.Context, r *model.Release) (bool, error) {
		done, err := returned(r)
		switch {
		case err != nil:
			return false, err
		case done:
			return time.Since(settled) >= holdDrain, nil
		}
		settled = time.Now()
		if !r.Suspended {
			return false, actions.Refuse("someone has resumed Flagger meanwhile")
		}
		if objection := o.Precondition(r); objection != nil {
			return false, actions.Refuse("%s", objection.Message)
		}
		return false, actions.IgnoreConflict(o.rollBack(ctx, r))
	}).Run(ctx, report)
}

func (o order) rollBack(ctx context.Context, r *model.Release) error {
	canary, err := kube.Find[*flagger.Canary](ctx, o.Cluster, r.Ref)
	if err != nil || canary == nil {
		return err
	}
	for _, ref := range routersToCanary(r) {
		object, err := o.Cluster.Get(ctx, ref)
		if err != nil {
			return err
		}
		router.Withdraw(object, canary.Service(flagger.PrimarySuffix).Name, canary.Service(flagger.CanarySuffix).Name)
		if err := o.Cluster.Update(ctx, ref, object); err != nil {
			return err
		}
	}
	if r.Stage == model.StageFailed {
		return nil
	}
	return o.markFailed(ctx, r)
}

func (o order) markFailed(ctx context.Context, r *model.Release) error {
	return o.Cluster.ChangeStatus(ctx, &r.Meta, kube.Set(flagger.FailedStatus(metav1.Now()), "status"))
}

func (o order) scaleCanaryDown(ctx context.Context, report actions.ReportFunc) error {
	target := o.Shown.Canary.Workload
	if target.Kind != model.KindDeployment || o.Shown.Unscaled {
		report(fmt.Sprintf("%s is left as it is", target))
		return nil
	}
	return actions.RetryConflicts(ctx, func(ctx context.Context) error {
		workload, err := kube.Find[*model.Workload](ctx, o.Cluster, target)
		if err != nil || workload == nil {
			return err
		}
		r, err := actions.Reread(ctx, o.Cluster, o.Shown.Ref)
		if err != nil {
			return err
		}
		if done, _ := returned(r); !done {
			return actions.Refuse("the router sends the canary %s%% again", r.Share)
		}
		_, err = o.Cluster.Change(ctx, &workload.Meta, kube.Set(0, "spec", "replicas"))
		return err
	})
}
