package verb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/gate"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// scalingPatience is for a controller that must bring pods up before it moves traffic.
const scalingPatience = 10 * time.Minute

func canAbort(r *model.Release) *actions.Finding {
	switch {
	case r.Stage == model.StagePromoting && r.Kind == model.KindCanary:
		return actions.Refusal("too-late", "Let it finish, and then undo it", "%s is being promoted: its primary has the new revision already", r.Path())
	case r.Stage.InFlight(), r.Stage == model.StageFailed && (r.CanaryRouted() || (r.Held && r.Canary.Desired.IsPositive())):
		return nil
	default:
		return actions.Refusal("not-running", "", "%s has no release under way to abort", r.Path())
	}
}

func (o order) abortScript() actions.Script {
	r := o.Shown
	o.Guard = model.GuardReturn
	return actions.Script{
		Effect:  fmt.Sprintf("canary goes %s%% → 0%%; stable has %s ready, %s needed", r.Share, r.Stable.Ready, r.Size),
		Outcome: fmt.Sprintf("Revision %s was aborted, and the router sends it nothing.", r.Revision()),
	}
}

// returned is true only on the router's own word.
func returned(r *model.Release) (bool, error) {
	if r.Stage == model.StageFailed && !r.Share.IsKnown() {
		return false, actions.CannotTell("the controller has aborted, but its router cannot be read")
	}
	if r.Stage == model.StageSucceeded {
		return false, actions.Refuse("the revision was promoted before the abort took effect; undo it")
	}
	return r.Stage == model.StageFailed && !r.CanaryRouted(), nil
}

func (o order) abortRollout(context.Context) (actions.Script, error) {
	script, patience := o.abortScript(), o.patience()
	if o.Shown.ScalesFirst.Stable {
		patience = scalingPatience
	}
	confirm := o.Confirm("See the router return the traffic", patience, func(_ context.Context, r *model.Release) (bool, error) { return returned(r) })
	confirm.StateIfStopped = "Argo Rollouts moves no traffic while the stable side is short of pods, and drops an abort that comes after promotion."
	script.Permissions = []kube.Permission{o.May("patch", "status")}
	script.Stages = []actions.Stage{
		o.Write("Tell the controller to abort", "Aborted", "aborted", o.changeStatus(kube.Set(true, "status", "abort"))),
		confirm,
	}
	return script, nil
}

// whyAbortIgnored says why Flagger would not act on an abort, or is "".
func whyAbortIgnored(r *model.Release) string {
	unready := func(side model.Side) bool {
		ready, _ := side.Ready.Get()
		desired, _ := side.Desired.Get()
		return side.Ready.IsKnown() && ready < desired
	}
	earlier, asked := r.Consent.Given[model.GateRollback]
	switch {
	case r.Stage == model.StageQueued:
		return "Flagger takes no abort while it is Waiting"
	case r.Stage == model.StageFailed:
		return "Flagger counts this run as over"
	case r.Suspended:
		return "Flagger takes no abort while it is suspended"
	case r.Controller != nil && r.Controller.Ready.IsZero():
		return "Flagger has no ready pod"
	case unready(r.Canary):
		return fmt.Sprintf("Flagger takes no abort while the canary has %s pods ready, until its progress deadline", r.Canary.Fraction())
	case unready(r.Stable):
		return fmt.Sprintf("Flagger takes no abort while the primary has %s pods ready", r.Stable.Fraction())
	case asked && time.Since(earlier.At) > 2*r.Interval:
		return fmt.Sprintf("Flagger has ignored an abort for %s", model.Age(time.Since(earlier.At)))
	default:
		return ""
	}
}

func (o order) abortCanary(ctx context.Context) (actions.Script, error) {
	const force = "`signalbox abort --force --reason TEXT` holds Flagger, and returns the traffic itself"
	if why := whyAbortIgnored(o.Shown); why != "" && o.Override.Given() {
		o.Note("not-listening", "%s", why)
		return o.holdCanary(ctx)
	} else if why != "" {
		o.Add(actions.Finding{Severity: actions.Unsafe, Name: "not-listening", Message: why, Fix: force, Overridable: true})
		return o.abortScript(), nil
	}

	script := o.abortScript()
	script.Permissions = []kube.Permission{o.May("patch", "")}
	// The annotation is the record that ignored-stop goes by, and all that the gate server needs.
	mark := func(ctx context.Context, r *model.Release) error { return o.change(o.abortMark(ctx, r))(ctx, r) }
	script.Stages = []actions.Stage{o.Write("Store the abort on the Canary", "Aborted", "aborted", mark)}
	insist, closing, err := o.rollbackMeans(ctx, &script)
	if err != nil {
		return script, err
	}
	title := fmt.Sprintf("See the router return the traffic (Flagger looks every %s)", model.Duration(o.Shown.Interval))
	confirm := o.Confirm(title, o.patience(), func(ctx context.Context, r *model.Release) (bool, error) {
		if change := o.Seen.Replaced(r); change != "" {
			return false, actions.Refuse("%s, and the abort does not cover the new one", change)
		}
		if done, err := returned(r); done || err != nil || r.Stage != model.StageRunning {
			return done, err
		}
		return false, insist(ctx, r)
	})
	confirm.StateIfStopped = force + "."
	script.Stages = slices.Concat(script.Stages, []actions.Stage{confirm}, closing)
	return script, nil
}

func (o order) abortMark(ctx context.Context, r *model.Release) kube.Field {
	return kube.Annotate(flagger.ApprovalAnnotation(model.GateRollback), gate.Sign(ctx, o.Operation, r, model.GateRollback))
}

// rollbackMeans picks how Flagger hears of the abort. insist runs until it has.
func (o order) rollbackMeans(ctx context.Context, script *actions.Script) (
	insist func(context.Context, *model.Release) error, closing []actions.Stage, err error,
) {
	means := func(text string) { script.Facts = append(script.Facts, actions.Fact{Label: "Through", Value: text}) }
	ours := func(g model.Gate) bool { return g.Type == model.GateRollback && g.Keeper == model.KeeperSignalbox }
	if slices.ContainsFunc(o.Shown.Gates, ours) && !o.Shown.Unscaled {
		means("the gate server's rollback hook")
		return func(context.Context, *model.Release) error { return nil }, nil, nil
	}
	if flag := gate.NewFlag(o.Operation, model.GateRollback); flag != nil {
		where, lacking, err := flag.Survey(ctx)
		if err == nil && lacking == nil {
			means("the rollback flag on " + where)
			return func(ctx context.Context, _ *model.Release) error { return flag.Open(ctx) },
				[]actions.Stage{flag.Closing("Close the rollback flag again")}, nil
		}
		if err != nil && !errors.Is(err, gate.ErrNoPods) {
			return nil, nil, err
		}
	}
	means("the count of failed checks, as no rollback hook can be used")
	script.Permissions = append(script.Permissions, o.May("patch", "status"))
	return o.failChecks, nil, nil
}

// failChecks has Flagger find that the run has failed too many checks.
func (o order) failChecks(ctx context.Context, r *model.Release) error {
	if r.Checks.Failed >= r.Checks.Threshold {
		return nil
	}
	return actions.IgnoreConflict(o.Cluster.ChangeStatus(ctx, &r.Meta, kube.Set(r.Checks.Threshold, "status", "failedChecks")))
}
