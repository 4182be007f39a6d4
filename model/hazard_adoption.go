package model

import (
	"fmt"
	"slices"
)

// Risk is a problem with migrating an app: harm that a controller would do on taking it
// over, a spec that it would reject, or a pin that a stopped migration left.
type Risk struct {
	// Name identifies the check, as in "port-mismatch".
	Name         string
	Object       Ref
	Message, Fix string
}

// unsafeAdoptions finds what a new release will do to an app that is serving.
func unsafeAdoptions(e *evidence) []finding {
	var found []finding
	for _, risk := range e.status.Risks {
		found = append(found, finding{Hazard: Hazard{
			Code: UnsafeAdoption, Severity: Critical, Object: risk.Object, Since: e.release.Created, Brief: "unsafe take-over: " + risk.Name,
			Message: risk.Message, Remedy: risk.Fix + ", and move live apps with `signalbox migrate`",
		}})
	}
	return found
}

// unsafeRemovals finds what will be left without pods once a release is gone.
func unsafeRemovals(e *evidence) []finding {
	r := e.release
	if !r.Deleting || r.Orphaning || e.appService == nil || e.appService.service == nil || e.appService.service.Deleting {
		return nil
	}
	ready, survives := readyAfterRemoval(e)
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
	if app := e.appService.service; app.Owner != r.Ref && ready.known && r.Size.known && ready.value < r.Size.value {
		found = append(found, unsafe(app.Ref, fmt.Sprintf("the release is being deleted, which leaves %s with %s of %s pods ready", app.Ref, ready, r.Size)))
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

// readyAfterRemoval counts the ready pods that outlive the release. It reports false if their
// workload goes too, since then the whole app is being deleted.
func readyAfterRemoval(e *evidence) (ready Count, survives bool) {
	remaining := slices.Clone(e.status.ReplacedWorkloads)
	if w := e.workload(RoleCanary); w != nil && w.Owner != e.release.Ref {
		remaining = append(remaining, w.Workload)
	} else if !e.status.OwnsReplicaSets {
		return ready, false
	}
	ready = Known(0)
	for _, workload := range remaining {
		if workload.Deleting {
			return ready, false
		}
		ready = ready.Plus(workload.Ready)
	}
	return ready, true
}
