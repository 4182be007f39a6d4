package cli

import (
	"math"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// report is what -o json and -o yaml print. Its fields are public interface: add
// to them, and never rename or remove one.
type report struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Hazards    []hazardReport  `json:"hazards"`
	Unknown    []gapReport     `json:"unknown"`
	Items      []releaseReport `json:"items"`
}

type releaseReport struct {
	Context   string           `json:"context"`
	Kind      string           `json:"kind"`
	Namespace string           `json:"namespace"`
	Name      string           `json:"name"`
	Phase     string           `json:"phase"`
	State     model.State      `json:"state"`
	Revision  string           `json:"revision"`
	Summary   string           `json:"summary"`
	Strategy  model.Strategy   `json:"strategy"`
	Provider  string           `json:"provider"`
	Share     *float64         `json:"share"`
	ShareOf   string           `json:"shareOf"`
	Step      int              `json:"step"`
	Stable    sideReport       `json:"stable"`
	Canary    sideReport       `json:"canary"`
	Steps     []stepReport     `json:"steps"`
	Routes    []routeReport    `json:"routes"`
	Gates     []gateReport     `json:"gates"`
	Hazards   []hazardReport   `json:"hazards"`
	Unknown   []gapReport      `json:"unknown"`
	Abort     *abortReport     `json:"abort,omitempty"`
	Checks    checksReport     `json:"checks"`
	Analyses  []analysisReport `json:"analyses"`
	History   []revisionReport `json:"history"`
}

type abortReport struct {
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	Reason string    `json:"reason"`
}

type checksReport struct {
	Failed      int    `json:"failed"`
	Threshold   int    `json:"threshold"`
	LastFailure string `json:"lastFailure"`
}

type analysisReport struct {
	Kind    string         `json:"kind"`
	Name    string         `json:"name"`
	Purpose string         `json:"purpose"`
	Phase   string         `json:"phase"`
	Message string         `json:"message"`
	Metrics []metricReport `json:"metrics"`
}

type metricReport struct {
	Name     string   `json:"name"`
	Phase    string   `json:"phase"`
	Message  string   `json:"message"`
	Measured int      `json:"measured"`
	Failed   int      `json:"failed"`
	Values   []string `json:"values"`
}

type revisionReport struct {
	Revision int      `json:"revision"`
	Name     string   `json:"name"`
	Images   []string `json:"images"`
	Ready    *int     `json:"ready"`
	Desired  *int     `json:"desired"`
}

type readinessReport struct {
	Ready   *int `json:"ready"`
	Desired *int `json:"desired"`
	Needed  *int `json:"needed"`
}

type sideReport struct {
	Images []string `json:"images"`
	readinessReport
}

type stepReport struct {
	Type         model.StepType  `json:"type"`
	State        model.StepState `json:"state"`
	Weight       *float64        `json:"weight"`
	ActualWeight *float64        `json:"actualWeight"`
	StableReady  *int            `json:"stableReady"`
	CanaryReady  *int            `json:"canaryReady"`
	Label        string          `json:"label,omitempty"`
}

type routeReport struct {
	Object    string          `json:"object"`
	Namespace string          `json:"namespace"`
	Rule      string          `json:"rule"`
	Match     string          `json:"match"`
	Backends  []backendReport `json:"backends"`
}

type backendReport struct {
	Name  string     `json:"name"`
	Role  model.Role `json:"role"`
	Share *float64   `json:"share"`
	readinessReport
	Mirror bool `json:"mirror,omitempty"`
}

type gateReport struct {
	Name       string            `json:"name"`
	Type       model.GateType    `json:"type"`
	State      model.GateState   `json:"state"`
	Waiting    bool              `json:"waiting"`
	Operable   bool              `json:"operable"`
	URL        string            `json:"url"`
	Keeper     model.GateHandler `json:"keeper"`
	ApprovedBy string            `json:"approvedBy"`
}

type hazardReport struct {
	Code     model.Code     `json:"code"`
	Severity model.Severity `json:"severity"`
	Object   string         `json:"object"`
	Since    *time.Time     `json:"since"`
	Until    *time.Time     `json:"until,omitempty"`
	Message  string         `json:"message"`
	Cause    string         `json:"cause"`
	Remedy   string         `json:"remedy"`
}

type gapReport struct {
	Source string      `json:"source"`
	Cause  model.Cause `json:"cause"`
	Detail string      `json:"detail,omitempty"`
}

func newReport(context string, snapshot *model.Snapshot) report {
	return report{
		APIVersion: "signalbox.dev/v1", Kind: "ReleaseList", Hazards: each(snapshot.Hazards, reportHazard),
		Unknown: each(snapshot.Unknown, reportGap),
		Items:   each(snapshot.Releases, func(r *model.Release) releaseReport { return reportRelease(context, r) }),
	}
}

func reportRelease(context string, r *model.Release) releaseReport {
	return releaseReport{
		Context: context, Kind: r.Kind.Short(), Namespace: r.Namespace, Name: r.Name,
		Phase: r.Phase, State: r.State, Revision: r.Revision(), Summary: r.Summary,
		Strategy: r.Strategy, Provider: r.Provider, Share: percent(r.Share), ShareOf: r.ShareOf, Step: r.Step,
		Stable: reportSide(r.Stable), Canary: reportSide(r.Canary),
		Steps: each(r.Steps, reportStep), Routes: each(r.Routes, reportRoute), Gates: each(r.Gates, reportGate),
		Hazards: each(r.Hazards, reportHazard), Unknown: each(r.Unknown, reportGap),
		Abort: reportAbort(r.Abort), Checks: checksReport(r.Checks), Analyses: each(r.Analyses, reportAnalysis), History: each(r.History, reportRevision),
	}
}

func reportAbort(stop model.AbortRequest) *abortReport {
	if stop.By == "" {
		return nil
	}
	return &abortReport{By: stop.By, At: stop.At.UTC(), Reason: stop.Reason}
}

func reportAnalysis(a *model.Analysis) analysisReport {
	return analysisReport{
		Kind: a.Kind.Short(), Name: a.Name, Purpose: a.Purpose, Phase: a.Phase, Message: a.Message,
		Metrics: each(a.Metrics, func(m model.Metric) metricReport {
			return metricReport{Name: m.Name, Phase: m.Phase, Message: m.Message, Measured: m.Measured, Failed: m.Failed, Values: values(m)}
		}),
	}
}

func reportRevision(w *model.Workload) revisionReport {
	return revisionReport{
		Revision: w.Revision, Name: w.Name, Images: append([]string{}, w.Template.Images...), Ready: count(w.Ready), Desired: count(w.Desired),
	}
}

func reportSide(s model.Side) sideReport {
	return sideReport{Images: append([]string{}, s.Images...), readinessReport: reportReadiness(s.Readiness)}
}

func reportReadiness(r model.Readiness) readinessReport {
	return readinessReport{Ready: count(r.Ready), Desired: count(r.Desired), Needed: count(r.Needed)}
}

func reportStep(s model.Step) stepReport {
	return stepReport{
		Type: s.Type, State: s.State, Weight: percent(s.Weight), ActualWeight: percent(s.Share),
		StableReady: count(s.Stable.Ready), CanaryReady: count(s.Canary.Ready), Label: s.Label,
	}
}

func reportRoute(r model.Route) routeReport {
	return routeReport{
		Object: r.Object.String(), Namespace: r.Object.Namespace, Rule: r.Rule, Match: r.Match,
		Backends: each(r.Backends, func(b model.Backend) backendReport {
			return backendReport{
				Name: b.Name, Role: b.Role, Share: percent(b.Share), readinessReport: reportReadiness(b.Readiness), Mirror: b.Mirror,
			}
		}),
	}
}

func reportGate(g model.Gate) gateReport {
	return gateReport{
		Name: g.Name, Type: g.Type, State: g.State, Waiting: g.Waiting, Operable: g.Operable(),
		URL: g.URL, Keeper: g.Handler, ApprovedBy: g.ApprovedBy,
	}
}

func reportHazard(h model.Hazard) hazardReport {
	report := hazardReport{
		Code: h.Code, Severity: h.Severity, Object: h.Object.String(), Message: h.Message, Cause: h.Cause, Remedy: h.Remedy,
	}
	if !h.Since.IsZero() {
		report.Since = new(h.Since.UTC().Truncate(time.Second))
	}
	return report
}

func reportGap(g model.Gap) gapReport { return gapReport(g) }

// each never returns nil, so that an empty list prints as [].
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func count(c model.Count) *int {
	if value, known := c.Get(); known {
		return &value
	}
	return nil
}

// percent drops the noise of floating point, so that a script can compare with 40.
func percent(p model.Percent) *float64 {
	if value, known := p.Get(); known {
		return new(math.Round(value*1e6) / 1e6)
	}
	return nil
}
