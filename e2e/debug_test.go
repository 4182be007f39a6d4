package e2e_test

import (
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

func TestACrashingCanaryIsDebuggedFromTheConsole(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	s.Deploy(sample.App{Name: "cart"})
	s.Kubectl("create", "configmap", "settings", "--from-literal=colour=blue")
	revise := func(image, token, cpu string) {
		s.Kubectl("patch", "deployment/cart", "-p", `{"spec": {"template": {
			"metadata": {"annotations": {"lab.signalbox.dev/cpu": "`+cpu+`", "lab.signalbox.dev/memory": "64Mi"}},
			"spec": {"containers": [{"name": "app", "image": "`+image+`",
				"env": [{"name": "TOKEN", "value": "`+token+`"}], "envFrom": [{"configMapRef": {"name": "settings"}}]}]}}}}`)
	}
	revise("cart:1", "hunter1", "200m")
	s.AwaitAvailable("cart")
	s.Adopt(sample.Canary{Name: "cart", Provider: "traefik"})
	revise("cart:crashes", "hunter2", "300m")

	console := s.Terminal(120, 50, "cart", "--readonly")
	console.WaitFor("CrashLoopBackOff")
	console.WaitFor("stable 200m 64Mi")
	back := func() {
		console.Press("q")
		console.WaitFor("o objects")
	}

	console.Press("l")
	console.WaitFor("fatal: cart:crashes cannot start")
	back()

	console.Press("d")
	diff := console.WaitForMatch(`(?s)\+ +value: <masked> \(changed\).*- +image: cart:1.*\+ +image: cart:crashes`)
	for _, unwanted := range []string{"hunter", "flagger-id", "settings-primary", "app: cart-primary"} {
		if strings.Contains(diff, unwanted) {
			t.Errorf("the diff shows %q:\n%s", unwanted, diff)
		}
	}
	console.Press("v")
	console.WaitForMatch(`(?s)- +value: hunter1.*\+ +value: hunter2`)
	back()

	console.Press("o", "G")
	console.WaitForMatch(`▸ +Pod/cart-primary-\S+ +200m +64Mi +ready`)
	console.Press("y")
	if yaml := console.WaitFor("value: <masked>"); strings.Contains(yaml, "hunter") || strings.Contains(yaml, "managedFields") {
		t.Errorf("the pod's YAML shows too much:\n%s", yaml)
	}
	console.Press("q", "l")
	console.WaitFor("serving cart:1")
	s.SetReady("cart-primary", false)
	if log := console.WaitFor("readiness check failed"); strings.Count(log, "serving cart:1") != 1 {
		t.Errorf("a line was lost or repeated:\n%s", log)
	}
	wantNoWrites(t, s)
}
