package model

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Measured is what requests really got. Its zero value means that nothing was asked.
type Measured struct {
	// Why says why there are no figures, or is "".
	Why string `json:"why,omitempty"`
	// Sides and Backends are over the last two minutes of the run.
	Sides
	Backends []BackendTraffic `json:"backends,omitempty"`
	// Steps has an entry for each of the release's, or none.
	Steps []Sides `json:"steps,omitempty"`
	// Chart divides the time from Since until Until evenly.
	Chart []ChartCell `json:"chart,omitempty"`
	Since time.Time   `json:"since,omitzero"`
	Until time.Time   `json:"until,omitzero"`
	// Recent is all the requests of the last RecentTime, and Earlier those of the [Baseline] before it.
	Recent     Tally         `json:"recent,omitzero"`
	Earlier    Tally         `json:"earlier,omitzero"`
	RecentTime time.Duration `json:"recentNanoseconds,omitempty"`
	// Checks are the metrics of a Canary's analysis.
	Checks []Check `json:"checks,omitempty"`
}

// Sides is the traffic of the two halves of a release.
type Sides struct {
	Stable Traffic `json:"stable,omitzero"`
	Canary Traffic `json:"canary,omitzero"`
}

// BackendTraffic is one backend's traffic, or why it has no figures.
type BackendTraffic struct {
	Name string `json:"name,omitempty"`
	Traffic
	Why string `json:"why,omitempty"`
}

// Traffic is the requests of a backend or a side. Its zero value is not measured.
type Traffic struct {
	Rate   Maybe[float64] `json:"rate,omitzero"`
	Share  Percent        `json:"share,omitzero"`
	Errors Percent        `json:"errors,omitzero"`
	// P50 and P99 are in milliseconds.
	P50 Maybe[float64] `json:"p50,omitzero"`
	P99 Maybe[float64] `json:"p99,omitzero"`
}

// ChartCell is the canary's measured share, and each side's errors, in a part of the run.
type ChartCell struct {
	Share  Percent `json:"share,omitzero"`
	Stable Percent `json:"stable,omitzero"`
	Canary Percent `json:"canary,omitzero"`
}

// IsMeasured reports whether it has any figure.
func (t Traffic) IsMeasured() bool { return t.Rate.known }

// String is as in "81 req/s, 19.6% errors, p99 310ms".
func (t Traffic) String() string {
	switch {
	case !t.IsMeasured():
		return "not measured"
	case !t.Errors.known:
		return "no requests"
	case !t.P99.known:
		return fmt.Sprintf("%s req/s, %s%% errors", t.Rate, t.Errors)
	default:
		return fmt.Sprintf("%s req/s, %s%% errors, p99 %s", t.Rate, t.Errors, Milliseconds(t.P99))
	}
}

// Milliseconds is as in "310ms" or "1.2s", and "?" if unknown.
func Milliseconds(ms Maybe[float64]) string {
	switch {
	case !ms.known:
		return "?"
	case ms.value >= 1000:
		return Known(ms.value/1000).String() + "s"
	case ms.value >= 10:
		return fmt.Sprintf("%.0fms", ms.value)
	default:
		return ms.String() + "ms"
	}
}

// Backend is the traffic of the backend of that name.
func (m Measured) Backend(name string) BackendTraffic {
	found, _ := find(m.Backends, func(b BackendTraffic) bool { return b.Name == name })
	return found
}

// Step is the traffic of a step, from 0.
func (m Measured) Step(index int) Sides {
	if index >= len(m.Steps) {
		return Sides{}
	}
	return m.Steps[index]
}

// Summary is both sides in a sentence, or why there are no figures.
func (m Measured) Summary() string {
	if !m.Stable.IsMeasured() && !m.Canary.IsMeasured() {
		return strings.TrimSuffix("not measured: "+m.Why, ": ")
	}
	canary := m.Canary.String()
	if m.Canary.Share.IsPositive() {
		canary = fmt.Sprintf("%s%% of requests, %s", m.Canary.Share, canary)
	}
	return "canary " + canary + "; stable " + m.Stable.String()
}

// HasTraffic reports whether a run is at a point at which both sides may get requests.
func (r *Release) HasTraffic() bool { return r.Lifecycle == Running || r.Lifecycle == Promoting }

// RunStart is when the run's first known step began, or else its canary's oldest pod. It may be zero.
func (r *Release) RunStart() time.Time {
	if at := slices.IndexFunc(r.Steps, func(s Step) bool { return !s.Started.IsZero() }); at >= 0 {
		return earliest(r.Steps[at].Started, r.oldestCanaryPod())
	}
	return r.oldestCanaryPod()
}

func (r *Release) oldestCanaryPod() (created time.Time) {
	for _, pod := range PodsOf(r.Canary.Groups...) {
		created = earliest(created, pod.Created)
	}
	return created
}
