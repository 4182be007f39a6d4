package model

import "fmt"

// leftoverWorkloads finds the original Deployment running beside an idle release.
func (j *join) leftoverWorkloads() []finding {
	idle := j.claim.Lifecycle == Initialized || j.claim.Lifecycle == Succeeded || j.claim.Lifecycle == Failed
	// A failed promotion leaves the canary serving, and a migration needs both sides.
	if !idle || j.claim.ScaledElsewhere || j.release.Share.IsPositive() || j.release.Migrating {
		return nil
	}
	// Until the stable side can carry the traffic, the original is what serves.
	if stable := j.release.Stable; !stable.Ready.IsPositive() || stable.Short() {
		return nil
	}
	var found []finding
	for _, p := range j.pools {
		// Desired, so that terminating pods do not count.
		if p.Kind == KindReplicaSet || p.role == RoleStable || !p.Desired.IsPositive() || !p.Running.IsPositive() || p.Migrating {
			continue
		}
		f := finding{after: 2 * j.claim.Interval, Hazard: Hazard{
			Code: LeftoverWorkload, Severity: Warning, Object: p.Ref,
			Message: p.String() + " still runs pods, though the release has replaced it and is idle",
			Brief:   p.Name + " still runs pods",
			Cause:   fmt.Sprintf("Its replicas are set to %s%s", p.Desired, by(" by ", p.ScaledBy)),
			Remedy:  fmt.Sprintf("Scale %s %s to 0, and stop whatever sets its replicas", p.Kind, p.Name),
		}}
		if size := j.release.Size; p.role == RoleOther && size.known && size.value < p.Desired.value {
			f.Remedy = fmt.Sprintf("Check that %s is a large enough size for %s, then scale %s %s to 0", size, j.release.Ref, p.Kind, p.Name)
		}
		if !p.Changed.IsZero() {
			f.Since = latest(p.Changed, j.claim.Since)
		}
		found = append(found, f)
	}
	return found
}
