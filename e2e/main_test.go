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
	Argo: true, Istio: true, GatewayAPI: true, Helm: true, Prometheus: true, WithOldEtcd: true,
	Flux: true, ArgoCD: true,
}}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }
