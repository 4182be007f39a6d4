// Package e2e_test runs the signalbox binary against the lab, beside controls that show what
// happens without it.
package e2e_test

import (
	"os"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

var suite = scenario.Suite{Options: lab.Options{
	Argo: true, Istio: true, GatewayAPI: true, Helm: true, Prometheus: true, Alerts: true, WithOldEtcd: true,
	Flux: true, ArgoCD: true,
}}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

func onlyUnderConformance(t *testing.T) {
	t.Helper()
	if os.Getenv("SIGNALBOX_CONFORMANCE") != "1" {
		t.Skip("runs with SIGNALBOX_CONFORMANCE=1")
	}
}

func inParallel[Case any](t *testing.T, test func(*testing.T, Case), cases map[string]Case) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}
