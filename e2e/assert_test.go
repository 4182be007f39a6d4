package e2e_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

func wantText(t *testing.T, result scenario.Result, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(result.Stdout+result.Stderr, text) {
			t.Errorf("want %q in %s", text, result)
		}
	}
}

// writesBy reads the audit log. Dry runs and access reviews store nothing. A GET through a proxy may
// write, but for a query of Prometheus.
func writesBy(s *scenario.Scenario, user string) []lab.Request {
	return slices.DeleteFunc(s.Audit(user), func(request lab.Request) bool {
		proxied := strings.Contains(request.URI, "/proxy") && !strings.Contains(request.URI, "/services/prometheus:9090/proxy/api/v1/query")
		reads := slices.Contains([]string{"get", "list", "watch"}, request.Verb) && !proxied
		return reads || strings.Contains(request.URI, "dryRun=All") || strings.Contains(request.URI, "/selfsubject")
	})
}

func wantNoWrites(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	for _, request := range writesBy(s, s.Lab.Operator) {
		t.Errorf("signalbox wrote: %s %s", request.Verb, request.URI)
	}
}

// watchHazards starts `check --for`, and returns a function that ends it and lists
// all that it raised meanwhile.
func watchHazards(s *scenario.Scenario) func() []scenario.Hazard {
	check := s.Start("check", "--for", "10m", "-o", "json")
	s.AwaitWatch("pods")
	return func() (hazards []scenario.Hazard) {
		check.Signal(os.Interrupt)
		for _, release := range s.Report(check.Wait()).Items {
			hazards = append(hazards, release.Hazards...)
		}
		return hazards
	}
}
