package model

import "fmt"

// ignoredAbort finds a revision that was aborted, and still gets traffic.
func ignoredAbort(e *evidence) []finding {
	r, abort := e.release, e.status.Abort
	// A gradual return is slow, but it is under way only if the controller is working.
	returning := abort.Gradual && !r.Suspended && !abort.Unacknowledged && r.Control.Inactive == ""
	if !abort.Requested || returning || !r.Share.IsPositive() {
		return nil
	}
	f := finding{after: 2 * r.Interval, Hazard: Hazard{
		Code: IgnoredStop, Severity: Critical, Object: r.Ref, Since: abort.At, Brief: fmt.Sprintf("aborted, yet still at %s%%", r.Share),
		Message: fmt.Sprintf("an abort was asked for, and the canary still gets %s%%", r.Share), Cause: r.Control.IgnoresAbort,
		Remedy: fmt.Sprintf("Run `signalbox abort %s -n %s`, which says what is in the way", r.Name, r.Namespace),
	}}
	if e.isOneShot() && !abort.At.IsZero() {
		// The abort has a timestamp, so one look shows whether it has lasted.
		if e.now.Sub(abort.At) < f.after {
			return nil
		}
		f.after = 0
	}
	switch {
	case f.Cause != "":
	case r.Suspended:
		f.Cause = "The controller scales nothing while the release is paused by hand"
		f.Remedy = fmt.Sprintf("Run `signalbox resume %s -n %s`, which lets the abort go ahead", r.Name, r.Namespace)
	case r.Stable.Ready.known && r.Stable.Ready.value < r.Stable.Desired.value:
		f.Cause = "The controller moves no traffic while the stable side has " + r.Stable.Fraction() + " pods ready"
	}
	return []finding{f}
}

// unfinishedAbort finds what a forced abort leaves to be done, once the traffic is back.
func unfinishedAbort(e *evidence) []finding {
	r := e.release
	hazard := Hazard{Code: Stalled, Severity: Warning, Object: r.Ref, Since: r.Abort.At}
	switch {
	case r.Lifecycle != Failed || r.Share.IsPositive():
		return nil
	case r.SuspendedByAbort:
		hazard.Brief, hazard.Message = "suspended by a forced abort", "a forced abort has suspended "+r.String()+", so no new revision is released"
		hazard.Remedy = fmt.Sprintf("Run `signalbox resume %s -n %s`", r.Name, r.Namespace)
	case r.Abort.Unacknowledged && r.Control.IgnoresAbort != "":
		hazard.Brief, hazard.Message = "abort not acknowledged", "the controller has not finished the abort of "+r.String()
		hazard.Cause, hazard.Remedy = r.Control.IgnoresAbort, "Get the controller running"
		if e.status.Invalid {
			hazard.Remedy = "Correct the spec of " + r.String()
		}
	default:
		return nil
	}
	return []finding{{Hazard: hazard}}
}

// unreadAbort finds an abort that the controller will not look at before the run has begun.
func unreadAbort(e *evidence) []finding {
	r := e.release
	gate, open := find(r.Gates, func(g Gate) bool {
		return g.Type == GateRollback && g.Handler == HandlerLoadtester && g.State == GateOpen
	})
	if r.Lifecycle != Queued || !open {
		return nil
	}
	return []finding{{Hazard: Hazard{
		Code: IgnoredStop, Severity: Warning, Object: gate.Service, Brief: "its rollback gate is not read",
		Message: fmt.Sprintf("gate %s is open, and the controller does not read it until the run has been approved", gate.Name),
		Cause:   r.Control.IgnoresAbort,
		Remedy:  fmt.Sprintf("Leave the revision unapproved to keep it out. To release it, first close the gate on every pod of %s", gate.Service.Path()),
	}}}
}
