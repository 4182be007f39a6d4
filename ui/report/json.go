// Package report renders releases for use outside signalbox: the JSON that scripts
// read, and the Markdown timeline that people share.
package report

import (
	"cmp"
	"math"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

const apiVersion = "signalbox.dev/v1"

// ReleaseList is what -o json and -o yaml print. Its fields are public interface: add
// to them, and never rename or remove one.
type ReleaseList struct {
	APIVersion string        `json:"apiVersion"`
	Kind       string        `json:"kind"`
	Hazards    []hazardJSON  `json:"hazards"`
	Unknown    []gapJSON     `json:"unknown"`
	Items      []releaseJSON `json:"items"`
}

type releaseJSON struct {
	Context    string         `json:"context"`
	Kind       string         `json:"kind"`
	Namespace  string         `json:"namespace"`
	Name       string         `json:"name"`
	Phase      string         `json:"phase"`
	State      model.State    `json:"state"`
	Revision   string         `json:"revision"`
	Summary    string         `json:"summary"`
	Strategy   model.Strategy `json:"strategy"`
	Provider   string         `json:"provider"`
	Share      *float64       `json:"share"`
	ShareOf    string         `json:"shareOf"`
	Step       int            `json:"step"`
	Stable     sideJSON       `json:"stable"`
	Canary     sideJSON       `json:"canary"`
	Steps      []stepJSON     `json:"steps"`
	Routes     []routeJSON    `json:"routes"`
	Bypasses   []routeJSON    `json:"bypasses"`
	Preview    *backendJSON   `json:"preview,omitempty"`
	Gates      []gateJSON     `json:"gates"`
	Hazards    []hazardJSON   `json:"hazards"`
	Unknown    []gapJSON      `json:"unknown"`
	NotChecked []gapJSON      `json:"notChecked"`
	Abort      *abortJSON     `json:"abort,omitempty"`
	Origin     *originJSON    `json:"origin"`
	Checks     checksJSON     `json:"checks"`
	Analyses   []analysisJSON `json:"analyses"`
	History    []revisionJSON `json:"history"`
}

type originJSON struct {
	Tool       string `json:"tool"`
	Object     string `json:"object"`
	Namespace  string `json:"namespace"`
	Repository string `json:"repository"`
	Path       string `json:"path"`
	Commit     string `json:"commit"`
	Suspended  bool   `json:"suspended"`
}

type abortJSON struct {
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	Reason string    `json:"reason"`
}

type checksJSON struct {
	Failed      int         `json:"failed"`
	Threshold   int         `json:"threshold"`
	LastFailure string      `json:"lastFailure"`
	Metrics     []checkJSON `json:"metrics"`
}

type checkJSON struct {
	Name      string               `json:"name"`
	Value     model.Maybe[float64] `json:"value"`
	Min       model.Maybe[float64] `json:"min"`
	Max       model.Maybe[float64] `json:"max"`
	Margin    model.Maybe[float64] `json:"margin"`
	Condition string               `json:"condition,omitempty"`
	Why       string               `json:"why,omitempty"`
}

type trafficJSON struct {
	Rate   model.Maybe[float64] `json:"requestsPerSecond"`
	Share  model.Percent        `json:"share"`
	Errors model.Percent        `json:"errorPercent"`
	P50    model.Maybe[float64] `json:"p50Ms"`
	P99    model.Maybe[float64] `json:"p99Ms"`
}

type sidesJSON struct {
	Stable *trafficJSON `json:"stable"`
	Canary *trafficJSON `json:"canary"`
}

type analysisJSON struct {
	Kind    string       `json:"kind"`
	Name    string       `json:"name"`
	Purpose string       `json:"purpose"`
	Phase   string       `json:"phase"`
	Message string       `json:"message"`
	Metrics []metricJSON `json:"metrics"`
}

type metricJSON struct {
	Name     string   `json:"name"`
	Phase    string   `json:"phase"`
	Message  string   `json:"message"`
	Measured int      `json:"measured"`
	Failed   int      `json:"failed"`
	Values   []string `json:"values"`
	DryRun   bool     `json:"dryRun,omitempty"`
}

type revisionJSON struct {
	Revision int         `json:"revision"`
	Name     string      `json:"name"`
	Images   []string    `json:"images"`
	Ready    model.Count `json:"ready"`
	Desired  model.Count `json:"desired"`
}

type readinessJSON struct {
	Ready   model.Count `json:"ready"`
	Desired model.Count `json:"desired"`
	Needed  model.Count `json:"needed"`
}

type sideJSON struct {
	Images []string `json:"images"`
	readinessJSON
}

type stepJSON struct {
	Type          model.StepType  `json:"type"`
	State         model.StepState `json:"state"`
	Weight        *float64        `json:"weight"`
	ActualWeight  *float64        `json:"actualWeight"`
	StableReady   model.Count     `json:"stableReady"`
	CanaryReady   model.Count     `json:"canaryReady"`
	Label         string          `json:"label,omitempty"`
	StableAtLeast int             `json:"stableReadyAtLeast,omitempty"`
	CanaryAtLeast int             `json:"canaryReadyAtLeast,omitempty"`
	Hazard        model.Code      `json:"hazard,omitempty"`
	Traffic       *sidesJSON      `json:"traffic"`
}

type routeJSON struct {
	Object    string        `json:"object"`
	Namespace string        `json:"namespace"`
	Rule      string        `json:"rule"`
	Match     string        `json:"match"`
	Entries   []entryJSON   `json:"entries"`
	Unreached string        `json:"unreached,omitempty"`
	Backends  []backendJSON `json:"backends"`
}

type entryJSON struct {
	Object    string   `json:"object"`
	Namespace string   `json:"namespace"`
	Hosts     []string `json:"hosts"`
	Match     string   `json:"match"`
}

type backendJSON struct {
	Name  string     `json:"name"`
	Role  model.Role `json:"role"`
	Share *float64   `json:"share"`
	readinessJSON
	Mirror      bool         `json:"mirror,omitempty"`
	Weight      *float64     `json:"weight,omitempty"`
	Traffic     *trafficJSON `json:"traffic"`
	NotMeasured string       `json:"notMeasured,omitempty"`
}

type gateJSON struct {
	Name       string            `json:"name"`
	Type       model.GateType    `json:"type"`
	State      model.GateState   `json:"state"`
	Waiting    bool              `json:"waiting"`
	Operable   bool              `json:"operable"`
	URL        string            `json:"url"`
	Keeper     model.GateHandler `json:"keeper"`
	ApprovedBy string            `json:"approvedBy"`
}

type hazardJSON struct {
	Code     model.Code     `json:"code"`
	Severity model.Severity `json:"severity"`
	Object   string         `json:"object"`
	Since    *time.Time     `json:"since"`
	Until    *time.Time     `json:"until,omitempty"`
	Message  string         `json:"message"`
	Cause    string         `json:"cause"`
	Remedy   string         `json:"remedy"`
	Context  string         `json:"context,omitempty"`
}

type gapJSON struct {
	Source  string      `json:"source"`
	Cause   model.Cause `json:"cause"`
	Detail  string      `json:"detail,omitempty"`
	Context string      `json:"context,omitempty"`
}

// NewList lists the releases of a snapshot, which was read from the named context.
func NewList(context string, snapshot *model.Snapshot) ReleaseList {
	return ReleaseList{
		APIVersion: apiVersion, Kind: "ReleaseList", Hazards: each(snapshot.Hazards, newHazard),
		Unknown: each(snapshot.Unknown, newGap),
		Items:   each(snapshot.Releases, func(r *model.Release) releaseJSON { return newRelease(cmp.Or(r.Context, context), r) }),
	}
}

// AddEnds says when each hazard ended, in a list that was made from the sum of a
// recording. The sum has one hazard for each span, in the same order.
func (l ReleaseList) AddEnds(sum *model.Snapshot, spans []model.HazardSpan) {
	unfilled := map[model.ID][]hazardJSON{{}: l.Hazards}
	for i, release := range sum.Releases {
		unfilled[release.ID()] = l.Items[i].Hazards
	}
	for _, span := range spans {
		unfilled[span.Release][0].Until = timestamp(span.Until)
		unfilled[span.Release] = unfilled[span.Release][1:]
	}
}

func newRelease(context string, r *model.Release) releaseJSON {
	return releaseJSON{
		Context: context, Kind: r.Kind.Short(), Namespace: r.Namespace, Name: r.Name,
		Phase: r.Phase, State: r.State, Revision: r.Revision(), Summary: r.Summary,
		Strategy: r.Strategy, Provider: r.Provider, Share: percent(r.Share), ShareOf: r.ShareOf, Step: r.Step,
		Stable: newSide(r.Stable), Canary: newSide(r.Canary),
		Steps: newSteps(r), Routes: each(r.Routes, func(route model.Route) routeJSON { return newMeasuredRoute(route, r.Traffic) }),
		Gates: each(r.Gates, newGate), Origin: newOrigin(r.Origin), Preview: newPreview(r.Preview),
		Hazards: each(r.Hazards, newHazard), Unknown: each(r.Unknown, newGap), NotChecked: each(r.NotChecked, newGap), Bypasses: each(r.Bypasses, newRoute),
		Abort: newAbort(r.Abort), Checks: newChecks(r), Analyses: each(r.Analyses, newAnalysis), History: each(r.ReplicaSets, newRevision),
	}
}

func newAbort(request model.AbortRequest) *abortJSON {
	if request.By == "" {
		return nil
	}
	return &abortJSON{By: request.By, At: request.At.UTC(), Reason: request.Reason}
}

func newAnalysis(a *model.Analysis) analysisJSON {
	return analysisJSON{
		Kind: a.Kind.Short(), Name: a.Name, Purpose: a.Purpose, Phase: a.Phase, Message: a.Message,
		Metrics: each(a.Metrics, func(m model.Metric) metricJSON {
			values := each(m.Measurements, func(m model.Measurement) string { return m.Value })
			return metricJSON{Name: m.Name, Phase: m.Phase, Message: m.Message, Measured: m.Measured, Failed: m.Failed, Values: values, DryRun: m.DryRun}
		}),
	}
}

func newRevision(w *model.Workload) revisionJSON {
	return revisionJSON{
		Revision: w.Revision, Name: w.Name, Images: append([]string{}, w.Template.Images...), Ready: w.Ready, Desired: w.Desired,
	}
}

func newSide(s model.Side) sideJSON {
	return sideJSON{Images: append([]string{}, s.Images...), readinessJSON: readinessJSON(s.Readiness)}
}

func newOrigin(o model.Origin) *originJSON {
	if o.Tool == "" {
		return nil
	}
	return &originJSON{
		Tool: o.Tool.Product(), Object: o.Object.String(), Namespace: o.Object.Namespace,
		Repository: o.Repository, Path: o.Path, Commit: o.Commit, Suspended: o.Suspended,
	}
}

func newChecks(r *model.Release) checksJSON {
	return checksJSON{
		Failed: r.Checks.Failed, Threshold: r.Checks.Threshold, LastFailure: r.Checks.LastFailure,
		Metrics: each(r.MetricChecks(), func(c model.Check) checkJSON {
			return checkJSON{Name: c.Name, Value: c.Value, Min: c.Min, Max: c.Max, Margin: c.Margin(), Condition: c.Condition, Why: c.Why}
		}),
	}
}

func newSteps(r *model.Release) []stepJSON {
	steps := each(r.Steps, func(s model.Step) stepJSON {
		return stepJSON{
			Type: s.Type, State: s.State, Weight: percent(s.Weight), ActualWeight: percent(s.Share), Label: s.Label, Hazard: s.Hazard,
			StableReady: s.Stable.Ready, CanaryReady: s.Canary.Ready, StableAtLeast: s.StableAtLeast, CanaryAtLeast: s.CanaryAtLeast,
		}
	})
	for i := range steps {
		if sides := r.Traffic.Step(i); sides != (model.Sides{}) {
			steps[i].Traffic = &sidesJSON{newTraffic(sides.Stable), newTraffic(sides.Canary)}
		}
	}
	return steps
}

func newTraffic(t model.Traffic) *trafficJSON {
	if !t.IsMeasured() {
		return nil
	}
	return new(trafficJSON(t))
}

func newMeasuredRoute(r model.Route, measured model.Measured) routeJSON {
	route := newRoute(r)
	for i, b := range route.Backends {
		traffic := measured.Backend(b.Name)
		route.Backends[i].Traffic, route.Backends[i].NotMeasured = newTraffic(traffic.Traffic), cmp.Or(traffic.Why, measured.Why)
	}
	return route
}

func newRoute(r model.Route) routeJSON {
	return routeJSON{
		Object: r.Object.String(), Namespace: r.Object.Namespace, Rule: r.Rule, Match: r.Match, Unreached: r.Unreached,
		Entries: each(r.Entries, func(e model.Entry) entryJSON {
			return entryJSON{Object: e.Object.String(), Namespace: e.Object.Namespace, Hosts: append([]string{}, e.Hosts...), Match: e.Match}
		}),
		Backends: each(r.Backends, newBackend),
	}
}

func newBackend(b model.Backend) backendJSON {
	return backendJSON{
		Name: b.Name, Role: b.Role, Share: percent(b.Share), readinessJSON: readinessJSON(b.Readiness), Mirror: b.Mirror, Weight: percent(b.Weight),
	}
}

func newPreview(b *model.Backend) *backendJSON {
	if b == nil {
		return nil
	}
	return new(newBackend(*b))
}

func newGate(g model.Gate) gateJSON {
	return gateJSON{
		Name: g.Name, Type: g.Type, State: g.State, Waiting: g.Waiting, Operable: g.Operable(),
		URL: g.URL, Keeper: g.Handler, ApprovedBy: g.ApprovedBy,
	}
}

func newHazard(h model.Hazard) hazardJSON {
	return hazardJSON{
		Code: h.Code, Severity: h.Severity, Object: h.Object.String(), Since: timestamp(h.Since), Message: h.Message, Cause: h.Cause, Remedy: h.Remedy,
		Context: h.Context,
	}
}

func newGap(g model.Gap) gapJSON { return gapJSON(g) }

// each never returns nil, so that an empty list prints as [].
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func timestamp(t time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return new(t.UTC().Truncate(time.Second))
}

// percent drops the noise of floating point, so that a script can compare with 40.
func percent(p model.Percent) *float64 {
	if value, known := p.Get(); known {
		return new(math.Round(value*1e6) / 1e6)
	}
	return nil
}
