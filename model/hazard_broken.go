package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
)

// brokenReferences finds traffic that is sent to something that is not there.
func brokenReferences(e *evidence) []finding {
	if isFirstInstall(e) {
		return nil
	}
	var found []finding
	for _, route := range e.release.Routes {
		switch {
		case route.Unreached != "":
			continue
		case route.source.Fault.Message != "":
			found = append(found, faultyRoute(route))
		case route.source.Rejected != "":
			found = append(found, rejectedRoute(route))
		case route.source.hasOnlyZeroWeights():
			found = append(found, allWeightsZero(route))
		}
		found = append(found, brokenBackends(e, route)...)
	}
	noRouter := len(e.status.Routers) == 0 && e.status.UnknownRouter == nil
	if app := e.appService; app != nil && app.Problem != "" && noRouter && !isYetToBeCreated(e, *app) {
		found = append(found, finding{Hazard: Hazard{
			Code: BrokenReference, Severity: Critical, Object: app.Object,
			Message: fmt.Sprintf("%s, which clients call, %s", app.Object, app.Problem),
			Brief:   "its Service " + app.Problem,
			Cause:   fmt.Sprintf("%s names it, and it was deleted or never created", e.release.Ref),
			Remedy:  "Create " + app.Object.String() + ", or correct the name",
		}})
	}
	return found
}

func brokenBackends(e *evidence, route Route) (found []finding) {
	for i, b := range route.Backends {
		switch {
		case b.Problem == "", isYetToBeCreated(e, b):
		case i < len(route.source.Targets) && route.source.Targets[i].DropsRule && (b.Mirror || !b.Share.IsPositive()):
			f := brokenBackend(route, b)
			f.Severity, f.Brief = Critical, "the proxy drops the route"
			f.Message = fmt.Sprintf("the proxy drops all of %s, as %s %s", route.Object, b.Name, b.Problem)
			f.explains = []hazardID{{EmptySibling, b.Object}}
			found = append(found, f)
		case b.Share.IsPositive():
			found = append(found, brokenBackend(route, b))
		}
	}
	return found
}

func faultyRoute(route Route) finding {
	fault := route.source.Fault
	return finding{Hazard: Hazard{
		Code: BrokenReference, Severity: fault.Severity, Object: route.Object, Message: fault.Message, Cause: fault.Cause, Remedy: fault.Remedy,
	}}
}

// undeclaredPorts finds a Service that sends requests to a port which the pods seem not to listen on.
func undeclaredPorts(e *evidence) []finding {
	for _, b := range e.backends {
		if len(b.workloads) == 0 || len(b.workloads[0].Template.Ports) == 0 || len(b.service.Ports) == 0 {
			continue
		}
		w := b.workloads[0]
		declared := func(port ServicePort) bool {
			number, err := strconv.Atoi(port.Target)
			return err != nil || slices.Contains(w.Template.Ports, cmp.Or(number, port.Port))
		}
		if slices.ContainsFunc(b.service.Ports, declared) {
			continue
		}
		field := "its targetPort"
		if !e.status.OwnsReplicaSets {
			field = "spec.service.targetPort of " + e.release.String()
		}
		return []finding{{Hazard: Hazard{
			Code: BrokenReference, Severity: Warning, Object: b.Object, Brief: "may send to the wrong port",
			Message: fmt.Sprintf("%s sends requests to port %s, which the pods of %s do not declare", b.Object, b.service.Ports[0].Target, w.Ref),
			Cause:   fmt.Sprintf("They declare container port %d, and their readiness probe calls it", w.Template.Ports[0]),
			Remedy:  fmt.Sprintf("Set %s to %d, or declare the port if the pods do listen on it", field, w.Template.Ports[0]),
		}}}
	}
	return nil
}

// isYetToBeCreated reports whether a backend is the Service that the controller creates last.
func isYetToBeCreated(e *evidence, b Backend) bool {
	return e.status.Lifecycle == Initializing && b.Object == e.status.AppService && b.service == nil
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
		Message: route.source.String() + " sends its traffic nowhere",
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
