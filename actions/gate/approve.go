// Package gate approves a release at the gate where it waits. Package verb also uses its
// loadtester flags and stored approvals.
package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/inspect"
	"github.com/signalbox-console/signalbox/model"
)

// DefaultExpiry is how long a stored approval waits for its first use.
const DefaultExpiry = time.Hour

// approval is one request to pass one gate.
type approval struct {
	*actions.Operation
	gate   model.Gate
	expiry time.Duration
}

// Plan rereads a release, and plans its approval.
func Plan(ctx context.Context, cluster *kube.Cluster, request actions.Request, expiry time.Duration) (actions.Action, error) {
	operation, err := actions.NewOperation(ctx, cluster, "Approve", request)
	if err != nil {
		return nil, err
	}
	gate, _ := operation.Shown.WaitingAt()
	operation.Expected, operation.Precondition = actions.Expect(operation.Shown), CanApprove
	operation.Guard = func(r *model.Release) model.Verdict { return model.GuardGate(r, gate.Type) }
	if !operation.CheckPrecondition() {
		return operation.Action(ctx, actions.Script{})
	}
	a := approval{Operation: operation, gate: gate, expiry: expiry}
	script := actions.Script{
		Facts:   []actions.Fact{{Label: "Gate", Value: a.label()}},
		Effect:  effect(operation.Shown, gate),
		Outcome: fmt.Sprintf("Revision %s passed %s.", operation.Shown.Revision(), gate.Name),
	}
	switch handlerOf(operation.Shown, gate) {
	case model.HandlerController:
		a.endPause(&script)
	case model.HandlerSignalbox:
		err = a.store(ctx, &script)
	default:
		err = a.openLoadtester(ctx, &script)
	}
	if err != nil {
		return nil, err
	}
	// Read last, so that a stored approval covers no later ConfigMap than the one described.
	script.Facts = append(ChangeFacts(ctx, operation), script.Facts...)
	return operation.Action(ctx, script)
}

// ChangeFacts say what is being released. What cannot be read stops nothing.
func ChangeFacts(ctx context.Context, operation *actions.Operation) []actions.Fact {
	changes := inspect.New(operation.Cluster).Changes(ctx, operation.Shown)
	return []actions.Fact{{Label: "Changes", Value: changes.Summary()}, {Label: "Cause", Value: changes.BriefCause()}}
}

// CanApprove says why a release cannot be approved, whatever its readiness, or returns nil.
func CanApprove(r *model.Release) *actions.Finding {
	gate, waiting := r.WaitingAt()
	switch {
	case !waiting:
		return actions.Refusal("not-waiting", "", "%s is not waiting at a gate: %s", r.Path(), r.Summary)
	case r.Suspended:
		return actions.Refusal("paused", "Resume it first", "the controller passes no gate while %s is paused by hand", r.Path())
	case gate.Handler == model.HandlerReadiness:
		return actions.Refusal("not-waiting", "", "gate %s needs no person, and opens once the canary is ready", gate.Name)
	case handlerOf(r, gate) == "":
		return inoperable(gate, "it is neither a loadtester's nor the gate server's")
	case handlerOf(r, gate) == model.HandlerSignalbox && r.ScaledElsewhere:
		return inoperable(gate, "the gate server approves only a Deployment's or a DaemonSet's revision")
	default:
		return nil
	}
}

// handlerOf is the handler that can open a gate, or "". Flagger reports only the first closed
// gate, once. If that is a third party's, it may have opened since, and the release may
// now wait at one that signalbox can open.
func handlerOf(r *model.Release, gate model.Gate) model.GateHandler {
	if gate.Operable() {
		return gate.Handler
	}
	for _, other := range r.Gates {
		if other.Type == gate.Type && other.Operable() {
			return other.Handler
		}
	}
	return ""
}

func inoperable(gate model.Gate, why string) *actions.Finding {
	return actions.Refusal("inoperable-gate", "Open it in the system that answers at that URL",
		"signalbox cannot operate gate %s at %s: %s", gate.Name, gate.URL, why)
}

func effect(r *model.Release, gate model.Gate) string {
	switch next := r.NextWeight(); {
	case gate.Reruns && r.Strategy == model.StrategyBlueGreen:
		return fmt.Sprintf("the analysis runs again, with the canary still at %s%%; `signalbox promote --full` would skip it", r.Share)
	case gate.Reruns:
		gate.Reruns = false
		return "the background analysis runs again, and the steps go on: " + effect(r, gate)
	case gate.Type == model.GateRollout && len(r.Steps) == 0:
		return "the canary starts, and is promoted once it is ready: its analysis is skipped"
	case gate.Type == model.GateRollout:
		return fmt.Sprintf("the canary starts, and gets %s%% once it is ready", next)
	case gate.Type == model.GatePromotion:
		return "this revision becomes the stable one"
	case next == r.Share && gate.Type == model.GateTrafficIncrease:
		return "the last step ends, and promotion begins"
	case next == r.Share:
		return fmt.Sprintf("the next step begins, with the canary still at %s%%", next)
	case r.ScalesFirst.Canary:
		needed := model.Needed(next, r.Size)
		return fmt.Sprintf("canary goes %s%% → %s%%; %s ready, %s needed, and %s", r.Share, next, r.Canary.Ready, needed, DescribeScaling(r, needed))
	default:
		return fmt.Sprintf("canary goes %s%% → %s%%; %s ready, %s needed", r.Share, next, r.Canary.Ready, r.CanaryRequired())
	}
}

// DescribeScaling says how far a controller that scales first gets before it moves traffic.
func DescribeScaling(r *model.Release, needed model.Count) string {
	if awaited := r.ScalesFirst.Awaited(needed); awaited != needed {
		return fmt.Sprintf("replicaProgressThreshold lets the controller move the traffic with only %s ready", awaited)
	}
	return "the controller scales it first"
}

// stepOf is the later of the steps that the router and Flagger's status show, so that
// a router which hides a step cannot keep a gate open.
func stepOf(r *model.Release) int { return max(r.Step, r.Approvals.Draft.Step) }

// passed reports whether Flagger has gone through the gate.
func (a approval) passed(r *model.Release) bool {
	switch before := a.Shown; a.gate.Type {
	case model.GateRollout:
		return before.Lifecycle == model.Queued && r.Lifecycle != model.Queued
	case model.GateTrafficIncrease:
		return r.Step > before.Step || stepOf(r) > stepOf(before) || r.Phase != before.Phase
	default:
		return r.Lifecycle == model.Promoting || r.Lifecycle == model.Succeeded
	}
}

// awaitFlagger is the stage that waits for Flagger to go through the gate. meanwhile
// runs on each poll until it has.
func (a approval) awaitFlagger(meanwhile actions.Condition) actions.Stage {
	title := fmt.Sprintf("Wait for Flagger to go on (it checks every %s)", model.Duration(a.Shown.Interval))
	return a.WaitForController(title, model.GateTimeout(a.gate.Type, a.Shown.Interval), func(ctx context.Context, r *model.Release) (bool, error) {
		if r.Lifecycle == model.Failed {
			return false, actions.Failed("the release failed meanwhile: %s", r.Summary)
		}
		return meanwhile(ctx, r)
	})
}

// label names the gate, and its type if that is not its name too.
func (a approval) label() string {
	if a.gate.Name == string(a.gate.Type) {
		return a.gate.Name
	}
	return fmt.Sprintf("%s (%s)", a.gate.Name, a.gate.Type)
}

func (a approval) eventMessage() string {
	return fmt.Sprintf("approved %s at step %d of", a.label(), a.Shown.Step)
}
