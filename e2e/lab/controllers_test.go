package lab_test

import (
	"fmt"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/load"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

const rollout = `
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: cart}
spec:
  replicas: 2
  selector: {matchLabels: {app: cart}}
  template:
    metadata: {labels: {app: cart}}
    spec: {containers: [{name: app, image: %q}]}
  strategy:
    canary:
      steps: [{setWeight: 50}, {pause: {}}]
`

func TestArgoRolloutsReachesAPause(t *testing.T) {
	t.Parallel()
	for _, version := range []program.ID{program.Argo14, program.Argo19} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			s := suite.New(t, lab.Stack{Argo: version})
			s.Apply(fmt.Sprintf(rollout, "cart:1"))
			awaitOutput(t, s, "Healthy", "get", "rollout/cart", "--output=jsonpath={.status.phase}")
			s.Apply(fmt.Sprintf(rollout, "cart:2"))
			awaitOutput(t, s, "Paused 1", "get", "rollout/cart", "--output=jsonpath={.status.phase} {.status.updatedReplicas}")
		})
	}
}

// This shows that the lab itself drops no requests, which would be blamed on signalbox.
func TestSafeOrderByHandLosesNothingAndAReleaseFollows(t *testing.T) {
	t.Parallel()
	scenario.EachFlagger(t, func(t *testing.T, stack lab.Stack) {
		stack.StockTraefik = true // as in the control
		s := suite.New(t, stack)
		s.Deploy(sample.App{Name: "cart"})
		traffic := s.Load("cart")

		s.Deploy(sample.App{Name: "cart-primary", Image: "cart:1", Route: sample.NoRoute})
		s.Kubectl("patch", "service/cart", `--patch={"spec": {"selector": {"app": "cart-primary"}}}`)
		s.AwaitRequests(traffic, 5*load.Rate)
		s.Adopt(sample.Canary{Name: "cart", StepWeights: []int{50}})

		report := s.Settle(traffic)
		t.Log(report)
		if report.Failed > 0 {
			t.Error("requests were lost")
		}
		s.SetImage("cart", "cart:2")
		s.AwaitPhase("cart", "Succeeded")
		s.AwaitImages(s.Load("cart"), "cart:2")
	})
}

func TestFlaggerSplitsRealTrafficOnGatewayAPI(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Flagger: program.Flagger144, Traefik: program.Traefik3, Provider: "gatewayapi:v1"})
	s.Deploy(sample.App{Name: "cart", Route: sample.HTTPRoute})
	s.Adopt(sample.Canary{Name: "cart", Gateway: true, StepWeights: []int{50}})
	s.SetImage("cart", "cart:2")
	awaitOutput(t, s, "50 50", "get", "httproute/cart", "--output=jsonpath={.spec..weight}")
	s.AwaitImages(s.Load("cart"), "cart:1", "cart:2")
}

func TestFlaggerWritesIstioObjects(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Flagger: program.Flagger144, Provider: "istio"})
	s.Deploy(sample.App{Name: "cart", Route: sample.NoRoute})
	s.Adopt(sample.Canary{Name: "cart"})
	awaitOutput(t, s, "cart-primary cart-canary", "get", "virtualservice/cart", "--output=jsonpath={.spec..destination.host}")
}
