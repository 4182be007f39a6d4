package model_test

import (
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// idle ends the run as Flagger does.
func (s *fixture) idle() {
	s.status(func(c *model.ControllerStatus) { c.Lifecycle, c.Interval = model.Succeeded, 10*time.Second })
	s.scaleCanary(0, 0)
	s.setWeight(0)
}

func (s *fixture) setWeightAs(canary float64, writers ...string) {
	weighted := rule(to(s.primary(), 100-canary), to(s.canary(), canary))
	weighted.Writers = writers
	s.route(weighted)
}

func (s *fixture) scaleAs(replicas int, writer string) {
	s.endpoints(s.canary(), "v4", replicas)
	change(s, emptyFixture(model.OneShot).scaleCanary(replicas, replicas), func(w *model.Workload) { w.ScaledBy = model.Writers{writer} })
}

func (s *fixture) nodePort(port int) {
	change(s, emptyFixture(model.OneShot).service("cart", "cart-primary"), func(v *model.Service) {
		v.Ports, v.PortsBy = []model.ServicePort{{Name: "http", Port: 80, NodePort: port}}, model.Writers{"flagger"}
	})
}

// tick makes each of a number of writes, ten seconds apart.
func (s *fixture) tick(writes int, write func(i int)) *model.Release {
	s.release()
	for i := range writes {
		s.after(10 * time.Second)
		write(i)
		s.release()
	}
	return s.after(model.Grace)
}

func TestFlapping(t *testing.T) {
	writers := []string{"kustomize-controller", "flagger"}
	weights := func(s *fixture, i int) { s.setWeightAs(float64(40*(i%2)), writers[i%2]) }
	for _, tc := range []struct {
		name   string
		writes int
		write  func(s *fixture, i int)
		want   string
	}{
		{"weights", 3, weights, "Router/cart weights keeps changing between canary 40% and canary 0%. It is written by kustomize-controller and flagger"},
		{"replicas", 3, func(s *fixture, i int) { s.scaleAs(3-i%2, writers[i%2]) },
			"Deployment/cart replicas keeps changing between 2 and 3. It is written by kustomize-controller and flagger"},
		{"selector", 3, func(s *fixture, i int) { s.service("cart", []string{"cart", "cart-primary"}[i%2]) },
			"Service/cart selector keeps changing between app=cart-primary and app=cart. The cluster does not say who writes it"},
		{"nodePort", 3, func(s *fixture, i int) { s.nodePort(30000 + i) },
			"Service/cart nodePort keeps changing: 30000, 30001, 30002. It is written by flagger"},

		{"there and back", 2, weights, ""},
		{"nodePort changed once", 2, func(s *fixture, i int) { s.nodePort(30000 + i) }, ""},
		{"abort then retry", 6, func(s *fixture, i int) {
			s.lifecycle([]model.Lifecycle{model.Failed, model.Running}[i%2])
			weights(s, i)
		}, ""},
		{"promotion stepping back down", 4, func(s *fixture, i int) { s.setWeightAs([]float64{60, 40, 20, 0}[i], writers[i%2]) }, ""},
		{"a plan that steps down and up", 6, func(s *fixture, i int) {
			s.status(func(c *model.ControllerStatus) { c.FollowsRouter, c.Step = false, i+1 })
			weights(s, i)
		}, ""},
		{"Flagger starting over", 6, func(s *fixture, i int) { s.setWeightAs(float64(20*(i%2)), "flagger") }, ""},
		{"an autoscaler", 6, func(s *fixture, i int) { s.scaleAs(3-i%2, "kube-controller-manager") }, ""},
		{"status writes", 6, func(s *fixture, i int) { s.scaleCanary(1+i%2, 2) }, ""},
		{"relists", 6, func(s *fixture, i int) { s.source(kindRouter, []model.SourceState{model.Syncing, model.Live}[i%2]) }, ""},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := newFixture(model.Watch)
			got := ""
			for _, hazard := range s.tick(tc.writes, func(i int) { tc.write(s, i) }).Hazards {
				if hazard.Code == model.Flapping && hazard.Severity == model.Critical {
					got = hazard.Message + ". " + hazard.Cause
				}
			}
			equal(t, "hazard", got, tc.want)
			equal(t, "harming once it has settled", s.after(time.Minute).Harming(), false)
		})
	}
}

func TestSecondWriter(t *testing.T) {
	selector := func(writer string, ignoredBy ...model.GitOpsTool) func(*fixture) {
		return func(s *fixture) {
			change(s, s.service("cart", "cart-primary"), func(v *model.Service) { v.SelectorBy, v.IgnoredBy = model.Writers{writer}, ignoredBy })
		}
	}
	service, object := []string{"warning Service/cart"}, []string{"warning Router/cart"}
	testHazard(t, model.SecondWriter, model.Grace, []hazardCase{
		{"Flux on a selector", selector("kustomize-controller"), service},
		{"another tool's opt-out", selector("kustomize-controller", model.FluxHelm), service},
		{"Helm on replicas", func(s *fixture) { s.scaleAs(2, "helm") }, []string{"warning Deployment/cart"}},
		{"Flux shares the weights", func(s *fixture) { s.setWeightAs(40, "flagger", "helm-controller") }, object},
		{"Argo CD took the weights back", func(s *fixture) { s.idle(); s.setWeightAs(0, "argocd-controller") }, object},

		{"the controller alone", selector("flagger"), nil},
		{"a person", selector("kubectl-edit"), nil},
		{"opted out", selector("kustomize-controller", model.FluxKustomize), nil},
		{"Argo CD keeps the controller's weights", func(s *fixture) { s.idle(); s.setWeightAs(0, "argocd-controller", "flagger") }, nil},
		{"Argo CD wrote weights that nobody has changed", func(s *fixture) { s.setWeightAs(0, "argocd-controller") }, nil},
		{"tracking labels alone", func(s *fixture) {
			change(s, s.service("cart", "cart-primary"), func(v *model.Service) { v.Labels = model.Labels{"app.kubernetes.io/managed-by": "Helm"} })
		}, nil},
		{"not taken over yet", func(s *fixture) { selector("helm")(s); s.lifecycle(model.Initializing) }, nil},
	})
}

func TestLeftoverWorkload(t *testing.T) {
	runs := func(edit func(*model.Workload)) func(*fixture) {
		return func(s *fixture) { s.idle(); change(s, s.scaleCanary(2, 2), edit) }
	}
	beside := func(lifecycle model.Lifecycle) func(*fixture) {
		return func(s *fixture) {
			original := s.workload("legacy", 2, 2)
			s.rollout(func(c *model.ControllerStatus) {
				c.Lifecycle, c.ReplacedWorkloads = lifecycle, []*model.Workload{original}
			})
			s.setWeight(0)
		}
	}
	testHazard(t, model.LeftoverWorkload, 20*time.Second, []hazardCase{
		{"a Canary's target", runs(func(*model.Workload) {}), []string{"warning Deployment/cart"}},
		{"a Deployment beside a Rollout", beside(model.Initialized), []string{"warning Deployment/legacy"}},

		{"idle", (*fixture).idle, nil},
		{"in a run", func(s *fixture) { s.setWeight(0) }, nil},
		{"being taken over", beside(model.Initializing), nil},
		{"a migration under way", runs(func(w *model.Workload) { w.Migrating = true }), nil},
		{"pods that are the user's to run", func(s *fixture) {
			s.setWeight(0)
			s.status(func(c *model.ControllerStatus) { c.Lifecycle, c.ScaledElsewhere = model.Initialized, true })
		}, nil},
		{"the stable side has no pods", func(s *fixture) {
			beside(model.Initialized)(s)
			s.revision(2, "stable", 0)
			s.pin("cart-primary", "stable", 0)
		}, nil},
		{"terminating pods", runs(func(w *model.Workload) { w.Desired = model.Known(0) }), nil},
		{"a failed promotion left it serving", func(s *fixture) { s.lifecycle(model.Failed); s.setWeight(100) }, nil},
	})
}

func TestACanarySelectorThatFlipsHarmsOnlyIfRouted(t *testing.T) {
	for name, c := range map[string]struct {
		lifecycle model.Lifecycle
		weight    float64
		want      []string
	}{
		"after an abort":  {model.Failed, 0, nil},
		"with no traffic": {model.Running, 0, []string{"warning flapping Service/cart-canary"}},
		"with traffic":    {model.Running, 40, []string{"critical flapping Service/cart-canary"}},
	} {
		s := newFixture(model.Watch)
		s.lifecycle(c.lifecycle)
		s.setWeight(c.weight)
		if c.lifecycle == model.Failed {
			s.scaleCanary(0, 0)
		}
		flipped := s.tick(8, func(i int) { s.service("cart-canary", []string{"cart-primary", "cart"}[i%2]) })
		equal(t, name, hazardsOf(flipped), c.want)
	}
}
