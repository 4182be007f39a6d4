package model_test

import (
	"testing"

	"github.com/signalbox-console/signalbox/model"
)

func TestGuardsOfTheVerbs(t *testing.T) {
	const safe, unsafe, blind = model.Safe, model.Unsafe, model.CannotTell
	scalingFirst := func(s *scene) {
		s.claim(func(c *model.ControllerStatus) { c.ScalesFirst = model.ScalesFirst{Stable: true, Canary: true} })
	}
	for name, tc := range map[string]struct {
		given func(*scene)
		// want is the outcome of the next step, an abort, a full promotion and a restart.
		want [4]model.Outcome
	}{
		"all ready":                {func(*scene) {}, [...]model.Outcome{safe, safe, safe, safe}},
		"a canary short of a pod":  {func(s *scene) { s.scaleCanary(1, 2) }, [...]model.Outcome{unsafe, safe, unsafe, unsafe}},
		"a canary kept small":      {func(s *scene) { s.scaleCanary(1, 1) }, [...]model.Outcome{safe, safe, safe, unsafe}},
		"enough for the next step": {func(s *scene) { s.scaleCanary(3, 4) }, [...]model.Outcome{safe, safe, unsafe, safe}},
		"a canary of no pods":      {func(s *scene) { s.scaleCanary(0, 0) }, [...]model.Outcome{unsafe, safe, unsafe, unsafe}},
		"a short stable side":      {func(s *scene) { s.scaleStable(1, 4) }, [...]model.Outcome{safe, unsafe, safe, unsafe}},
		"no traffic to return":     {func(s *scene) { s.scaleStable(1, 4); s.weigh(0) }, [...]model.Outcome{safe, safe, safe, unsafe}},
		"a controller that scales first": {
			func(s *scene) { scalingFirst(s); s.scaleStable(2, 4); s.scaleCanary(0, 0) }, [...]model.Outcome{safe, safe, safe, unsafe},
		},
		"unread endpoints": {func(s *scene) { s.source(model.KindEndpointSlice, model.Forbidden) }, [...]model.Outcome{blind, blind, blind, blind}},
		"an unread router": {func(s *scene) { s.source(kindRouter, model.Forbidden) }, [...]model.Outcome{blind, blind, blind, blind}},
	} {
		s := newScene(model.OneShot)
		tc.given(s)
		r := s.look()
		equal(t, name, [...]model.Outcome{
			model.GuardGate(r, model.GateTrafficIncrease).Outcome, model.GuardReturn(r).Outcome, model.GuardRolledOut(r).Outcome, model.GuardRestart(r).Outcome,
		}, tc.want)
	}
}
