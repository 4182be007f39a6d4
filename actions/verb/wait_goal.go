package verb

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// Goal is where a wait stops. The zero value is the promotion.
type Goal struct {
	atGate bool
	// gate is a name or a type, or "" for any.
	gate   string
	weight float64
}

// ParseGoal reads the value of --for.
func ParseGoal(text string) (Goal, error) {
	switch kind, value, _ := strings.Cut(text, "="); {
	case text == "promoted":
		return Goal{}, nil
	case text == "gate", kind == "gate" && value != "":
		return Goal{atGate: true, gate: value}, nil
	case kind == "weight":
		if weight, err := strconv.ParseFloat(strings.TrimSuffix(value, "%"), 64); err == nil && weight > 0 && weight <= 100 {
			return Goal{weight: weight}, nil
		}
		return Goal{}, actions.BadInput("--for %s: a weight is a number above 0 and at most 100, as in weight=40", text)
	default:
		return Goal{}, actions.BadInput("--for %q: it must be promoted, gate, gate=NAME or weight=PERCENT", text)
	}
}

// String completes "it did not".
func (g Goal) String() string {
	switch {
	case g.gate != "":
		return "reach gate " + g.gate
	case g.atGate:
		return "reach a gate"
	case g.weight > 0:
		return fmt.Sprintf("reach %v%%", g.weight)
	default:
		return "finish"
	}
}

func (g Goal) names(gate model.Gate) bool {
	return g.gate == "" || g.gate == gate.Name || g.gate == string(gate.Type)
}

// checkGate keeps a misspelt name from waiting for ever.
func (g Goal) checkGate(r *model.Release) error {
	gates := slices.DeleteFunc(slices.Clone(r.Gates), func(gate model.Gate) bool { return gate.Type == model.GateRollback })
	if r.Kind == model.KindRollout {
		// A Rollout lists only the gate at which it waits, and an analysis can be inconclusive at any step.
		gates = []model.Gate{{Name: "analysis", Type: model.GateInconclusive}}
		for i := range r.Steps {
			gates = append(gates, model.Gate{Name: fmt.Sprintf("step %d", i+1), Type: model.GatePause})
		}
	}
	if g.gate == "" || slices.ContainsFunc(gates, g.names) {
		return nil
	}
	var names []string
	for _, gate := range gates {
		names = append(names, strconv.Quote(gate.Name))
	}
	return actions.BadInput("%s has no gate %q; it has %s", r.Path(), g.gate, cmp.Or(strings.Join(names, ", "), "none"))
}

// reachedBy says how a run stands at the goal, or is "".
func (g Goal) reachedBy(r *model.Release) string {
	const rounding = 1e-6
	if !r.Lifecycle.InFlight() || r.Degraded {
		return ""
	}
	if gate, waits := r.WaitingAt(); g.atGate && waits && gate.IsManual() && g.names(gate) {
		return fmt.Sprintf("Revision %s waits at %s (%s).", r.Revision(), gate.Name, gate.Type)
	}
	if share, known := r.Share.Get(); g.weight > 0 && known && share >= g.weight-rounding {
		return fmt.Sprintf("The router sends revision %s %s%% of %s.", r.Revision(), r.Share, cmp.Or(r.ShareOf, "the requests"))
	}
	return ""
}

// reached is [Goal.reachedBy], once that is known to be this revision's doing. A revision that
// replaces another in mid-run inherits its gate and weight until the controller next looks.
func (w *revisionWait) reached(ctx context.Context, r *model.Release) (message string, err error) {
	if message = w.goal.reachedBy(r); message == "" {
		w.sawShort = w.sawShort || w.goal.atGate || r.Share.IsKnown()
		return "", nil
	}
	own := w.sawShort || (w.goal.atGate && r.Lifecycle == model.Queued)
	switch {
	case own:
	case r.Kind == model.KindRollout:
		own = r.Control.Inactive == "" && time.Since(w.arrived) > model.Grace
	default:
		own, err = w.flaggerHasLooked(ctx, r)
	}
	if !own {
		return "", err
	}
	return message, nil
}

// flaggerHasLooked reports whether Flagger would have restarted the run by now, had the revision
// changed. It does that only once the new pods have rolled out.
func (w *revisionWait) flaggerHasLooked(ctx context.Context, r *model.Release) (bool, error) {
	if r.Canary.Workload.Kind == model.KindDeployment {
		if progress, err := flagger.ReadProgress(ctx, w.cluster.Typed, r.Canary.Workload); err != nil || !progress.Done {
			w.rolledOut = time.Time{}
			return false, err
		}
		gate, _ := r.WaitingAt()
		if slices.ContainsFunc(model.PodsOf(r.Canary.Groups...), func(pod *model.Pod) bool {
			return pod.Ready && !pod.Deleting && !pod.Created.IsZero() && pod.Created.Before(gate.Since)
		}) {
			return true, nil
		}
	}
	// While Flagger does nothing, the weight that the new pods inherited is theirs. The gate is not.
	if w.rolledOut.IsZero() || (w.goal.atGate && (r.Suspended || r.Control.Inactive != "")) {
		w.rolledOut = time.Now()
	}
	return time.Since(w.rolledOut) > r.Interval+waitSlack, nil
}
