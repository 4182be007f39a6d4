package gate

import (
	"context"
	"errors"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

// openLoadtester approves through Flagger's loadtester. Its gate is a bare flag that
// lets any revision through for as long as it is set, so it is kept open only until
// Flagger has moved, and the release is watched all that time.
func (a approval) openLoadtester(ctx context.Context, script *actions.Script) error {
	if why := a.Shown.Control.Inactive; why != "" {
		a.Add(*actions.Refusal("controller-inactive", "Get Flagger running", "%s, and leaving the loadtester's gate open would let any revision through", why))
		return nil
	}
	flag := NewFlag(a.Operation, a.gate.Type)
	where, lacking, err := flag.Locate(ctx)
	if errors.Is(err, ErrNoPods) {
		a.Add(*inoperable(a.gate, err.Error()))
		return nil
	}
	if err != nil {
		return err
	}
	if lacking != nil {
		a.Add(actions.Forbidden(lacking))
	}
	a.noteOtherGates(model.HandlerLoadtester)
	a.noteSharedGates()
	script.Outcome = "Revision " + a.Shown.Revision() + " passed " + string(a.gate.Type) + ", and the gate is closed again."
	script.Stages = []actions.Stage{
		a.Write("Open the gate on "+where, "Approved", a.eventMessage(), func(ctx context.Context, _ *model.Release) error { return flag.Open(ctx) }),
		a.awaitFlagger(func(ctx context.Context, r *model.Release) (bool, error) {
			if moved, err := a.checkWhileOpen(r); moved || err != nil {
				return moved, err
			}
			return false, flag.Open(ctx)
		}),
		a.failIfStepWasSkipped(flag.CloseStage("Close the gate again")),
	}
	return nil
}

// failIfStepWasSkipped makes the closing stage fail if Flagger took a second step before it.
func (a approval) failIfStepWasSkipped(closing actions.Stage) actions.Stage {
	if a.gate.Type != model.GateTrafficIncrease {
		return closing
	}
	closeGate := closing.Run
	closing.Run = func(ctx context.Context, report actions.Reporter) error {
		if err := closeGate(ctx, report); err != nil {
			return err
		}
		r, err := actions.Reread(ctx, a.Cluster, a.Shown.Ref)
		if err == nil && r.Phase == a.Shown.Phase && stepOf(r) > stepOf(a.Shown)+1 {
			return actions.Refuse("Flagger looked again before the gate closed, and went on to step %d, at %s%%", stepOf(r), r.Share)
		}
		return err
	}
	return closing
}

// noteSharedGates says which other hooks this one opening releases: those that
// Flagger asks in the same tick.
func (a approval) noteSharedGates() {
	lastStep := a.gate.Type == model.GateTrafficIncrease && a.Shown.NextWeight() == a.Shown.Share
	for _, gate := range a.Shown.Gates {
		sameTick := gate.Type == a.gate.Type || (lastStep && gate.Type == model.GatePromotion && gate.Service == a.gate.Service)
		if sameTick && gate.Handler == model.HandlerLoadtester && gate.Name != a.gate.Name {
			a.Note("shared-gate", "this opening also passes %s (%s)", gate.Name, gate.Type)
		}
	}
}

func (a approval) checkWhileOpen(r *model.Release) (moved bool, err error) {
	_, waiting := r.WaitingAt()
	switch change := a.Expected.Replaced(r); {
	case change != "" && a.passed(r):
		return false, actions.Refuse("%s: it changed while the gate was open, and may have got through unapproved", change)
	case change != "":
		return false, actions.Refuse("%s: it changed while the gate was open", change)
	case a.passed(r):
		return true, nil
	case a.gate.Type == model.GatePromotion && !waiting, a.gate.Type == model.GateTrafficIncrease && r.Step < a.Shown.Step:
		return false, actions.Refuse("Flagger restarted the run while the gate was open")
	default:
		return false, a.Override.Enforce(a.Guard(r))
	}
}
