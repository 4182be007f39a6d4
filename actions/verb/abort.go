package verb

import (
	"fmt"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

const forceHint = "`signalbox abort --force --reason TEXT` returns the traffic without the controller"

// abortScript is what both controllers' aborts start from. It has no stages if the controller
// would ignore the abort and it is not forced, and then planning ends.
func (p planner) abortScript() (script actions.Script, proceed bool) {
	r := p.Shown
	p.Guard = model.GuardStableCapacity
	script = actions.Script{
		Effect:    fmt.Sprintf("canary goes %s%% → 0%%; stable has %s ready, %s needed", r.Share, r.Stable.Ready, r.Size),
		Outcome:   fmt.Sprintf("Revision %s was aborted, and the router sends it nothing.", r.Revision()),
		MustServe: true,
	}
	for _, route := range r.Routes {
		// Argo Rollouts points the canary's Service back at the stable pods.
		if r.Kind == model.KindCanary && route.ReplacesSplit && !route.Selective && route.ReachesCanary() {
			p.Add(*actions.Refusal("bypass", "Point it at the split first, as `signalbox check` says",
				"%s leads to the canary around the split, so an abort would move no traffic, and take away the pods that answer it", route.Object))
			return script, false
		}
	}
	switch why := r.Control.IgnoresAbort; {
	case why != "" && p.Override.Force:
		p.Note("not-listening", "%s", why)
		script.NeedsNoController = true
	case why != "":
		p.Add(actions.Finding{Severity: actions.Unsafe, Name: "not-listening", Message: why, Fix: forceHint, Overridable: true})
		return script, false
	case r.Controller == nil && !p.Override.Force:
		p.Note("unknown-controller", "the controller's Deployment cannot be read; if it is not running, the abort is only stored")
	}
	return script, true
}

// trafficReturned is true once the router sends the canary nothing. It fails if the abort can no longer succeed.
func (p planner) trafficReturned(r *model.Release) (bool, error) {
	if change := p.Expected.Replaced(r); change != "" {
		return false, actions.Failed("%s, and the abort does not cover the new one", change)
	}
	switch {
	case r.Lifecycle == model.Succeeded:
		return false, actions.Failed("the revision was promoted before the abort took effect; `signalbox undo` takes it back")
	case r.Lifecycle == model.Failed && !r.Share.IsKnown():
		return false, actions.CannotTell("the run is marked as aborted, but its router cannot be read")
	default:
		return r.Lifecycle == model.Failed && !r.CanaryRouted(), nil
	}
}

// checkTrafficReturned is for the last reading of an abort.
func (p planner) checkTrafficReturned(r *model.Release) error {
	done, err := p.trafficReturned(r)
	if err == nil && !done {
		return actions.Failed("the abort did not last: it is %s, with the canary at %s%%", r.Phase, r.Share)
	}
	return err
}
