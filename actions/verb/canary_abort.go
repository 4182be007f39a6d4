package verb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/gate"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

func (p planner) abortCanary(ctx context.Context) (actions.Script, error) {
	script, proceed := p.abortScript()
	if !proceed {
		return script, nil
	}
	script.Verify = p.verifyCanaryAbort
	script.Permissions = []kube.Permission{p.Permission("patch", "")}
	if p.Override.Force {
		p.noteWrittenField(p.Shown.Ref, specField("suspend"))
		p.noteWrittenField(p.Shown.Canary.Workload, model.ReplicasField())
	}
	if p.Shown.Control.IgnoresAbort != "" {
		forced, err := p.forcedCanaryAbort(ctx)
		if err != nil {
			return script, err
		}
		p.addForcedAbort(&script, forced)
		return script, nil
	}

	trigger, err := p.chooseTrigger(ctx)
	if err != nil {
		return script, err
	}
	title := fmt.Sprintf("Wait for the router to return the traffic (Flagger checks every %s)", model.Duration(p.Shown.Interval))
	wait := p.WaitForController(title, p.timeout(), func(ctx context.Context, r *model.Release) (bool, error) {
		if done, err := p.trafficReturned(r); done || err != nil || r.Lifecycle != model.Running {
			return done, err
		}
		return false, trigger.request(ctx, r)
	})
	var fallback []actions.Stage
	if p.Override.Force {
		forced, err := p.forcedCanaryAbort(ctx)
		if err == nil {
			fallback, err = p.fallbackStages(ctx, &wait, forced)
		}
		if err != nil {
			return script, err
		}
	} else {
		wait.StateIfStopped = "The abort is stored. If Flagger is not running, " + forceHint + "."
	}
	script.Facts = []actions.Fact{{Label: "Method", Value: trigger.name}}
	script.Permissions = append(script.Permissions, trigger.permissions...)
	script.Stages = slices.Concat(
		[]actions.Stage{p.Write("Store the abort on the Canary", "Aborted", "aborted", p.storeAbort), wait}, trigger.reset, fallback)
	return script, nil
}

// storeAbort writes the record that says who aborted, which is all that the gate server needs.
func (p planner) storeAbort(ctx context.Context, r *model.Release) error {
	if why := r.Control.IgnoresAbort; why != "" {
		return actions.Refuse("%s; nothing was written", why)
	}
	return p.change(p.abortAnnotation(ctx, r, flagger.ApprovalAnnotation(model.GateRollback)))(ctx, r)
}

// abortAnnotation is an annotation that names the operator, and the revision that they abort.
func (p planner) abortAnnotation(ctx context.Context, r *model.Release, annotation string) kube.Field {
	return kube.Annotate(annotation, gate.NewApproval(ctx, p.Operation, r, model.GateRollback))
}

func (p planner) verifyCanaryAbort(r *model.Release) (remark string, err error) {
	if r.Canary.Desired.IsPositive() && !r.ScaledElsewhere {
		remark = fmt.Sprintf("%s still wants %s pods: stop whatever scales it, and scale it to 0. ", r.Canary.Workload, r.Canary.Desired)
	}
	if r.SuspendedByAbort {
		remark += "The Canary is suspended: `signalbox resume` ends that, and does not restart this revision."
	}
	return remark, p.checkTrafficReturned(r)
}

// trigger is how Flagger is made to roll back.
type trigger struct {
	name string
	// request runs on each poll, until Flagger has acted.
	request     func(context.Context, *model.Release) error
	reset       []actions.Stage
	permissions []kube.Permission
}

func (p planner) chooseTrigger(ctx context.Context) (trigger, error) {
	ours := func(g model.Gate) bool { return g.Type == model.GateRollback && g.Handler == model.HandlerSignalbox }
	if slices.ContainsFunc(p.Shown.Gates, ours) && !p.Shown.ScaledElsewhere {
		return trigger{name: "the gate server's rollback hook", request: func(context.Context, *model.Release) error { return nil }}, nil
	}
	if flag := gate.NewFlag(p.Operation, model.GateRollback); flag != nil {
		where, lacking, err := flag.Locate(ctx)
		if err == nil && lacking == nil {
			return trigger{
				name:    "the rollback flag on " + where,
				request: func(ctx context.Context, _ *model.Release) error { return flag.Open(ctx) },
				reset:   []actions.Stage{flag.CloseStage("Close the rollback flag again")},
			}, nil
		}
		if err != nil && !errors.Is(err, gate.ErrNoPods) {
			return trigger{}, err
		}
	}
	return trigger{
		name: "raise the count of failed checks, as no rollback hook can be used", request: p.failChecks,
		permissions: []kube.Permission{p.Permission("patch", "status")},
	}, nil
}

// failChecks has Flagger find that the run has failed too many checks.
func (p planner) failChecks(ctx context.Context, r *model.Release) error {
	if r.Checks.Failed >= r.Checks.Threshold {
		return nil
	}
	return actions.IgnoreConflict(p.Cluster.PatchStatus(ctx, &r.Meta, kube.Set(r.Checks.Threshold, "status", "failedChecks")))
}
