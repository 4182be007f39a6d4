// Package verb holds what a person can ask of a running release. Each verb shows its
// effect, is guarded, writes on condition that nothing has changed, and then reads the
// result from the cluster. This file dispatches. The scripts are in canary_VERB.go and
// rollout_VERB.go, except that of approve, which is in package gate, and those of fix, in fix_*.go.
package verb

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/gate"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// Verb is an operation's name, as the command has it.
type Verb string

// The verbs.
const (
	Approve Verb = "approve"
	Abort   Verb = "abort"
	Retry   Verb = "retry"
	Pause   Verb = "pause"
	Resume  Verb = "resume"
	Promote Verb = "promote"
	Undo    Verb = "undo"
	Restart Verb = "restart"
	Fix     Verb = "fix"
)

// Title is the verb with a capital.
func (v Verb) Title() string { return strings.ToUpper(string(v[:1])) + string(v[1:]) }

// Request is a verb, with the options that only some verbs have.
type Request struct {
	actions.Request
	Verb Verb
	// Expiry is for Approve. Zero means [gate.DefaultExpiry].
	Expiry time.Duration
	// ToRevision is for Undo, and numbers an entry of the release's history. Zero
	// means the stable one or, if no newer one was tried, the one before it.
	ToRevision int
	// SuspendDelivery first stops the tool that would put the change back.
	SuspendDelivery bool
	// Hazard is for Fix. "" means the most urgent one that has a repair.
	Hazard model.Code
	// Replicas is the size that Fix gives an emptied side. Zero means its full size.
	Replicas int
	// SeenReplicas is the size that the caller last saw. It is used if the cluster no longer has the full size.
	SeenReplicas int
}

// definition is one verb for one controller.
type definition struct {
	precondition func(*model.Release) *actions.Finding
	script       func(planner, context.Context) (actions.Script, error)
}

func define(v Verb, kind model.Kind) definition {
	definitions := map[Verb]struct{ canary, rollout definition }{
		Approve: {definition{precondition: gate.CanApprove}, definition{precondition: gate.CanApprove}},
		Abort:   {definition{canAbortCanary, planner.abortCanary}, definition{canAbortRollout, planner.abortRollout}},
		Retry:   {definition{canRetry, planner.retryCanary}, definition{canRetry, planner.retryRollout}},
		Pause:   {definition{canPause, planner.pauseCanary}, definition{canPause, planner.pauseRollout}},
		Resume:  {definition{canResume, planner.resumeCanary}, definition{canResume, planner.resumeRollout}},
		Promote: {definition{canPromote, planner.promoteCanary}, definition{canPromote, planner.promoteRollout}},
		Undo:    {definition{canUndoCanary, planner.undoCanary}, definition{canUndo, planner.undoRollout}},
		Restart: {definition{precondition: canRestartCanary}, definition{canRestartRollout, planner.restartRollout}},
		Fix:     {definition{precondition: canFix}, definition{precondition: canFix}},
	}[v]
	if kind == model.KindRollout {
		return definitions.rollout
	}
	return definitions.canary
}

// WhyNot says why a verb makes no sense for a release as it is, or is "". It reads
// nothing, so a screen may call it for every key.
func WhyNot(v Verb, release *model.Release) string {
	if refusal := define(v, release.Kind).precondition(release); refusal != nil {
		return refusal.Message
	}
	return ""
}

// Plan rereads a release, and plans a verb for it.
func Plan(ctx context.Context, cluster *kube.Cluster, request Request) (actions.Action, error) {
	request.Advances = request.Verb == Approve || request.Verb == Promote
	if request.Verb == Approve {
		return gate.Plan(ctx, cluster, request.Request, cmp.Or(request.Expiry, gate.DefaultExpiry))
	}
	operation, err := actions.NewOperation(ctx, cluster, request.Verb.Title(), request.Request)
	if request.Verb == Fix && errors.Is(err, actions.ErrBadInput) {
		return planOrphan(ctx, cluster, request, err)
	}
	if request.Verb == Fix && err == nil && raisesShare(operation.Shown, request.Hazard) {
		request.Advances = true
		operation, err = actions.NewOperation(ctx, cluster, request.Verb.Title(), request.Request)
	}
	if err != nil {
		return nil, err
	}
	definition := define(request.Verb, operation.Shown.Kind)
	operation.Precondition = definition.precondition
	if request.Verb == Fix {
		// The hazard may be an open loadtester gate, which has not been read yet. planner.fix reads it,
		// and sets the real precondition.
		operation.Precondition = func(*model.Release) *actions.Finding { return nil }
	}
	var script actions.Script
	if operation.CheckPrecondition() {
		if script, err = (planner{operation, request.ToRevision, new([]written)}).script(ctx, definition, request); err != nil {
			return nil, err
		}
	}
	return operation.Action(ctx, script)
}

// script builds the verb's Script, and adds the GitOps warnings and any stages that suspend or resume a delivery.
func (p planner) script(ctx context.Context, d definition, request Request) (script actions.Script, err error) {
	if request.Verb == Fix {
		return p.fix(ctx, request)
	}
	if request.Verb == Resume && !p.Shown.Suspended && !p.Shown.SkipsAnalysis {
		script = actions.Script{Effect: "commits are delivered again", NeedsNoController: true}
	} else if script, err = d.script(p, ctx); err != nil || len(script.Stages) == 0 {
		return script, err
	}
	if request.Verb == Resume {
		p.resumeDeliveries(&script)
	}
	err = p.checkDelivery(ctx, &script, request)
	return script, err
}
