package model_test

import (
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

func TestEmptyBackend(t *testing.T) {
	canary := []string{"critical Service/cart-canary"}
	stable := []string{"critical Service/cart-primary", "critical Service/cart"}
	installing := func(s *fixture) *fakeRelease {
		s.setWeight(0)
		s.scaleStable(0, 4)
		return s.status(func(c *model.ControllerStatus) { c.Lifecycle, c.FirstRevision = model.Initializing, true })
	}
	installingSlowly := func(s *fixture) {
		change(s, installing(s), func(r *fakeRelease) { r.Created = r.Created.Add(20 * time.Second) })
	}
	scaledToZero := func(s *fixture) {
		s.setWeight(0)
		s.scaleStable(0, 0)
		s.status(func(c *model.ControllerStatus) { c.ScalesToZero = true })
	}
	testHazard(t, model.EmptyBackend, model.Grace, []hazardCase{
		{"canary scaled to zero", func(s *fixture) { s.scaleCanary(0, 0) }, canary},
		{"canary unready", func(s *fixture) { s.scaleCanary(0, 2) }, canary},
		{"stable unready", func(s *fixture) { s.scaleStable(0, 4) }, stable},
		{"a trickle", func(s *fixture) { s.scaleCanary(0, 0); s.setWeight(0.01) }, canary},
		{"ready on another port only", func(s *fixture) {
			change(s, s.endpoints("cart-canary", "v4", 2), func(e *model.EndpointSlice) { e.Ports = map[string]int{"metrics": 9090} })
		}, canary},
		{"header route", func(s *fixture) {
			s.scaleCanary(0, 0)
			s.route(model.Rule{Match: "header x", Selective: true, Targets: []model.Target{to("cart-canary", 1)}}, rule(to("cart-primary", 1)))
		}, canary},
		{"own Service selects nothing", func(s *fixture) { s.service("cart", "gone"); s.endpoints("cart", "v4", 0) }, stable[1:]},
		{"migration of an older Service", func(s *fixture) {
			change(s, installing(s), func(r *fakeRelease) { r.Created = epoch() })
		}, stable},
		{"first revision that once rolled out", func(s *fixture) {
			installing(s)
			change(s, s.scaleStable(0, 4), func(w *model.Workload) { w.RolledOut = true })
		}, stable},
		{"migration soon after an install", func(s *fixture) {
			installingSlowly(s)
			change(s, s.scaleCanary(0, 0), func(w *model.Workload) { w.RolledOut = true })
		}, stable},
		{"autoscaled up again", func(s *fixture) { scaledToZero(s); s.scaleStable(0, 1) }, stable},
		{"mirror only warns", func(s *fixture) {
			s.scaleCanary(0, 0)
			s.route(rule(to("cart-primary", 1), model.Target{Service: ref(model.KindService, "cart-canary"), Weight: 50, Mirror: true}))
		}, []string{"warning Service/cart-canary"}},

		{"healthy", func(*fixture) {}, nil},
		{"weight 0", func(s *fixture) { s.scaleCanary(0, 0); s.setWeight(0) }, nil},
		{"unrouted preview", func(s *fixture) { s.scaleCanary(0, 2); s.route(rule(to("cart-primary", 1))) }, nil},
		{"first install", func(s *fixture) { installing(s) }, nil},
		{"slow first install", installingSlowly, nil},
		{"autoscaled to zero", scaledToZero, nil},
		{"perhaps autoscaled to zero", func(s *fixture) { scaledToZero(s); s.source(model.KindDeployment, model.Syncing) }, nil},
		{"ExternalName", func(s *fixture) {
			s.scaleCanary(0, 0)
			change(s, s.service("cart-canary", "cart"), func(v *model.Service) { v.ExternalName = "cart.example" })
		}, nil},
		{"another cluster", func(s *fixture) {
			s.route(rule(model.Target{Service: ref(model.KindService, "far"), Weight: 1, WhyExternal: "is in another cluster"}))
		}, nil},
	})
}

func TestEmptyBackendExplains(t *testing.T) {
	for cause, given := range map[string]func(*fixture){
		"Deployment cart was scaled to 0 by flux":                   func(s *fixture) { s.scaleCanary(0, 0) },
		"Pod cart-0 is not ready: CrashLoopBackOff":                 func(s *fixture) { s.scaleCanary(0, 2) },
		"Its selector app=typo matches no workload of this release": func(s *fixture) { s.service("cart-canary", "typo"); s.scaleCanary(0, 2) },
	} {
		s := newFixture(model.OneShot)
		given(s)
		r := s.release()
		equal(t, "state", r.State, model.StateHarming)
		equal(t, "summary", r.Summary, "40% goes to cart-canary, which has no ready pods")
		equal(t, "cause", r.Hazards[0].Cause, cause)
	}
}

func TestWatchAlarmsAfterTheGrace(t *testing.T) {
	s := newFixture(model.Watch)
	s.release()
	s.scaleCanary(0, 0)
	equal(t, "expiry", s.Snapshot(s.now).Expires, epoch().Add(model.Grace))
	equal(t, "on the timeline at once", len(s.release().Changes), 2)
	equal(t, "harming within the grace", s.after(model.Grace-1).Harming(), false)

	r := s.after(1)
	equal(t, "state", r.State, model.StateHarming)
	equal(t, "since", r.Since, epoch())
	equal(t, "expiry once raised", s.Snapshot(s.now).Expires, time.Time{})

	s.scaleCanary(2, 2)
	equal(t, "harming once fixed", s.release().Harming(), false)
	s.scaleCanary(0, 0)
	equal(t, "harming without a new grace", s.release().Harming(), false)
}

func TestStaleDataKeepsAnAlarmButStartsNone(t *testing.T) {
	for lasted, want := range map[time.Duration]model.State{time.Second: model.StateUnknown, model.Grace: model.StateHarming} {
		s := newFixture(model.Watch)
		s.scaleCanary(0, 0)
		s.release()
		s.after(lasted)
		s.source(kindRouter, model.Stale)
		equal(t, "stale after "+lasted.String(), s.after(time.Minute).State, want)
	}
}

func TestHazardFromBeforeTheFirstLookNeedsNoGrace(t *testing.T) {
	began := epoch().Add(-time.Minute)
	for _, mode := range []model.Mode{model.OneShot, model.Watch} {
		s := emptyFixture(mode)
		s.install(4, 0)
		change(s, s.endpoints("cart-canary", "v4", 0), func(e *model.EndpointSlice) { e.Changed = began })
		equal(t, "since", s.release().Since, began)
	}
}

func TestUnknownIsNeitherZeroNorHealthy(t *testing.T) {
	source := func(kind model.Kind, state model.SourceState) func(*fixture) {
		return func(s *fixture) { s.source(kind, state) }
	}
	for _, tc := range []struct {
		name          string
		given         func(*fixture)
		cause         model.Cause
		share, canary string
	}{
		{"endpoints forbidden", source(model.KindEndpointSlice, model.Forbidden), model.CauseForbidden, "40", "?/2"},
		{"endpoints syncing", source(model.KindEndpointSlice, model.Syncing), model.CauseSyncing, "40", "?/2"},
		{"router unreachable", source(kindRouter, model.Unreachable), model.CauseUnreachable, "?", "2/2"},
		{"router missing", func(s *fixture) { s.remove(kindRouter, "cart") }, model.CauseMissing, "?", "2/2"},
		{"router malformed", func(s *fixture) { s.put(&model.Malformed{Meta: meta(kindRouter, "cart")}) }, model.CauseMalformed, "?", "2/2"},
		{"release malformed", func(s *fixture) { s.put(&model.Malformed{Meta: meta(model.KindCanary, "cart")}) }, model.CauseMalformed, "?", "?/?"},
		{"endpoints malformed", func(s *fixture) {
			broken := &model.Malformed{Meta: meta(model.KindEndpointSlice, "cart-canary-v4")}
			broken.Labels = model.Labels{"kubernetes.io/service-name": "cart-canary"}
			s.put(broken)
		}, model.CauseMalformed, "40", "?/2"},
		{"a stale router beside newer endpoints", func(s *fixture) {
			s.source(kindRouter, model.Stale)
			s.scaleCanary(0, 0)
		}, model.CauseStale, "40", "0/2"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := newFixture(model.OneShot)
			tc.given(s)
			r := s.release()
			equal(t, "state", r.State, model.StateUnknown)
			equal(t, "cause", r.Unknown[0].Cause, tc.cause)
			equal(t, "share", r.Share.String(), tc.share)
			equal(t, "canary", r.Canary.Fraction(), tc.canary)
			equal(t, "guard", model.GuardGate(r, model.GatePromotion).Outcome, model.CannotTell)
		})
	}
}
