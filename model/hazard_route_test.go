package model_test

import (
	"slices"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

func TestBrokenReference(t *testing.T) {
	canary, object := []string{"critical Service/cart-canary"}, []string{"critical Router/cart"}
	broken := func(weight float64, edit func(*model.Target)) func(*fixture) {
		return func(s *fixture) {
			target := to("cart-canary", weight)
			edit(&target)
			s.route(rule(to("cart-primary", 60), target))
		}
	}
	noSubset := func(t *model.Target) { t.Broken = "has no subset v2" }
	testHazard(t, model.BrokenReference, model.Grace, []hazardCase{
		{"no such Service", func(s *fixture) { s.remove(model.KindService, "cart-canary") }, canary},
		{"no such port", broken(40, func(t *model.Target) { t.Port = "81" }), canary},
		{"no such subset", broken(40, noSubset), canary},
		{"not accepted", func(s *fixture) {
			s.route(model.Rule{Rejected: "NoMatchingParent", Targets: []model.Target{to("cart-primary", 1)}})
		}, object},
		{"every weight 0", func(s *fixture) { s.route(rule(to("cart-primary", 0), to("cart-canary", 0))) }, object},
		{"own Service gone, with no router", func(s *fixture) {
			s.status(func(c *model.ControllerStatus) { c.Routers = nil })
			s.remove(model.KindService, "cart")
		}, []string{"critical Service/cart"}},
		{"a mirror only warns", broken(40, func(t *model.Target) { t.Port, t.Mirror = "81", true }), []string{"warning Service/cart-canary"}},

		{"healthy", func(*fixture) {}, nil},
		{"unused subset", broken(0, noSubset), nil},
		{"Services unreadable", func(s *fixture) {
			s.remove(model.KindService, "cart-canary")
			s.source(model.KindService, model.Forbidden)
		}, nil},
		{"own Service not created yet", func(s *fixture) {
			s.status(func(c *model.ControllerStatus) { c.Routers, c.Lifecycle = nil, model.Initializing })
			s.remove(model.KindService, "cart")
		}, nil},
	})
}

func TestThinBackend(t *testing.T) {
	warning := []string{"warning Service/cart-primary"}
	short := func(edit func(*model.Workload)) func(*fixture) {
		return func(s *fixture) { s.setWeight(0); change(s, s.scaleStable(3, 4), edit) }
	}
	raised := func(age time.Duration) func(*fixture) {
		return func(s *fixture) {
			short(func(w *model.Workload) { w.ScaledBy = model.Writers{"kube-controller-manager"} })(s)
			pod := &model.Pod{Meta: meta(model.KindPod, "cart-primary-3")}
			pod.Owner, pod.Created = ref(model.KindReplicaSet, "cart-primary"), epoch().Add(-age)
			s.put(pod)
		}
	}
	testHazard(t, model.ThinBackend, 30*time.Second, []hazardCase{
		{"a pod short", short(func(*model.Workload) {}), warning},
		{"past maxUnavailable", short(func(w *model.Workload) { w.Rolling = true }), warning},
		{"an autoscaler's pod never starts", raised(time.Hour), warning},
		{"a canary kept small only warns", func(s *fixture) { s.scaleStable(20, 20); s.scaleCanary(1, 1) }, []string{"warning Service/cart-canary"}},

		{"healthy", func(*fixture) {}, nil},
		{"at the floor of its share", func(s *fixture) { s.scaleCanary(1, 2) }, nil},
		{"within maxUnavailable", short(func(w *model.Workload) { w.Rolling, w.MaxUnavailable = true, 1 }), nil},
		{"an autoscaler just raised N", raised(0), nil},
		{"a header route", func(s *fixture) {
			s.route(model.Rule{Selective: true, Targets: []model.Target{to("cart-canary", 1)}}, rule(to("cart-primary", 1)))
		}, nil},
		{"endpoints unreadable", func(s *fixture) { s.scaleStable(1, 4); s.source(model.KindEndpointSlice, model.Forbidden) }, nil},
	})
}

func TestThinBackendIsCriticalOnlyOnceItHasLasted(t *testing.T) {
	thin := func(mode model.Mode) *fixture {
		s := newFixture(mode)
		s.setWeight(0)
		s.scaleStable(1, 4)
		return s
	}
	equal(t, "in one look", raisedBy(thin(model.OneShot).release()), []string{"warning thin-backend"})

	s := thin(model.Watch)
	s.release()
	equal(t, "after 29s", raisedBy(s.after(29*time.Second)), nil)
	equal(t, "after 30s", raisedBy(s.after(time.Second)), []string{"critical thin-backend"})
}

func TestEmptySibling(t *testing.T) {
	listing := func(s *fixture, targets ...model.Target) {
		listed := rule(targets...)
		for _, target := range targets {
			listed.Required = append(listed.Required, target.Service)
		}
		s.route(listed)
	}
	testHazard(t, model.EmptySibling, model.Grace, []hazardCase{
		{"listed at weight 0", func(s *fixture) {
			s.scaleCanary(0, 0)
			listing(s, to("cart-primary", 100), to("cart-canary", 0))
		}, []string{"warning Service/cart-canary"}},
		{"the main backend behind a canary", func(s *fixture) {
			s.scaleStable(0, 0)
			s.route(model.Rule{Targets: []model.Target{to("cart-canary", 100)}, Required: []model.Ref{ref(model.KindService, "cart-primary")}})
		}, []string{"warning Service/cart-primary"}},

		{"a router that isolates its backends", func(s *fixture) { s.scaleCanary(0, 0); s.setWeight(0) }, nil},
		{"idle and not listed", func(s *fixture) { s.scaleCanary(0, 0); listing(s, to("cart-primary", 100)) }, nil},
		{"it has a share, and is an empty backend", func(s *fixture) { s.scaleCanary(0, 0); listing(s, to("cart-primary", 60), to("cart-canary", 40)) }, nil},
	})
}

func TestWeightDrift(t *testing.T) {
	says := func(weight float64, edit func(*model.ControllerStatus)) func(*fixture) {
		return func(s *fixture) {
			s.status(func(c *model.ControllerStatus) { c.Weight, c.Interval = model.Known(weight), 10*time.Second; edit(c) })
		}
	}
	unchanged := func(*model.ControllerStatus) {}
	testHazard(t, model.WeightDrift, 20*time.Second, []hazardCase{
		{"two points apart", says(42, unchanged), []string{"warning Router/cart"}},

		{"one point apart", says(41, unchanged), nil},
		{"a status that cannot be believed, as in WaitingPromotion", says(0, func(c *model.ControllerStatus) { c.Weight = model.Percent{} }), nil},
		{"promoting", says(0, func(c *model.ControllerStatus) { c.Lifecycle = model.Promoting }), nil},
		{"A/B", says(0, func(c *model.ControllerStatus) { c.Strategy = model.StrategyAB }), nil},
		{"blue/green", says(0, func(c *model.ControllerStatus) { c.Strategy = model.StrategyBlueGreen }), nil},
		{"weights out of 1000", func(s *fixture) {
			says(40, unchanged)(s)
			s.route(rule(to("cart-primary", 600), to("cart-canary", 400)))
		}, nil},
		{"router unreadable", func(s *fixture) { says(0, unchanged)(s); s.source(kindRouter, model.Forbidden) }, nil},
	})
}

func TestBypass(t *testing.T) {
	warning := []string{"warning Service/internal"}
	otherService := func(name string, edit func(*model.Service)) func(*fixture) {
		return func(s *fixture) { change(s, s.service(name, "cart"), edit) }
	}
	unchanged := func(*model.Service) {}
	beside := func(edit func(*model.ControllerStatus)) func(*fixture) {
		return func(s *fixture) { s.rollout(edit); s.service("internal", "cart") }
	}
	testHazard(t, model.Bypass, model.Grace, []hazardCase{
		{"only the pods that go", otherService("internal", unchanged), warning},
		{"both sides", func(s *fixture) {
			for _, side := range []*model.Workload{s.scaleStable(4, 4), s.scaleCanary(2, 2)} {
				change(s, side, func(w *model.Workload) { w.Template.Labels = model.Labels{"app": w.Name, "team": "shop"} })
			}
			otherService("internal", func(v *model.Service) { v.Selector = model.Labels{"team": "shop"} })(s)
		}, warning},
		{"every revision of a Rollout", beside(func(*model.ControllerStatus) {}), warning},

		{"healthy", func(*fixture) {}, nil},
		{"only stable pods", func(s *fixture) { s.service("internal", "cart-primary") }, nil},
		{"metrics by name", otherService("cart-metrics", unchanged), nil},
		{"metrics by port", otherService("internal", func(v *model.Service) { v.Ports = []model.ServicePort{{Name: "http-metrics"}} }), nil},
		{"headless", otherService("internal", func(v *model.Service) { v.Headless = true }), nil},
		{"preview by name", otherService("cart-preview", unchanged), nil},
		{"preview by the spec", beside(func(c *model.ControllerStatus) { c.Previews = []model.Ref{ref(model.KindService, "internal")} }), nil},
		{"a mesh's root Service", beside(func(c *model.ControllerStatus) { c.HasRootService = true }), nil},
		{"no split to go around", beside(func(c *model.ControllerStatus) { c.Routers = nil }), nil},
	})
}

func TestOneFaultRaisesOneHazard(t *testing.T) {
	for want, fault := range map[string]func(*fixture){
		"critical broken-reference": func(s *fixture) { s.remove(model.KindService, "cart-canary") },
		"critical empty-backend": func(s *fixture) {
			s.status(func(c *model.ControllerStatus) { c.Interval = time.Second })
			change(s, s.scaleCanary(0, 0), func(w *model.Workload) { w.ScaledBy = model.Writers{"kustomize-controller"} })
		},
		"critical stale-pin": func(s *fixture) { s.rollout(func(*model.ControllerStatus) {}); s.pin("cart-canary", "gone", 0) },
		"warning second-writer": func(s *fixture) {
			s.idle()
			change(s, s.scaleCanary(2, 2), func(w *model.Workload) { w.ScaledBy = model.Writers{"helm"} })
		},
	} {
		s := newFixture(model.Watch)
		fault(s)
		s.release()
		r := s.after(time.Hour)
		equal(t, "hazards", raisedBy(r), []string{want})
		if h := r.Hazards[0]; slices.Contains([]string{h.Message, h.Cause, h.Remedy, h.Brief, h.Object.Name}, "") {
			t.Errorf("%s has an empty field: %+v", want, h)
		}
	}
}

func raisedBy(r *model.Release) (raised []string) {
	for _, hazard := range r.Hazards {
		raised = append(raised, string(hazard.Severity)+" "+string(hazard.Code))
	}
	return raised
}
