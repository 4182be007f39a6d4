package model_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/signalbox-console/signalbox/model"
)

func podsOf(deployment string, ready int, labels model.Labels) model.PodClass {
	return model.PodClass{Workload: ref(model.KindDeployment, deployment), Labels: labels, Ready: ready, Ports: map[string]int{"http": 8080}}
}

func selecting(name string, selector model.Labels) *model.Service {
	return &model.Service{Meta: meta(model.KindService, name), Selector: selector, Ports: []model.ServicePort{{Port: 80, Target: "http"}}}
}

func cartWrite(before, after model.Topology) model.TopologyChange {
	return model.TopologyChange{
		Before: before, After: after, Entry: ref(model.KindService, "cart"), Required: 2,
		Own: []model.Ref{ref(model.KindDeployment, "cart"), ref(model.KindDeployment, "cart-primary")},
	}
}

func TestWhoWouldAnswerAfterAWrite(t *testing.T) {
	cart, route, rule := ref(model.KindService, "cart"), ref(kindRouter, "cart"), ref("DestinationRule", "cart")
	web, primary := model.Labels{"app": "cart", "part": "web"}, model.Labels{"app": "cart-primary", "part": "web"}
	worker := podsOf("worker", 6, model.Labels{"app": "cart", "part": "worker"})
	type change = func(model.Topology) model.Topology
	unchanged := func(t model.Topology) model.Topology { return t }
	with := func(pods model.PodClass) change {
		return func(t model.Topology) model.Topology { return t.WithPods(pods) }
	}
	switchTo := func(pods model.PodClass) change {
		return func(t model.Topology) model.Topology { return t.WithPods(pods).WithSelector(cart, pods.Labels) }
	}
	addCanaryService := func(t model.Topology) model.Topology {
		return t.WithService(selecting("cart-canary", model.Labels{"app": "cart"}))
	}
	shared := func(t model.Topology) model.Topology {
		return t.WithPods(worker).WithSelector(cart, model.Labels{"app": "cart"})
	}
	portless := func(pods model.PodClass) model.PodClass {
		pods.Ports = nil
		return pods
	}
	for name, c := range map[string]struct {
		given, write change
		want         []string
	}{
		"a switch to ready pods":   {unchanged, switchTo(podsOf("cart-primary", 2, primary)), nil},
		"a switch to too few":      {unchanged, switchTo(podsOf("cart-primary", 1, primary)), []string{"not-ready Service cart"}},
		"a switch to a lost port":  {unchanged, switchTo(portless(podsOf("cart-primary", 2, primary))), []string{"port-mismatch Service cart"}},
		"a wider selector":         {with(worker), func(t model.Topology) model.Topology { return t.WithSelector(cart, model.Labels{"app": "cart"}) }, []string{"foreign-pods Service cart"}},
		"a new Service, too wide":  {with(worker), addCanaryService, []string{"foreign-pods Service cart-canary"}},
		"a neighbour scaled to 0":  {with(podsOf("worker", 0, worker.Labels)), addCanaryService, []string{"foreign-pods Service cart-canary"}},
		"a neighbour with no port": {with(portless(worker)), addCanaryService, nil},
		"pods shared already":      {shared, addCanaryService, nil},
		"shared pods cut off":      {shared, switchTo(podsOf("cart-primary", 2, primary)), []string{"cut-off-pods Service cart"}},
		"new pods behind another app's Service": {
			func(t model.Topology) model.Topology {
				return t.WithPods(podsOf("other-primary", 2, primary)).WithService(selecting("other", model.Labels{"app": "cart-primary"}))
			},
			with(podsOf("cart-primary", 0, primary)), []string{"foreign-pods Service other"},
		},
		"a Service left on the old pods": {
			func(t model.Topology) model.Topology { return t.WithService(selecting("admin", web)) },
			func(t model.Topology) model.Topology {
				return switchTo(podsOf("cart-primary", 2, primary))(t).ScaledToZero(ref(model.KindDeployment, "cart"))
			},
			[]string{"orphaned-service Service admin"},
		},
		"a subset left on the old pods": {
			func(t model.Topology) model.Topology {
				t.Subsets = []model.ServiceSubset{{Rule: rule, Service: cart, Name: "v1", Labels: web}}
				return t
			},
			switchTo(podsOf("cart-primary", 2, primary)), []string{"orphaned-subset subset v1 of Service cart in DestinationRule/cart"},
		},
		"a route's Service deleted": {
			unchanged, func(t model.Topology) model.Topology { return t.Without(cart) },
			[]string{"orphaned-subset the route to Service cart in " + route.String()},
		},
	} {
		t.Run(name, func(t *testing.T) {
			before := c.given(model.Topology{
				Pods: []model.PodClass{podsOf("cart", 2, web)}, Services: []*model.Service{selecting("cart", web)},
				Routes: []model.RouteTarget{{Route: route, Service: cart, Port: "80"}},
			})
			var got []string
			for _, damage := range cartWrite(before, c.write(before)).Damage() {
				got = append(got, fmt.Sprint(damage.Kind, " ", damage.Path))
			}
			equal(t, "damage", got, c.want)
		})
	}
}

// The oracle walks single pods, and shares nothing with the projection.
func TestAHarmlessWriteKeepsEveryPodThatAnswers(t *testing.T) {
	labels := rapid.Custom(func(t *rapid.T) model.Labels {
		return rapid.MapOfN(rapid.SampledFrom([]string{"app", "part"}), rapid.SampledFrom([]string{"a", "b"}), 1, 2).Draw(t, "labels")
	})
	rapid.Check(t, func(t *rapid.T) {
		var before model.Topology
		for _, name := range []string{"cart", "cart-primary", "other"} {
			before = before.WithPods(podsOf(name, rapid.IntRange(1, 3).Draw(t, "ready"), labels.Draw(t, name)))
		}
		was, is := before.Pods[0].Labels, labels.Draw(t, "selector")
		before = before.WithService(selecting("cart", was))
		answering := func(selector model.Labels) (ours int, others bool) {
			for _, pods := range before.Pods {
				if slices.ContainsFunc(selector.Pairs(), func(pair string) bool { return !slices.Contains(pods.Labels.Pairs(), pair) }) {
					continue
				}
				if pods.Workload.Name == "other" {
					others = true
				} else {
					ours += pods.Ready
				}
			}
			return ours, others
		}
		had, shared := answering(was)
		has, shares := answering(is)

		damage := cartWrite(before, before.WithSelector(ref(model.KindService, "cart"), is)).Damage()

		equal(t, "harmless", len(damage) == 0, shared == shares && has >= min(had, 2))
		equal(t, "the selector before", before.Services[0].Selector, was)
	})
}

func TestAnIdleSubsetMayGoEmptyUnlessItIsRouted(t *testing.T) {
	cart, rule := ref(model.KindService, "cart"), ref("DestinationRule", "cart")
	stable, aborted := model.Labels{"app": "cart", "hash": "old"}, model.Labels{"app": "cart", "hash": "new"}
	before := model.Topology{Subsets: []model.ServiceSubset{{Rule: rule, Service: cart, Name: "canary", Labels: aborted}}}.
		WithPods(podsOf("cart", 2, stable)).WithPods(podsOf("cart", 1, aborted)).WithService(selecting("cart", model.Labels{"app": "cart"}))
	damage := func(idle model.Path) []model.Damage {
		change := cartWrite(before, before.WithSelector(cart, stable))
		change.IdleSubset = idle
		return change.Damage()
	}
	canary := model.Path{Through: rule, Service: cart, Subset: "canary"}
	if got := damage(model.Path{}); len(got) != 1 || got[0].Kind != model.OrphanedPath {
		t.Errorf("a subset in use: %v", got)
	}
	if got := damage(canary); len(got) > 0 {
		t.Errorf("an idle subset: %v", got)
	}
	before.Routes = []model.RouteTarget{{Route: ref(kindRouter, "cart"), Service: cart, Subset: "canary"}}
	if got := damage(canary); len(got) != 1 || got[0].Path.Through.Kind != kindRouter {
		t.Errorf("a routed subset: %v", got)
	}
}
