package model_test

import (
	"testing"

	"github.com/signalbox-console/signalbox/model"
)

func TestGuardsOfTheVerbs(t *testing.T) {
	const safe, unsafe, cannotTell = model.Safe, model.Unsafe, model.CannotTell
	scalingFirst := func(s *fixture) {
		s.status(func(c *model.ControllerStatus) { c.ScalesFirst = model.ScalesFirst{Stable: true, Canary: true} })
	}
	for name, tc := range map[string]struct {
		given func(*fixture)
		// want is the outcome of the next step, an abort, a full promotion and a restart.
		want [4]model.Outcome
	}{
		"all ready":                {func(*fixture) {}, [...]model.Outcome{safe, safe, safe, safe}},
		"a canary short of a pod":  {func(s *fixture) { s.scaleCanary(1, 2) }, [...]model.Outcome{unsafe, safe, unsafe, unsafe}},
		"a canary kept small":      {func(s *fixture) { s.scaleCanary(1, 1) }, [...]model.Outcome{safe, safe, safe, unsafe}},
		"enough for the next step": {func(s *fixture) { s.scaleCanary(3, 4) }, [...]model.Outcome{safe, safe, unsafe, safe}},
		"a canary of no pods":      {func(s *fixture) { s.scaleCanary(0, 0) }, [...]model.Outcome{unsafe, safe, unsafe, unsafe}},
		"a short stable side":      {func(s *fixture) { s.scaleStable(1, 4) }, [...]model.Outcome{safe, unsafe, safe, unsafe}},
		"no traffic to return":     {func(s *fixture) { s.scaleStable(1, 4); s.setWeight(0) }, [...]model.Outcome{safe, safe, safe, unsafe}},
		"a controller that scales first": {
			func(s *fixture) { scalingFirst(s); s.scaleStable(2, 4); s.scaleCanary(0, 0) }, [...]model.Outcome{safe, safe, safe, unsafe},
		},
		"unread endpoints": {func(s *fixture) { s.source(model.KindEndpointSlice, model.Forbidden) }, [...]model.Outcome{cannotTell, cannotTell, cannotTell, cannotTell}},
		"an unread router": {func(s *fixture) { s.source(kindRouter, model.Forbidden) }, [...]model.Outcome{cannotTell, cannotTell, cannotTell, cannotTell}},
	} {
		s := newFixture(model.OneShot)
		tc.given(s)
		r := s.release()
		equal(t, name, [...]model.Outcome{
			model.GuardGate(r, model.GateTrafficIncrease).Outcome, model.GuardStableCapacity(r).Outcome, model.GuardRolledOut(r).Outcome, model.GuardRestart(r).Outcome,
		}, tc.want)
	}
}

func TestGuardGate(t *testing.T) {
	const more = model.GateTrafficIncrease
	for _, tc := range []struct {
		name  string
		gate  model.GateType
		given func(*fixture)
		want  model.Outcome
	}{
		{"start needs no canary", model.GateRollout, func(s *fixture) { s.scaleCanary(0, 0) }, model.Safe},
		{"start needs a stable pod", model.GateRollout, func(s *fixture) { s.scaleStable(0, 4) }, model.Unsafe},
		{"enough for the next weight", more, func(s *fixture) { s.scaleCanary(3, 4) }, model.Safe},
		{"too few for the next weight", more, func(s *fixture) { s.scaleCanary(2, 4) }, model.Unsafe},
		{"small on purpose", more, func(s *fixture) { s.scaleCanary(1, 1) }, model.Safe},
		{"scaled to zero", model.GatePromotion, func(s *fixture) { s.scaleCanary(0, 0) }, model.Unsafe},
		{"endpoints overrule status", more, func(s *fixture) { s.endpoints("cart-canary", "v4", 0) }, model.Unsafe},
		{"Service misses the pods", more, func(s *fixture) { s.service("cart-canary", "typo"); s.endpoints("cart-canary", "v4", 0) }, model.Unsafe},
		{"Service is gone", more, func(s *fixture) { s.remove(model.KindService, "cart-canary") }, model.Unsafe},
		{"pods need not be readable", more, func(s *fixture) { s.source(model.KindPod, model.Forbidden) }, model.Safe},
	} {
		s := newFixture(model.OneShot)
		tc.given(s)
		equal(t, tc.name, model.GuardGate(s.release(), tc.gate).Outcome, tc.want)
	}
}
