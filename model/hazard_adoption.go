package model

import (
	"fmt"
	"slices"
)

// Risk is a way in which a controller that takes over a live app would harm it.
type Risk struct {
	// Name identifies the check, as in "port-mismatch".
	Name         string
	Object       Ref
	Message, Fix string
}

// unsafeAdoptions finds what a new release will do to an app that is serving.
func (j *join) unsafeAdoptions() []finding {
	var found []finding
	for _, risk := range j.claim.Risks {
		found = append(found, finding{Hazard: Hazard{
			Code: UnsafeAdoption, Severity: Critical, Object: risk.Object, Since: j.release.Created, Brief: "unsafe take-over: " + risk.Name,
			Message: risk.Message, Remedy: risk.Fix + ", and move live apps with `signalbox migrate`",
		}})
	}
	return found
}

// unsafeRemovals finds what will be left without pods once a release is gone.
func (j *join) unsafeRemovals() []finding {
	r := j.release
	if !r.Deleting || r.Orphaning || j.entry == nil || j.entry.service == nil || j.entry.service.Deleting {
		return nil
	}
	ready, survives := j.survivors()
	if !survives {
		return nil
	}
	unsafe := func(object Ref, message string) finding {
		return finding{Hazard: Hazard{
			Code: UnsafeRemoval, Severity: Critical, Object: object, Brief: "its deletion takes the app down", Message: message,
			Remedy: "Bring the Deployment up and point the Service and routes at it now; next time, use `signalbox eject`",
		}}
	}
	var found []finding
	if entry := j.entry.service; entry.Owner != r.Ref && ready.known && r.Size.known && ready.value < r.Size.value {
		found = append(found, unsafe(entry.Ref, fmt.Sprintf("the release is being deleted, which leaves %s with %s of %s pods ready", entry.Ref, ready, r.Size)))
	}
	for _, route := range r.Routes {
		for _, b := range route.Backends {
			if route.source.Object.Owner != r.Ref && b.Share.IsPositive() && b.service != nil && b.service.Owner == r.Ref && b.Object != route.Object {
				found = append(found, unsafe(route.Object, fmt.Sprintf("%s sends %s%% to %s, which is deleted with the release", route.Object, b.Share, b.Name)))
			}
		}
	}
	return found
}

// survivors counts the ready pods that outlive the release. It reports false if their
// workload goes too, since then the whole app is being deleted.
func (j *join) survivors() (ready Count, survives bool) {
	plain := slices.Clone(j.claim.ReplacedWorkloads)
	if p := j.pool(RoleCanary); p != nil && p.Owner != j.release.Ref {
		plain = append(plain, p.Workload)
	} else if !j.claim.OwnsReplicaSets {
		return ready, false
	}
	ready = Known(0)
	for _, workload := range plain {
		if workload.Deleting {
			return ready, false
		}
		ready = ready.Plus(workload.Ready)
	}
	return ready, true
}
