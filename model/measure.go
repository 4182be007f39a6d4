package model

import (
	"cmp"
	"math"
	"slices"
	"time"
)

const (
	// proxyLag is how long a new weight may take to reach the proxy, and its effect the counters.
	proxyLag = 5 * time.Second
	// recentWindow holds two scrapes at Prometheus's default interval.
	recentWindow = 2 * time.Minute
	// recentTime is short enough to show what a write has just done.
	recentTime = 3 * CountInterval
	chartCells = 24
)

// sideCounts is a release's requests by side.
type sideCounts struct {
	Counts
	stable, canary, all Series
	// since is the earliest that a request can have reached this revision.
	since time.Time
	// scrape is the time between scrapes, and at least one interval.
	scrape time.Duration
	// partial is set if some requests of the split are not counted, so that no share can be told.
	partial bool
}

// measure works out the figures from the counts that have been polled.
func measure(e *evidence) {
	r, poll := e.release, e.release.Polled.Traffic
	r.Traffic = Measured{Why: poll.Detail, Checks: r.Polled.Checks.Value}
	// Snapshots are kept for minutes, and need only the figures.
	r.Polled.Traffic.Value = Counts{}
	if poll.State != Live {
		return
	}
	c := countBySide(r, poll.Value)
	e.counts, r.Traffic.Until = c, c.Until
	r.Traffic.RecentTime = (recentTime + c.scrape - 1).Truncate(c.scrape)
	edge := c.Until.Add(-r.Traffic.RecentTime)
	r.Traffic.Recent, r.Traffic.Earlier = window{edge, c.Until}.sum(c.all.Intervals), window{edge.Add(-Baseline), edge}.sum(c.all.Intervals)
	recent := window{latest(c.Until.Add(-recentWindow), c.since), c.Until}
	current := recent
	if r.Step > 0 {
		current.from = latest(recent.from, r.weightSince(r.Step-1))
	}
	now := func(series Series) Traffic {
		traffic, atThisWeight := c.traffic(series, recent), c.traffic(series, current)
		traffic.Share, traffic.Rate = atThisWeight.Share, cmp.Or(atThisWeight.Rate, traffic.Rate)
		return traffic
	}
	r.Traffic.Sides = Sides{now(c.stable), now(c.canary)}
	for _, b := range r.measuredBackends() {
		series := c.seriesOf(b)
		traffic := BackendTraffic{Name: b.Name, Traffic: now(series), Why: series.Why}
		r.Traffic.Backends, r.Traffic.Why = append(r.Traffic.Backends, traffic), cmp.Or(r.Traffic.Why, series.Why)
	}
	switch {
	case r.Traffic.Stable.IsMeasured(), r.Traffic.Canary.IsMeasured():
		r.Traffic.Why = ""
	case r.Traffic.Why != "":
	case len(recent.of(c.all.Intervals)) == 0:
		r.Traffic.Why = "no requests were counted in the last " + Duration(recentWindow)
	default:
		r.Traffic.Why = "too short a window, with only one scrape"
	}
	// A canary that has left the route is no longer counted, and its past steps would read as 0%.
	isRouted := slices.ContainsFunc(r.measuredBackends(), func(b Backend) bool { return b.Role == RoleCanary })
	if start := r.RunStart(); !start.IsZero() && len(c.all.Intervals) > 0 && (r.HasTraffic() && isRouted || len(c.canary.Intervals) > 0) {
		r.Traffic.Since = latest(start, c.all.Intervals[0].End.Add(-CountInterval))
		r.Traffic.Steps, r.Traffic.Chart = c.steps(r), c.chart(r.Traffic.Since)
	}
}

// measuredBackends lists each backend that answers requests once.
func (r *Release) measuredBackends() (backends []Backend) {
	for _, route := range r.Routes {
		backends = appendNew(backends, route.Backends, func(a, b Backend) bool { return a.Name == b.Name })
	}
	return backends
}

func (c *sideCounts) seriesOf(b Backend) Series {
	series, polled := c.Backends[b.Name]
	switch {
	case !polled:
		series.Why = b.Name + " has not been read yet"
	case series.Why == "" && b.Ready.IsKnownZero() && b.Share.IsPositive():
		series.Why = b.Name + " has no ready pods, and a proxy may not count the requests that fail there"
	}
	return series
}

func countBySide(r *Release, counts Counts) *sideCounts {
	c := &sideCounts{Counts: counts}
	if r.HasTraffic() {
		c.since = r.oldestCanaryPod()
		if len(r.Steps) > 0 {
			c.since = latest(c.since, r.Steps[0].Started)
		}
	}
	byRole, why := map[Role][]Series{}, map[Role]string{}
	var all []Series
	for _, b := range r.measuredBackends() {
		series := c.seriesOf(b)
		byRole[b.Role], why[b.Role] = append(byRole[b.Role], series), cmp.Or(why[b.Role], series.Why)
		c.partial = c.partial || series.Why != "" && b.Share.IsPositive()
		if !b.Mirror {
			all = append(all, series)
		}
	}
	c.stable, c.canary, c.all = merged(byRole[RoleStable]...), merged(byRole[RoleCanary]...), merged(all...)
	c.stable.Why, c.canary.Why = why[RoleStable], why[RoleCanary]
	c.scrape = max(CountInterval, c.all.Scrape)
	return c
}

// wholeScrapes leaves out each target's first scrape in a window, which also holds requests from before.
// What remains has as many scrapes of one target as of any other. It may be empty.
func (c *sideCounts) wholeScrapes(w window) window {
	from, until := w.until, w.until.Truncate(CountInterval)
	for i, scrape := range w.of(c.all.Intervals) {
		if i > 0 && scrape.End.Sub(w.from) > c.scrape {
			break
		}
		from = scrape.End
	}
	return window{until.Add(-until.Sub(from).Truncate(c.scrape)), until}
}

// traffic counts only requests from after the window has settled.
func (c *sideCounts) traffic(series Series, w window) Traffic {
	// A window excludes its start, so take off a nanosecond to keep a scrape made exactly then.
	w = c.wholeScrapes(window{w.from.Add(proxyLag - 1), w.until})
	tally, total := w.sum(series.Intervals), w.sum(c.all.Intervals).Requests
	if series.Why != "" || total == 0 {
		return Traffic{}
	}
	traffic := Traffic{Rate: rounded(Known(tally.Requests / w.until.Sub(w.from).Seconds())), Errors: rounded(tally.ErrorPercent())}
	if !c.partial || w.until.Before(c.Until) {
		traffic.Share = rounded(percentOf(tally.Requests, total))
	}
	for _, latency := range series.Latencies {
		if tally.Requests > 0 && latency.At.After(w.from) && !latency.At.After(w.until) {
			traffic.P50, traffic.P99 = rounded(latency.P50), rounded(latency.P99)
		}
	}
	return traffic
}

// rounded keeps two decimals, and never turns something into nothing.
func rounded(m Maybe[float64]) Maybe[float64] {
	if m.value > 0 {
		m.value = max(math.Round(m.value*100)/100, 0.01)
	}
	return m
}

// weightSince is when the weight in force at a step was set, as far as is known.
func (r *Release) weightSince(index int) time.Time {
	for index > 0 && !r.Steps[index].Weight.known && !r.Steps[index-1].Weight.known {
		index--
	}
	return r.Steps[index].Started
}

// stepWindow is when a step's traffic flowed. A step that only sets a weight ends as it does so,
// and has the traffic of the steps that keep that weight.
func (c *sideCounts) stepWindow(r *Release, index int) (w window, known bool) {
	first, next := index, index+1
	for r.Steps[index].Weight.known && next < len(r.Steps) && !r.Steps[next].Weight.known && r.Steps[next].State != StepPending {
		first, next = index+1, next+1
	}
	w = window{r.Steps[first].Started, c.Until}
	switch {
	case next < len(r.Steps) && r.Steps[next].State != StepPending:
		w.until = r.Steps[next].Started
	case r.Step == 0 && len(c.canary.Intervals) > 0:
		// The run has moved on, and the canary's last requests date its last step's end.
		w.until = c.canary.Intervals[len(c.canary.Intervals)-1].End.Add(-CountInterval)
	}
	return w, r.Steps[index].State != StepPending && !w.from.IsZero() && !w.until.IsZero()
}

func (c *sideCounts) steps(r *Release) []Sides {
	steps := make([]Sides, len(r.Steps))
	for i := range steps {
		w, known := c.stepWindow(r, i)
		if !known {
			continue
		}
		stable, canary := c.stable, c.canary
		if w.until.Before(c.Until) {
			// What is wrong now does not undo what was counted then.
			stable.Why, canary.Why = whyEmpty(stable), whyEmpty(canary)
		}
		steps[i] = Sides{c.traffic(stable, w), c.traffic(canary, w)}
		if !steps[i].Stable.IsMeasured() || !steps[i].Canary.IsMeasured() {
			steps[i].Stable.Share, steps[i].Canary.Share = Percent{}, Percent{}
		}
	}
	if !slices.ContainsFunc(steps, func(s Sides) bool { return s != Sides{} }) {
		return nil
	}
	return steps
}

func whyEmpty(series Series) string {
	if len(series.Intervals) > 0 {
		return ""
	}
	return series.Why
}

func (c *sideCounts) chart(since time.Time) []ChartCell {
	length := c.Until.Sub(since)
	cells := make([]ChartCell, max(0, min(chartCells, int(length/CountInterval))))
	for i := range cells {
		at := func(i int) time.Time { return since.Add(length * time.Duration(i) / time.Duration(len(cells))) }
		w := window{at(i), at(i + 1)}
		canary := w.sum(c.canary.Intervals)
		cells[i] = ChartCell{Stable: rounded(w.sum(c.stable.Intervals).ErrorPercent()), Canary: rounded(canary.ErrorPercent())}
		if whyEmpty(c.canary) == "" {
			cells[i].Share = rounded(percentOf(canary.Requests, w.sum(c.all.Intervals).Requests))
		}
	}
	return cells
}

// fillLowerBounds gives each step that nobody watched the pods that are known to have been ready at its end.
func fillLowerBounds(r *Release) {
	readyAt := func(side Side, at time.Time) (ready int) {
		for _, pod := range PodsOf(side.Groups...) {
			if pod.Ready && !pod.Since.IsZero() && !pod.Since.After(at) {
				ready++
			}
		}
		return ready
	}
	// Once the revision is promoted, the sides' pods are no longer those of the steps.
	for i := 0; r.Lifecycle == Running && i+1 < r.Step; i++ {
		step := &r.Steps[i]
		if at := cmp.Or(r.Steps[i+1].Started, step.Started); !step.Stable.Ready.known && !at.IsZero() {
			step.StableAtLeast, step.CanaryAtLeast = readyAt(r.Stable, at), readyAt(r.Canary, at)
		}
	}
}
