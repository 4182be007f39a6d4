package model

import (
	"fmt"
	"math"
	"slices"
	"time"
)

const (
	// thinSpell is how long a backend may be short of pods.
	thinSpell = 30 * time.Second
	// startUp is how long the pods that an autoscaler adds may take to get ready.
	startUp = 2 * time.Minute
)

// thinBackends finds a share of traffic that is carried by too few pods.
func (j *join) thinBackends() []finding {
	size, known := j.release.Size.Get()
	// A share by pod count is never more than its pods, and unrelated workloads have no common size.
	if !known || j.byPods || j.claim.ScaledElsewhere || j.firstInstall() {
		return nil
	}
	var found []finding
	for _, route := range j.release.Routes {
		for _, b := range route.Backends {
			// Nobody knows how many requests match a header, or how much a foreign backend can take.
			if route.Selective || b.Mirror || len(b.pools) == 0 || !b.Ready.IsPositive() {
				continue
			}
			floor := int(math.Floor(b.Share.value*float64(size)/100 + roundingSlack))
			if b.Ready.value < floor && b.Ready.value+j.excused(b) < floor {
				found = append(found, j.thin(route, b))
			}
		}
	}
	return found
}

// excused counts the pods that a backend may lack for now: those that a rolling
// update may take away, and those that an autoscaler has just asked for.
func (j *join) excused(b Backend) int {
	excused := 0
	for _, p := range b.pools {
		if p.Rolling {
			excused += p.MaxUnavailable
		}
		if !j.autoscaled(p) {
			continue
		}
		for _, group := range p.groups {
			for _, pod := range group.Pods {
				if due := pod.Created.Add(startUp); !pod.Ready && !pod.Deleting && pod.Restarts == 0 && due.After(j.now) {
					excused++
					j.wakeAt(due)
				}
			}
		}
	}
	return excused
}

func (j *join) autoscaled(p *pool) bool {
	return slices.ContainsFunc(p.ScaledBy, isAutoscaler) || slices.ContainsFunc(j.claim.ScaledBy, isAutoscaler)
}

func (j *join) thin(route Route, b Backend) finding {
	f := finding{after: thinSpell, Hazard: Hazard{
		Code: ThinBackend, Severity: Warning, Object: b.Object,
		Message: fmt.Sprintf("%s %s, which has %s of the %s ready pods that it needs", route.sends(b), b.Name, b.Ready, b.Needed),
		Brief:   fmt.Sprintf("%s%% goes to %s of %s pods", b.Share, b.Ready, b.Needed),
	}}
	if !b.changed.IsZero() {
		f.Since = latest(b.changed, route.source.Object.Changed)
	}
	if 2*b.Ready.value < min(b.Needed.value, b.Desired.value) {
		f.Severity = Critical
	}
	if p := b.pools[0]; b.Desired.known && b.Ready.value >= b.Desired.value {
		f.Cause = fmt.Sprintf("%s %s is kept at %s%s, and the full size is %s", p.Kind, p.Name, b.Desired, by(" by ", p.ScaledBy), j.release.Size)
		f.Remedy = fmt.Sprintf("Give it %s pods, or less traffic", b.Needed)
	} else {
		f.Cause, f.Remedy = explainShortage(b)
	}
	return f
}
