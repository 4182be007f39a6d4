package model

import (
	"fmt"
	"math"
	"time"
)

// failingBackends finds a side whose requests fail clearly more often than the other's, or than before the run.
func failingBackends(e *evidence) (found []finding) {
	c, r := e.counts, e.release
	if c == nil || !r.HasTraffic() {
		return nil
	}
	stable, _ := find(r.measuredBackends(), func(b Backend) bool { return b.Role == RoleStable })
	canary, _ := find(r.measuredBackends(), func(b Backend) bool { return b.Role == RoleCanary })
	abort := fmt.Sprintf("Run `signalbox abort %s -n %s`, and read the canary's log", r.Name, r.Namespace)
	if compared, fails := FailsMore(c.canary.Intervals, c.stable.Intervals, c.scrape, c.since, c.Until); fails {
		found = append(found, failingBackend(e, canary, compared, stable.Name+" fails", abort))
	} else if compared, fails := FailsMoreThanBefore(c.canary.Intervals, c.all.Intervals, c.scrape, c.since, c.Until); fails {
		found = append(found, failingBackend(e, canary, compared, "before the run the app failed", "If nothing that it depends on is down, treat it as the run's: "+abort))
	}
	if compared, fails := FailsMore(c.stable.Intervals, c.canary.Intervals, c.scrape, c.since, c.Until); fails {
		found = append(found, failingBackend(e, stable, compared, canary.Name+" fails", "Read the stable pods' log. An abort would send them more requests"))
	}
	return found
}

func failingBackend(e *evidence, b Backend, c Comparison, other, remedy string) finding {
	f := finding{exactSince: true, Hazard: Hazard{
		Code: FailingBackend, Severity: Critical, Object: b.Object, Since: c.Since, Role: b.Role,
		Message: fmt.Sprintf("%s fails %s%% of requests; %s %s%%", b.Name, c.Side.ErrorPercent(), other, c.Other.ErrorPercent()),
		Brief:   fmt.Sprintf("%s fails %s%% of requests", b.Role, c.Side.ErrorPercent()),
		Cause:   fmt.Sprintf("%.0f of its last %.0f requests failed, with %s pods ready", c.Side.Errors, c.Side.Requests, b.Fraction()),
		Remedy:  remedy,
	}}
	if b.Mirror {
		f.Severity = Warning
	}
	if e.release.Lifecycle == Promoting && b.Role == RoleCanary {
		f.Remedy = fmt.Sprintf("It is being promoted. Run `signalbox undo %s -n %s` once that has ended", e.release.Name, e.release.Namespace)
	}
	return f
}

// shareMismatch finds a proxy that does not divide requests as its object says.
func shareMismatch(e *evidence) []finding {
	const (
		settleTime    = 30 * time.Second
		fewestScrapes = 3
		// A difference has to exceed both slack, in points, and sigmas standard errors.
		slack, sigmas = 5, 5
	)
	c, r := e.counts, e.release
	// With several routes, the number of requests on each is not known.
	if c == nil || c.partial || r.Lifecycle != Running || r.Step == 0 || len(r.Routes) != 1 || len(r.Bypasses) > 0 || !r.Share.known {
		return nil
	}
	route := r.Routes[0]
	if !all(route.Backends, func(b Backend) bool { return c.Backends[b.Name].AtSplit && !b.Mirror }) {
		return nil
	}
	changed := latest(r.weightSince(r.Step-1), route.source.Object.Changed)
	w := window{latest(c.Until.Add(-max(recentWindow, fewestScrapes*c.scrape)), changed.Add(settleTime)), c.Until}
	if changed.IsZero() || len(w.of(c.all.Intervals)) < fewestScrapes {
		return nil
	}
	w = c.wholeScrapes(w)
	total := w.sum(c.all.Intervals).Requests
	measured := percentOf(w.sum(c.canary.Intervals).Requests, total)
	if total == 0 || math.Abs(measured.value-r.Share.value) <= max(slack, sigmas*50/math.Sqrt(total)) {
		return nil
	}
	return []finding{{Hazard: Hazard{
		Code: ShareMismatch, Severity: Warning, Object: route.Object, Since: w.from, Brief: fmt.Sprintf("measured %s%%, router %s%%", measured, r.Share),
		Message: fmt.Sprintf("the canary gets %s%% of requests, and %s gives it %s%%", measured, route.Object, r.Share),
		Cause:   "The proxy has not loaded these weights, keeps users on one side, or has another route to one",
		Remedy:  "Read the proxy's log, and count real answers with `signalbox trace URL --send 200`",
	}}}
}

// GuardTraffic refuses to give more traffic to a canary that is measured to fail. With no
// figures it has no objection, since Prometheus is optional.
func GuardTraffic(r *Release) Verdict {
	if failing, found := find(r.Hazards, func(h Hazard) bool { return h.Code == FailingBackend && h.Role == RoleCanary }); found {
		return Verdict{Unsafe, failing.Message}
	}
	return Verdict{Safe, "the canary is not known to fail"}
}
