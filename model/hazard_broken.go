package model

import (
	"fmt"
	"slices"
)

// brokenReferences finds traffic that is sent to something that is not there.
func (j *join) brokenReferences() []finding {
	if j.firstInstall() {
		return nil
	}
	var found []finding
	for _, route := range j.release.Routes {
		switch {
		case route.source.Rejected != "":
			found = append(found, rejected(route))
		case route.source.weightless():
			found = append(found, weightless(route))
		}
		for _, b := range route.Backends {
			if b.Share.IsPositive() && b.Problem != "" && !j.awaited(b) {
				found = append(found, brokenBackend(route, b))
			}
		}
	}
	if entry := j.entry; entry != nil && entry.Problem != "" && j.entryRoutes() && !j.awaited(*entry) {
		found = append(found, finding{Hazard: Hazard{
			Code: BrokenReference, Severity: Critical, Object: entry.Object,
			Message: fmt.Sprintf("%s, by which clients know the app, %s", entry.Object, entry.Problem),
			Brief:   "its Service " + entry.Problem,
			Cause:   fmt.Sprintf("%s names it, and it was deleted or never created", j.release.Ref),
			Remedy:  "Create " + entry.Object.String() + ", or correct the name",
		}})
	}
	return found
}

// entryRoutes reports whether the release's own Service alone decides where traffic goes.
func (j *join) entryRoutes() bool { return len(j.claim.Routers) == 0 && j.claim.UnknownRouter == nil }

// awaited reports whether a backend is the Service that the controller creates last.
func (j *join) awaited(b Backend) bool {
	return j.claim.Lifecycle == Initializing && b.Object == j.claim.Entry && b.service == nil
}

func brokenBackend(route Route, b Backend) finding {
	f := finding{Hazard: Hazard{
		Code: BrokenReference, Severity: Critical, Object: b.Object,
		Message: fmt.Sprintf("%s %s, which %s", route.sends(b), b.Name, b.Problem),
		Brief:   fmt.Sprintf("%s%% %s a broken backend", b.Share, b.verb()),
		Cause:   fmt.Sprintf("%s names it in rule %s%s", route.Object, route.Rule, by(", written by ", route.source.Writers)),
		Remedy:  fmt.Sprintf("Create what is missing, or point %s at a Service, port and subset that exist", route.Object),
	}}
	if b.Mirror {
		f.Severity = Warning
	}
	return f
}

func rejected(route Route) finding {
	return finding{Hazard: Hazard{
		Code: BrokenReference, Severity: Critical, Object: route.Object,
		Message: route.Object.String() + " is not accepted, so the proxy does not serve it",
		Brief:   "the route is not accepted",
		Cause:   "Its status says: " + route.source.Rejected,
		Remedy:  "Mend what the status of " + route.Object.String() + " names",
	}}
}

func weightless(route Route) finding {
	return finding{Hazard: Hazard{
		Code: BrokenReference, Severity: Critical, Object: route.Object, Since: route.source.Object.Changed,
		Message: fmt.Sprintf("rule %s of %s sends its traffic nowhere", route.Rule, route.Object),
		Brief:   "every weight is 0",
		Cause:   "Every weight in it is 0" + by(", set by ", route.source.Writers),
		Remedy:  "Give the stable backend a weight",
	}}
}

// weightless reports whether the rule has backends that could answer, and gives none a weight.
func (r Rule) weightless() bool {
	return slices.ContainsFunc(r.Targets, func(t Target) bool { return !t.Mirror }) &&
		!slices.ContainsFunc(r.Targets, func(t Target) bool { return !t.Mirror && t.Weight > 0 })
}

// sends begins a sentence about a backend's traffic, as in "40% goes to".
func (r Route) sends(b Backend) string {
	traffic := b.Share.String() + "%"
	if r.Selective {
		traffic += " of requests with " + r.Match
	}
	return traffic + " " + b.verb()
}

func (b Backend) verb() string {
	if b.Mirror {
		return "is mirrored to"
	}
	return "goes to"
}
