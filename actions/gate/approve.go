// Package gate lets a release through the gate at which it waits.
package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// DefaultExpiry is how long a stored approval waits for its first use.
const DefaultExpiry = time.Hour

// approval is one order to pass one gate.
type approval struct {
	*actions.Operation
	gate   model.Gate
	expiry time.Duration
}

// Plan rereads a release, and plans its approval.
func Plan(ctx context.Context, cluster *kube.Cluster, request actions.Request, expiry time.Duration) (actions.Action, error) {
	order, err := actions.NewOperation(ctx, cluster, "Approve", request)
	if err != nil {
		return nil, err
	}
	gate, _ := order.Shown.WaitingAt()
	order.Seen, order.Precondition = actions.Seeing(order.Shown), CanApprove
	order.Guard = func(r *model.Release) model.Verdict { return model.GuardGate(r, gate.Type) }
	if !order.Applies() {
		return order.Action(ctx, actions.Script{})
	}
	a := approval{Operation: order, gate: gate, expiry: expiry}
	script := actions.Script{
		Facts:   []actions.Fact{{Label: "Gate", Value: a.label()}},
		Effect:  effect(order.Shown, gate),
		Outcome: fmt.Sprintf("Revision %s passed %s.", order.Shown.Revision(), gate.Name),
	}
	switch keeperOf(order.Shown, gate) {
	case model.KeeperController:
		a.endPause(&script)
	case model.KeeperSignalbox:
		err = a.store(ctx, &script)
	default:
		err = a.openLoadtester(ctx, &script)
	}
	if err != nil {
		return nil, err
	}
	return order.Action(ctx, script)
}

// CanApprove says why a release cannot be approved, whatever its readiness, or returns nil.
func CanApprove(r *model.Release) *actions.Finding {
	switch gate, waiting := r.WaitingAt(); {
	case !waiting:
		return actions.Refusal("not-waiting", "", "%s is not waiting at a gate: %s", r.Path(), r.Summary)
	case r.Suspended:
		return actions.Refusal("paused", "Resume it first", "the controller passes no gate while %s is paused by hand", r.Path())
	case gate.Keeper == model.KeeperReadiness:
		return actions.Refusal("not-waiting", "", "gate %s needs no person, and opens once the canary is ready", gate.Name)
	case keeperOf(r, gate) == "":
		return inoperable(gate, "it is neither a loadtester's nor the gate server's")
	case keeperOf(r, gate) == model.KeeperSignalbox && r.Unscaled:
		return inoperable(gate, "the gate server approves only a Deployment's or a DaemonSet's revision")
	default:
		return nil
	}
}

// keeperOf is who can be asked to open a gate, or "". Flagger names a closed gate only
// once, so behind a foreign one that has opened since, ours may be the one that holds.
func keeperOf(r *model.Release, gate model.Gate) model.Keeper {
	if gate.Operable() {
		return gate.Keeper
	}
	for _, other := range r.Gates {
		if other.Type == gate.Type && other.Operable() {
			return other.Keeper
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
		return fmt.Sprintf("canary goes %s%% → %s%%; %s ready, %s needed, and the controller scales it first",
			r.Share, next, r.Canary.Ready, model.Needed(next, r.Size))
	default:
		return fmt.Sprintf("canary goes %s%% → %s%%; %s ready, %s needed", r.Share, next, r.Canary.Ready, r.CanaryRequired())
	}
}

// passed reports whether Flagger has gone through the gate.
func (a approval) passed(r *model.Release) bool {
	switch before := a.Shown; a.gate.Type {
	case model.GateRollout:
		return before.Stage == model.StageQueued && r.Stage != model.StageQueued
	case model.GateTrafficIncrease:
		return r.Step > before.Step || r.Phase != before.Phase
	default:
		return r.Stage == model.StagePromoting || r.Stage == model.StageSucceeded
	}
}

// awaitFlagger is the stage that waits for Flagger to go through the gate. meanwhile
// runs on each look until it has.
func (a approval) awaitFlagger(meanwhile func(context.Context, *model.Release) (bool, error)) actions.Stage {
	title := fmt.Sprintf("See Flagger move on (it looks every %s)", model.Duration(a.Shown.Interval))
	return a.Confirm(title, model.Patience(a.gate.Type, a.Shown.Interval), func(ctx context.Context, r *model.Release) (bool, error) {
		if r.Stage == model.StageFailed {
			return false, actions.Refuse("the release failed meanwhile: %s", r.Summary)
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
