package model

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// attachTime is how long a proxy may take to pick up a route that is new.
const attachTime = 30 * time.Second

func (r Route) entersSplit() bool {
	return !r.ReplacesSplit && len(r.Entries) > 0 && r.source.isReached()
}

// expectsEntry is false while the app's routes are being handed over.
func expectsEntry(e *evidence) bool {
	return e.status.Lifecycle != Initializing && e.status.Lifecycle != Terminating && !e.release.Migrating
}

// noEntry finds a router's object that no request reaches.
func noEntry(e *evidence) (found []finding) {
	routes := e.release.Routes
	for _, route := range routes {
		reached := slices.ContainsFunc(routes, func(other Route) bool {
			return !other.ReplacesSplit && other.source.isReached() && (other.Object == route.Object || slices.Contains(other.source.Through, route.Object))
		})
		if route.ReplacesSplit || reached || !expectsEntry(e) {
			continue
		}
		why := route.source.NoEntry
		f := finding{after: attachTime, explains: []hazardID{{WeightDrift, route.Object}}, Hazard: Hazard{
			Code: NoEntry, Severity: Warning, Object: route.Object, Brief: "no request reaches the split",
			Message: "nothing that signalbox can see leads to " + route.Object.String(),
			Cause:   cmp.Or(why.Cause, "No request reaches it: "+route.source.Shadowed),
			Remedy:  cmp.Or(why.Remedy, "Remove the other rule, or narrow its match"),
		}}
		served := slices.ContainsFunc(routes, func(r Route) bool { return r.ReplacesSplit || r.entersSplit() })
		if why.Severity == Critical || e.history.hadEntry && !served {
			f.Severity, f.after = Critical, 0
		}
		found = append(found, f)
	}
	return found
}

// routesInPlaceOfSplit finds the routes that have the app's traffic while its split has none.
func routesInPlaceOfSplit(e *evidence) (found []finding) {
	for _, route := range e.release.Routes {
		if !route.ReplacesSplit || !expectsEntry(e) {
			continue
		}
		f := routeAround(e, route)
		f.Cause = "Nothing leads to the split, so its weights move no traffic"
		if route.ReachesCanary() && !route.Selective {
			f.Severity = Critical
		}
		for _, split := range e.release.Routes {
			f.explains = append(f.explains, hazardID{NoEntry, split.Object}, hazardID{WeightDrift, split.Object})
		}
		found = append(found, f)
	}
	return found
}

// routesBesideSplit finds the routes that take some of the app's users to new pods, whatever the weight.
// One for another host or a header is a preview, which somebody wants.
func routesBesideSplit(e *evidence) (found []finding) {
	for _, route := range e.release.Bypasses {
		reachesNewPods := slices.ContainsFunc(route.Backends, func(b Backend) bool {
			mixed := b.Role == RoleOther && slices.ContainsFunc(b.workloads, func(w *ownWorkload) bool { return w.role == RoleCanary })
			return (b.Role == RoleCanary || mixed) && b.Share.IsPositive() && !b.Mirror
		})
		if reachesNewPods && !route.Selective && expectsEntry(e) && slices.ContainsFunc(e.release.Routes, route.sharesHost) {
			f := routeAround(e, route)
			f.Cause = "It takes " + cmp.Or(route.Match, "every request") + " on the app's host" + by(", and was written by ", route.source.Writers)
			found = append(found, f)
		}
	}
	return found
}

func (r Route) sharesHost(other Route) bool {
	return slices.ContainsFunc(r.Entries, func(ours Entry) bool {
		return slices.ContainsFunc(other.Entries, func(theirs Entry) bool { return HostsOverlap(ours.Hosts, theirs.Hosts) })
	})
}

// HostsOverlap reports whether some host is in both lists. An empty list has every host.
func HostsOverlap(a, b []string) bool {
	accepts := func(hosts []string) func(string) bool { return Test{Operator: MatchesHost, Values: hosts}.Accepts }
	return len(a) == 0 || len(b) == 0 || slices.ContainsFunc(a, accepts(b)) || slices.ContainsFunc(b, accepts(a))
}

func routeAround(e *evidence, route Route) finding {
	b, found := find(route.Backends, func(b Backend) bool { return b.Role == RoleCanary && b.Share.IsPositive() })
	if !found {
		b, _ = find(route.Backends, func(b Backend) bool { return b.Share.IsPositive() })
	}
	return finding{Hazard: Hazard{
		Code: Bypass, Severity: Warning, Object: route.Object, Since: route.source.Object.Changed,
		Message: fmt.Sprintf("%s goes around the split: %s %s, whatever the weight", route.Object, route.sends(b), b.Name),
		Brief:   route.Object.Name + " bypasses the split",
		Remedy:  pointAtSplit(e, route),
	}}
}

func pointAtSplit(e *evidence, route Route) string {
	split, _ := find(e.release.Routes, func(r Route) bool { return !r.isOutsideSplit() })
	if split.Object.Kind == route.Object.Kind {
		return fmt.Sprintf("Remove %s, and let %s take its requests", route.source, split.Object)
	}
	return fmt.Sprintf("Point %s at name: %s, kind: %s", route.source, split.Object.Name, split.Object.Kind.Short())
}
