// Package verb holds the orders that a person gives a running release, for both
// controllers. Each shows its effect, is guarded, writes on condition that nothing
// has changed, and then sees that it took effect.
package verb

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/gate"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// Verb is an order's name, as the command has it.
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
)

// Title is the verb with a capital.
func (v Verb) Title() string { return strings.ToUpper(string(v[:1])) + string(v[1:]) }

// Request is an order, with the options that only some verbs have.
type Request struct {
	actions.Request
	Verb Verb
	// Expiry is for Approve. Zero means [gate.DefaultExpiry].
	Expiry time.Duration
	// ToRevision is for Undo, and numbers an entry of the release's history. Zero
	// means the stable one, or the one before if that is the newest.
	ToRevision int
}

// order is a verb being planned.
type order struct {
	*actions.Operation
	toRevision int
}

// definition is one verb for both controllers.
type definition struct {
	object          func(*model.Release) *actions.Finding
	canary, rollout func(order, context.Context) (actions.Script, error)
}

func define(v Verb) definition {
	return map[Verb]definition{
		Approve: {object: gate.CanApprove},
		Abort:   {canAbort, order.abortCanary, order.abortRollout},
		Retry:   {canRetry, order.retryCanary, order.retryRollout},
		Pause:   {canPause, order.pauseCanary, order.pauseRollout},
		Resume:  {canResume, order.resumeCanary, order.resumeRollout},
		Promote: {canPromote, order.promoteCanary, order.promoteRollout},
		Undo:    {canUndo, order.undoCanary, order.undoRollout},
		Restart: {canRestart, nil, order.restartRollout},
	}[v]
}

// WhyNot says why a verb makes no sense for a release as it is, or is "". It reads
// nothing, so a screen may call it for every key.
func WhyNot(v Verb, release *model.Release) string {
	if objection := define(v).object(release); objection != nil {
		return objection.Message
	}
	return ""
}

// Plan rereads a release, and plans an order to it.
func Plan(ctx context.Context, cluster *kube.Cluster, request Request) (actions.Action, error) {
	if request.Verb == Approve {
		if request.Expiry == 0 {
			request.Expiry = gate.DefaultExpiry
		}
		return gate.Plan(ctx, cluster, request.Request, request.Expiry)
	}
	base, err := actions.NewOperation(ctx, cluster, request.Verb.Title(), request.Request)
	if err != nil {
		return nil, err
	}
	verb, o := define(request.Verb), order{Operation: base, toRevision: request.ToRevision}
	var script actions.Script
	if o.Precondition = verb.object; o.Applies() {
		write := verb.canary
		if o.Shown.Kind == model.KindRollout {
			write = verb.rollout
		}
		if script, err = write(o, ctx); err != nil {
			return nil, err
		}
	}
	return o.Action(ctx, script)
}

// change is a write that sets fields of the release.
func (o order) change(fields ...kube.Field) func(context.Context, *model.Release) error {
	return func(ctx context.Context, r *model.Release) error {
		_, err := o.Cluster.Change(ctx, &r.Meta, fields...)
		return err
	}
}

// changeStatus is a write that sets fields of the release's status.
func (o order) changeStatus(fields ...kube.Field) func(context.Context, *model.Release) error {
	return func(ctx context.Context, r *model.Release) error {
		return o.Cluster.ChangeStatus(ctx, &r.Meta, fields...)
	}
}

// until is the stage that waits for a state of the release.
func (o order) until(title string, patience time.Duration, done func(*model.Release) bool) actions.Stage {
	return o.Confirm(title, patience, func(_ context.Context, r *model.Release) (bool, error) { return done(r), nil })
}

// patience is how long the controller may take to notice a write.
func (o order) patience() time.Duration { return model.Patience("", o.Shown.Interval) }

// warnOfGitOps notes if a tool will put back what the order changes on an object.
func (o order) warnOfGitOps(ctx context.Context, ref model.Ref, field string) error {
	object, err := o.Cluster.Get(ctx, ref)
	if err != nil {
		return err
	}
	if tool := decode.DeliveredBy(object); tool != "" {
		o.Add(actions.Finding{
			Name: "gitops", Message: fmt.Sprintf("%s delivers %s, and may put its %s back", tool, ref, field),
			Fix: "Make the same change at its source, or suspend its sync first",
		})
	}
	return nil
}
