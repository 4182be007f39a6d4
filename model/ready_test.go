package model_test

import (
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/model"
)

func TestPodsWithoutTheTargetPortAreNotReady(t *testing.T) {
	for name, left := range map[string]map[string]int{"no port resolves": nil, "only the metrics port does": {"metrics": 9090}} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(model.OneShot)
			s.setWeight(20)
			s.status(func(c *model.ControllerStatus) { c.Port = "80" })
			service := s.service(s.canary(), s.app)
			service.Ports = []model.ServicePort{{Name: "http", Port: 80, Target: "web"}, {Name: "metrics", Port: 9090}}
			s.scaleCanary(2, 2)
			s.endpoints(s.canary(), "v4", 2).Ports = left

			r := s.release()

			equal(t, "ready", r.Canary.Ready, model.Known(0))
			equal(t, "guard", model.GuardReadiness(r, model.GateTrafficIncrease).Outcome, model.Unsafe)
			if !r.Harming() || !strings.Contains(r.Hazards[0].Cause, "targetPort web") {
				t.Errorf("the hazards are %+v", r.Hazards)
			}
		})
	}
}

// Before a blue/green switch, no Service lists the new pods.
func TestARevisionThatDropsTheTargetPortIsNotReady(t *testing.T) {
	for port, want := range map[string]int{"http": 0, "metrics": 2} {
		s := newFixture(model.OneShot)
		s.status(func(c *model.ControllerStatus) { c.Canary.Service, c.Routers = model.Ref{}, nil })
		s.service(s.app, s.primary()).Ports = []model.ServicePort{{Name: port, Port: 80, Target: "web"}}
		s.scaleStable(2, 2).Template.PortNames = []string{"web"}
		s.scaleCanary(2, 2).Template.PortNames = []string{"renamed"}

		equal(t, "ready without the port "+port, s.release().Canary.Ready, model.Known(want))
	}
}
