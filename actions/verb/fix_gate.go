package verb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/gate"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// withGates is the release with its loadtester's gates read, if one of them may be the hazard
// to repair. unread is set if one could not be.
func (p planner) withGates(ctx context.Context, code model.Code) (r *model.Release, unread *actions.Finding, err error) {
	r = p.Shown
	isFlag := func(g model.Gate) bool { return g.Handler == model.HandlerLoadtester }
	if _, found := r.Repairable(code); found || code != "" && code != model.GateLeftOpen || r.Lifecycle.InFlight() || !slices.ContainsFunc(r.Gates, isFlag) {
		return r, nil, nil
	}
	snapshot, err := feed.Read(ctx, p.Cluster, feed.Selection{Ref: r.Ref, ReadGates: true})
	if err != nil {
		return nil, nil, err
	}
	if r, err = actions.FindRelease(snapshot, r.Ref); err != nil {
		return nil, nil, err
	}
	if at := slices.IndexFunc(r.Gates, func(g model.Gate) bool { return isFlag(g) && g.State == model.GateUnknown }); at >= 0 && len(r.Hazards) == 0 {
		unread = &actions.Finding{Severity: actions.Unknown, Name: "unknown-gate", Message: "gate " + r.Gates[at].Name + " could not be read, and may be open"}
	}
	return r, unread, nil
}

// canCloseGate keeps a repair from taking back an approval.
func canCloseGate(r *model.Release) *actions.Finding {
	if r.Lifecycle.InFlight() {
		return actions.Refusal("running", "Abort it unless it is wanted", "a run of %s has begun, and the gate may be open for it", r.Path())
	}
	return nil
}

func (f fixer) closeGate(ctx context.Context) (actions.Script, error) {
	flag, name := gate.NewFlag(f.Operation, f.repair.Gate), fmt.Sprintf("the %s gate", f.repair.Gate)
	if flag == nil {
		return actions.Script{}, actions.Refuse("%s has changed meanwhile", f.Shown.Path())
	}
	where, lacking, err := flag.Locate(ctx)
	switch {
	case errors.Is(err, gate.ErrNoPods):
		return actions.Script{}, actions.CannotTell("%w", err)
	case err != nil:
		return actions.Script{}, err
	case lacking != nil:
		f.Add(actions.Forbidden(lacking))
	}
	effect := "none on traffic; the next revision waits for approval"
	if f.repair.Gate == model.GateRollback {
		effect = "none on traffic; the next revision is not rolled back"
	}
	write := f.Write("Close "+name+" on "+where, "Repaired", "closed "+name+", which was left open after", func(ctx context.Context, _ *model.Release) error {
		return flag.Close(ctx, func(actions.Progress) {})
	})
	return actions.Script{Effect: effect, Outcome: fmt.Sprintf("The %s gate reads as closed on %s.", f.repair.Gate, where), Stages: []actions.Stage{write}}, nil
}

func (f fixer) unsetSkipAnalysis() actions.Script {
	f.noteWrittenField(f.Shown.Ref, specField("skipAnalysis"))
	return actions.Script{
		Effect: "none on traffic; the next revision is checked", Outcome: "skipAnalysis is unset.", Verify: f.verify,
		Permissions: []kube.Permission{f.Permission("patch", "")},
		Stages:      []actions.Stage{f.Write("Unset skipAnalysis", "Repaired", "unset the skipAnalysis that was left after", f.change(noSkipAnalysis()...))},
	}
}
