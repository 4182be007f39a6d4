package e2e_test

import (
	"errors"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

func TestACanaryScaledToZeroIsAnEmptyBackend(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	s.Deploy(sample.App{Name: "cart"})
	s.Adopt(sample.Canary{Name: "cart", Provider: "traefik", StepWeight: 10, MaxWeight: 90})
	console := s.Terminal(80, 24)
	s.SetImage("cart", "cart:2")
	s.AwaitWeight("cart", 10)
	console.WaitFor("analysing")
	s.Expect(0, "check")
	traffic := s.Load("cart")

	s.Scale("cart", 0)
	scaled := time.Now()
	console.WaitFor("which has no ready pods")
	t.Logf("the console said so after %s", time.Since(scaled).Round(10*time.Millisecond))

	release := s.Report(s.Expect(1, "check", "-o", "json")).Items[0]
	if hazard, _ := release.Hazard("empty-backend"); hazard.Object != "Service/cart-canary" || release.State != "harming" {
		t.Errorf("want empty-backend on Service/cart-canary, got %+v", release)
	}
	s.Eventually("real requests to fail, as the alarm says", func() error {
		if traffic.Report().Failed == 0 {
			return errors.New("none has")
		}
		return nil
	})
}
