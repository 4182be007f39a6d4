package verb

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

// repairTimeout is how long endpoints may take to follow a selector or a weight.
const repairTimeout = 30 * time.Second

// fixer is the repair of one hazard being planned.
type fixer struct {
	planner
	hazard model.Hazard
	repair *model.Repair
}

func canFix(r *model.Release) *actions.Finding { return whyNoRepair(r, "") }

// whyNoRepair is nil if a hazard with that code, or with any for "", has a repair.
func whyNoRepair(r *model.Release, code model.Code) *actions.Finding {
	if _, found := r.Repairable(code); found {
		return nil
	}
	switch at := slices.IndexFunc(r.Hazards, func(h model.Hazard) bool { return code == "" || h.Code == code }); {
	case at >= 0:
		return actions.Refusal("no-repair", r.Hazards[at].Remedy, "signalbox has no repair for this %s of %s", r.Hazards[at].Code, r.Path())
	case len(r.Unknown) > 0:
		return cannotSee(r)
	case code == "":
		return actions.Refusal("no-hazard", "", "%s has no hazard to fix", r.Path())
	default:
		return actions.Refusal("no-hazard", "", "%s has no %s", r.Path(), code)
	}
}

func cannotSee(r *model.Release) *actions.Finding {
	return &actions.Finding{Severity: actions.Unknown, Name: "unknown", Message: r.Unknown[0].String()}
}

// fix carries out the repair of the hazard that the request names, or else of the most urgent one.
func (p planner) fix(ctx context.Context, request Request) (script actions.Script, err error) {
	r, refusal, err := p.withGates(ctx, request.Hazard)
	if err != nil {
		return script, err
	}
	hazard, found := r.Repairable(request.Hazard)
	if !found {
		if refusal == nil {
			refusal = whyNoRepair(r, request.Hazard)
		}
		p.Add(*refusal)
		return script, nil
	}
	f := fixer{p, hazard, hazard.Repair}
	if request.Replicas != 0 && f.repair.Kind != model.ScaleUp {
		return script, actions.BadInput("--replicas is for a side that has been scaled to 0, and the repair of this %s scales nothing", hazard.Code)
	}
	if p.Precondition = f.precondition; p.CheckPrecondition() {
		if script, err = f.script(ctx, request); err != nil {
			return script, err
		}
	}
	script.Facts = slices.Insert(script.Facts, 0, actions.Fact{Label: "Hazard", Value: fmt.Sprintf("%s: %s", hazard.Code, hazard.Message)})
	script.MustServe = hazard.Severity == model.Critical
	script.NeedsNoController = f.repair.Kind != model.ScaleUp || f.repair.Object.Kind != model.KindRollout
	if len(script.Stages) == 0 {
		return script, nil
	}
	if len(f.repair.Field.Path) > 0 {
		p.noteWrittenField(f.repair.Object.Ref, f.repair.Field)
	}
	err = p.checkDelivery(ctx, &script, request)
	return script, err
}

func (f fixer) script(ctx context.Context, request Request) (actions.Script, error) {
	switch f.repair.Kind {
	case model.RestoreSelector:
		return f.restoreSelector(ctx)
	case model.RestoreWeights:
		return f.restoreWeights(ctx)
	case model.ScaleUp:
		return f.scaleUp(ctx, request)
	case model.ReplacePods:
		return f.replacePods(ctx), nil
	case model.CloseGate:
		return f.closeGate(ctx)
	case model.UnsetSkipAnalysis:
		return f.unsetSkipAnalysis(), nil
	}
	return actions.Script{}, fmt.Errorf("no script for repair %v", f.repair.Kind)
}

// current is the planned repair as a later reading has it, or nil if that calls for none like it.
func (f fixer) current(r *model.Release) *model.Repair {
	for _, h := range r.Hazards {
		if f.repair.Same(h.Repair) {
			return h.Repair
		}
	}
	return nil
}

func (f fixer) precondition(r *model.Release) *actions.Finding {
	if f.repair.Kind == model.CloseGate {
		return canCloseGate(r)
	}
	switch repair := f.current(r); {
	case len(r.Unknown) > 0:
		return cannotSee(r)
	case repair == nil:
		return actions.Refusal("changed", "Look at the release again", "the %s has ended or changed since the plan was shown", f.hazard.Code)
	case !repair.Helps():
		return actions.Refusal("would-not-help", f.hazard.Remedy, "%s", repair.Futile)
	default:
		return nil
	}
}

// write is the stage that makes the repair. change gets it as it was just read, with the version to write against.
func (f fixer) write(title, did string, change func(context.Context, *model.Repair) error) actions.Stage {
	// Write appends " revision DIGEST".
	return f.Write(title, "Repaired", fmt.Sprintf("%s, for %s in", did, f.hazard.Code), func(ctx context.Context, r *model.Release) error {
		return change(ctx, f.current(r))
	})
}

// checkNotPutBack fails if the repair is called for again once it has been written.
func (f fixer) checkNotPutBack(r *model.Release) error {
	again := f.current(r)
	if again == nil {
		return nil
	}
	writer := "someone"
	if latest := again.Writers.Latest(); latest != "" {
		writer = latest
	}
	return actions.Failed("the %s of %s did not last: %s wrote it last", again.Kind, again.Object.Ref, writer)
}

// untilEnded is the stage that waits for the hazard to end, and for endpoints to follow.
func (f fixer) untilEnded() actions.Stage {
	return f.WaitUntil("Wait until the hazard has ended", repairTimeout, func(_ context.Context, r *model.Release) (bool, error) {
		lasts := slices.ContainsFunc(r.Hazards, func(h model.Hazard) bool { return h.Code == f.hazard.Code && h.Object == f.hazard.Object })
		return !lasts && len(r.Unknown) == 0, f.checkNotPutBack(r)
	})
}

func (f fixer) verify(r *model.Release) (string, error) { return "", f.checkNotPutBack(r) }
