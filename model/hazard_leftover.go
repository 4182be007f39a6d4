package model

import "fmt"

// leftoverWorkloads finds the original Deployment running beside an idle release.
func leftoverWorkloads(e *evidence) []finding {
	idle := e.status.Lifecycle == Initialized || e.status.Lifecycle == Succeeded || e.status.Lifecycle == Failed
	// A failed promotion leaves the canary serving, and a migration needs both sides.
	if !idle || e.status.ScaledElsewhere || e.release.Share.IsPositive() || e.release.Migrating {
		return nil
	}
	// Until the stable side can take the traffic, the original is what serves.
	if stable := e.release.Stable; !stable.Ready.IsPositive() || stable.HasTooFewReady() {
		return nil
	}
	var found []finding
	for _, w := range e.workloads {
		// Desired, so that terminating pods do not count.
		if w.Kind == KindReplicaSet || w.role == RoleStable || !w.Desired.IsPositive() || !w.Running.IsPositive() || w.Migrating {
			continue
		}
		f := finding{after: 2 * e.status.Interval, Hazard: Hazard{
			Code: LeftoverWorkload, Severity: Warning, Object: w.Ref,
			Message: w.String() + " still runs pods, though the release has replaced it and is idle",
			Brief:   w.Name + " still runs pods",
			Cause:   fmt.Sprintf("Its replicas are set to %s%s", w.Desired, by(" by ", w.ScaledBy)),
			Remedy:  fmt.Sprintf("Scale %s %s to 0, and stop whatever sets its replicas", w.Kind, w.Name),
		}}
		if size := e.release.Size; w.role == RoleOther && size.known && size.value < w.Desired.value {
			f.Remedy = fmt.Sprintf("Check that %s is a large enough size for %s, then scale %s %s to 0", size, e.release.Ref, w.Kind, w.Name)
		}
		f.Since = latestIfKnown(w.Changed, e.status.Since)
		found = append(found, f)
	}
	return found
}
