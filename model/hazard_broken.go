package model

import (
	"fmt"
	"slices"
)

// brokenReferences finds traffic that is sent to something that is not there.
func brokenReferences(e *evidence) []finding {
	if isFirstInstall(e) {
		return nil
	}
	var found []finding
	for _, route := range e.release.Routes {
		switch {
		case route.source.Rejected != "":
			found = append(found, rejectedRoute(route))
		case route.source.hasOnlyZeroWeights():
			found = append(found, allWeightsZero(route))
		}
		for _, b := range route.Backends {
			if b.Share.IsPositive() && b.Problem != "" && !isYetToBeCreated(e, b) {
				found = append(found, brokenBackend(route, b))
			}
		}
	}
	noRouter := len(e.status.Routers) == 0 && e.status.UnknownRouter == nil
	if entry := e.entry; entry != nil && entry.Problem != "" && noRouter && !isYetToBeCreated(e, *entry) {
		found = append(found, finding{Hazard: Hazard{
			Code: BrokenReference, Severity: Critical, Object: entry.Object,
			Message: fmt.Sprintf("%s, which clients call, %s", entry.Object, entry.Problem),
			Brief:   "its Service " + entry.Problem,
			Cause:   fmt.Sprintf("%s names it, and it was deleted or never created", e.release.Ref),
			Remedy:  "Create " + entry.Object.String() + ", or correct the name",
		}})
	}
	return found
}

// isYetToBeCreated reports whether a backend is the Service that the controller creates last.
func isYetToBeCreated(e *evidence, b Backend) bool {
	return e.status.Lifecycle == Initializing && b.Object == e.status.Entry && b.service == nil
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

func rejectedRoute(route Route) finding {
	return finding{Hazard: Hazard{
		Code: BrokenReference, Severity: Critical, Object: route.Object,
		Message: route.Object.String() + " is not accepted, so the proxy does not serve it",
		Brief:   "the route is not accepted",
		Cause:   "Its status says: " + route.source.Rejected,
		Remedy:  "Fix the error in the status of " + route.Object.String(),
	}}
}

func allWeightsZero(route Route) finding {
	return finding{Hazard: Hazard{
		Code: BrokenReference, Severity: Critical, Object: route.Object, Since: route.source.Object.Changed,
		Message: fmt.Sprintf("rule %s of %s sends its traffic nowhere", route.Rule, route.Object),
		Brief:   "every weight is 0",
		Cause:   "Every weight in it is 0" + by(", set by ", route.source.Writers),
		Remedy:  "Give the stable backend a weight",
	}}
}

// hasOnlyZeroWeights reports whether the rule has backends that could answer, and gives none a weight.
func (r Rule) hasOnlyZeroWeights() bool {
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
