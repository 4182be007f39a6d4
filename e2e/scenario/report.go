package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// Report is signalbox's JSON, declared here afresh so that a renamed field fails a test.
type Report struct {
	APIVersion, Kind string
	Hazards          []Hazard
	Unknown          []Gap
	Items            []Release
}

// Release is one item of a Report.
type Release struct {
	Context, Kind, Namespace, Name  string
	Phase, State, Revision, Summary string
	Share                           *float64
	Step                            int
	Steps                           []Step
	Routes                          []Route
	Gates                           []struct{ Name, Type, State string }
	Hazards                         []Hazard
	Checks                          struct{ Metrics []Check }
	Unknown, NotChecked             []Gap
	Origin                          struct{ Tool, Object, Repository, Path, Commit string }
}

// Route is one rule of a router.
type Route struct {
	Object, Namespace, Rule, Match, Unreached string
	Backends                                  []Backend
}

// Trace is what `signalbox trace -o json` prints.
type Trace struct {
	Route
	Pods     []PodGroup
	Failures []string
	Answers  []struct {
		Status, Count int
		Text          string
	}
}

// PodGroup is some of the pods behind a backend of a Trace.
type PodGroup struct {
	Backend string
	Images  []string
}

// Step is one step of a Release.
type Step struct {
	Type, State              string
	Weight, ActualWeight     *float64
	StableReady, CanaryReady *int
	CanaryReadyAtLeast       int
	Traffic                  *struct{ Stable, Canary *Traffic }
}

// Traffic is what requests got.
type Traffic struct{ Share, ErrorPercent, P50Ms, P99Ms *float64 }

// Check is one of a controller's metrics.
type Check struct {
	Name, Why  string
	Value, Min *float64
}

// Backend is one destination of a route.
type Backend struct {
	Name, Role             string
	Share                  *float64
	Ready, Desired, Needed *int
	Mirror                 bool
	Traffic                *Traffic
	NotMeasured            string
}

// Hazard is something that signalbox found wrong.
type Hazard struct{ Code, Severity, Object, Since, Message, Cause, Remedy string }

// Gap is something that signalbox could not read.
type Gap struct{ Source, Cause, Detail string }

// Hazard finds a hazard by its code.
func (r Release) Hazard(code string) (Hazard, bool) {
	at := slices.IndexFunc(r.Hazards, func(h Hazard) bool { return h.Code == code })
	if at < 0 {
		return Hazard{}, false
	}
	return r.Hazards[at], true
}

// Report decodes what a run printed with -o json.
func (s *Scenario) Report(result Result) Report {
	s.t.Helper()
	var report Report
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		s.t.Fatalf("decode the report: %v\n%s", err, result)
	}
	return report
}

// Trace decodes what trace printed with -o json.
func (s *Scenario) Trace(result Result) Trace {
	s.t.Helper()
	var trace Trace
	if err := json.Unmarshal([]byte(result.Stdout), &trace); err != nil {
		s.t.Fatalf("decode the trace: %v\n%s", err, result)
	}
	return trace
}

// Get is what `signalbox get` says of one release.
func (s *Scenario) Get(release string) Release {
	s.t.Helper()
	report := s.Report(s.Expect(0, "get", release, "-o", "json"))
	if len(report.Items) != 1 {
		s.t.Fatalf("get %s: %d items, want 1", release, len(report.Items))
	}
	return report.Items[0]
}

// AwaitState waits until signalbox shows a release in a state, such as "waiting".
func (s *Scenario) AwaitState(release, state string) (found Release) {
	s.t.Helper()
	s.Eventually(release+" is "+state, func() error {
		found = s.Get(release)
		if found.State != state {
			return fmt.Errorf("it is %s: %s", found.State, found.Summary)
		}
		return nil
	})
	return found
}

// Expect runs signalbox, and fails the test unless it exits with status.
func (s *Scenario) Expect(status int, args ...string) Result {
	s.t.Helper()
	result := s.Run(args...)
	if result.ExitCode != status {
		s.t.Fatalf("signalbox %v: want exit status %d, got %s", args, status, result)
	}
	return result
}

// AwaitWatch waits until signalbox has begun to watch a resource.
func (s *Scenario) AwaitWatch(resource string) {
	s.t.Helper()
	s.Eventually("a watch on "+resource, func() error {
		for _, request := range s.Audit(s.Lab.Operator) {
			if request.Verb == "watch" && request.ObjectRef.Resource == resource {
				return nil
			}
		}
		return errors.New("the audit log has none")
	})
}
