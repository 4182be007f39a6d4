package verb_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/flagger/loadtester"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// suspend keeps the simulated Flagger from mending what a test breaks.
func (f fixture) suspend() { f.settle(f.apply(f.plan(verb.Pause, "cart", ""))) }

func (f fixture) overwriteSelector(service, key, value string) {
	f.patchAs("someone", inShop(model.KindService, service), kube.Set(value, "spec", "selector", key))
	f.settle(nil)
}

func (f fixture) overwriteWeights(weights map[string]int) {
	var services []any
	for service, weight := range weights {
		services = append(services, map[string]any{"name": service, "port": 80, "weight": weight})
	}
	f.patchAs("someone", inShop(router.KindTraefikService, "pay"), kube.Set(services, "spec", "weighted", "services"))
	f.settle(nil)
}

func (f fixture) failPods(reason string) {
	for _, pod := range model.PodsOf(f.read("cart").Stable.Groups...) {
		f.failPod(pod, reason)
	}
	f.settle(nil)
}

func (f fixture) failPod(pod *model.Pod, reason string) {
	f.ok(f.cluster.PatchStatus(f.Context(), &pod.Meta, kube.Set(map[string]any{
		"conditions":        []any{map[string]any{"type": "Ready", "status": "False"}},
		"containerStatuses": []any{map[string]any{"name": "app", "state": map[string]any{"waiting": map[string]any{"reason": reason}}}},
	}, "status")))
}

func (f fixture) addIdleCanary(hooks ...demo.Hook) {
	f.settle(errors.Join(
		f.sim.AddApp(demo.App{Namespace: "shop", Name: "pay"}),
		f.sim.AddCanary(demo.Canary{Namespace: "shop", Name: "pay", Steps: []int{50}, Hooks: hooks}),
	))
}

func (f fixture) wantFixed(name, stage string) {
	f.Helper()
	action := f.plan(verb.Fix, name, "")
	if plan := action.Plan(); len(plan.Stages) == 0 || !strings.Contains(plan.Stages[0], stage) {
		f.Fatalf("want a stage with %q, got %+v", stage, plan)
	}
	f.settle(f.apply(action))
	r := f.read(name)
	if len(r.Hazards) > 0 || !slices.ContainsFunc(r.Events, func(e *model.Event) bool { return e.Reason == "Repaired" }) {
		f.Errorf("want an Event and no hazard, got %+v", r.Hazards)
	}
}

func TestFixEndsAHazard(t *testing.T) {
	for name, c := range map[string]struct {
		release, stage string
		fault          func(fixture)
	}{
		"a Canary's selector": {"cart", "Service/cart-primary select app=cart-primary", func(f fixture) {
			f.suspend()
			f.overwriteSelector("cart-primary", "tier", "web")
		}},
		"the app's Service on an idle canary": {"pay", "Service/pay select app=pay-primary", func(f fixture) {
			f.addIdleCanary()
			f.ok(f.apply(f.plan(verb.Pause, "pay", "")))
			f.overwriteSelector("pay", "app", "pay")
		}},
		"a Rollout's selector": {"search", "Service/search-canary select app=search," + argo.PinLabel, func(f fixture) {
			f.overwriteSelector("search-canary", "app", "other")
		}},
		"weight on an idle canary": {"pay", "the canary 0%", func(f fixture) {
			f.addIdleCanary()
			f.ok(f.apply(f.plan(verb.Pause, "pay", "")))
			f.overwriteWeights(map[string]int{"pay-primary": 50, "pay-canary": 50})
		}},
		"a canary dropped in mid-run": {"pay", "the canary 50%", func(f fixture) {
			f.addIdleCanary(demo.Hook{Name: "step", Type: demo.ConfirmTrafficIncrease, URL: demo.GateURL})
			f.settle(f.sim.SetImage("shop", "pay", "pay:2"))
			f.ok(f.apply(f.plan(verb.Approve, "pay", "")))
			f.ok(f.apply(f.plan(verb.Pause, "pay", "")))
			f.overwriteWeights(map[string]int{"pay-primary": 100})
		}},
		"an emptied canary":  {"cart", "Scale Deployment/cart to", func(f fixture) { f.settle(f.sim.Scale("shop", "cart", 0)) }},
		"an emptied primary": {"cart", "Scale Deployment/cart-primary to", func(f fixture) { f.settle(f.sim.Scale("shop", "cart-primary", 0)) }},
		"a selector pinned to a revision that is gone": {"search", "Service/search select app=search," + argo.PinLabel, func(f fixture) {
			f.patchAs("someone", inShop(model.KindService, "search"), kube.Set(map[string]string{"app": "old", argo.PinLabel: "5b7f"}, "spec", "selector"))
			f.settle(nil)
		}},
		"crashing pods": {"cart", "Evict", func(f fixture) { f.failPods("CrashLoopBackOff") }},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(f fixture) {
				c.fault(f)
				if h, _ := f.read(c.release).Repairable(""); !strings.Contains(h.Remedy, "`signalbox fix "+c.release+" -n shop`") {
					f.Errorf("the remedy is %q", h.Remedy)
				}
				f.wantFixed(c.release, c.stage)
			})
		})
	}
}

func TestNoReasonMakesARepairThatWouldNotHelp(t *testing.T) {
	for why, fault := range map[string]func(fixture){
		"has no hazard to fix": func(fixture) {},
		"nor could a new one":  func(f fixture) { f.failPods("ImagePullBackOff") },
		"would select no ready pod": func(f fixture) {
			f.suspend()
			f.failPods("Waiting")
			f.overwriteSelector("cart-primary", "app", "other")
		},
		"would also select Pod/other": func(f fixture) {
			f.suspend()
			f.overwriteSelector("cart-primary", "app", "nothing")
			f.settle(f.sim.AddApp(demo.App{Namespace: "shop", Name: "other"}))
			f.patchAs("someone", inShop(model.KindDeployment, "other"),
				kube.Set("cart-primary", "spec", "selector", "matchLabels", "app"), kube.Set("cart-primary", "spec", "template", "metadata", "labels", "app"))
			f.settle(nil)
		},
		"would scale it down again": func(f fixture) {
			f.patchAs("keda", inShop(model.KindDeployment, "cart"), kube.Set(0, "spec", "replicas"))
			f.settle(nil)
		},
	} {
		t.Run(why, func(t *testing.T) {
			simulate(t, func(f fixture) {
				fault(f)
				if plan := f.plan(verb.Fix, "cart", "a drill").Plan(); !errors.Is(plan.Blocked(), actions.ErrRefused) || !strings.Contains(fmt.Sprint(plan.Findings), why) {
					f.Errorf("got %+v", plan)
				}
			})
		})
	}
}

func TestFixLeavesWhatSomeoneHasMendedSinceThePlan(t *testing.T) {
	simulate(t, func(f fixture) {
		f.settle(f.sim.Scale("shop", "cart", 0))
		planned := f.plan(verb.Fix, "cart", "")
		f.settle(f.sim.Scale("shop", "cart", 7))
		f.refused(planned, "since the plan was shown; nothing was written")
	})
}

func TestFixSaysWhenItsWriteIsPutBack(t *testing.T) {
	simulate(t, func(f fixture) {
		f.settle(f.sim.Scale("shop", "cart", 0))
		err := f.plan(verb.Fix, "cart", "").Apply(f.Context(), func(progress actions.Progress) {
			if progress.Stage == 0 && progress.Done {
				f.patchAs("a-script", inShop(model.KindDeployment, "cart"), kube.Set(0, "spec", "replicas"))
			}
		})
		if !errors.Is(err, actions.ErrRefused) || !strings.Contains(err.Error(), "a-script") {
			f.Errorf("got %v", err)
		}
	})
}

func TestFixStopsAtAReplacementThatIsNoBetter(t *testing.T) {
	simulate(t, func(f fixture) {
		f.suspend()
		set := f.read("cart").Stable.Groups[0].Owner
		f.failPods("CrashLoopBackOff")
		f.settle(f.sim.SetImage("shop", "cart-primary", "cart:crash"))
		f.ok(actions.RetryConflicts(f.Context(), func(ctx context.Context) error {
			containers, _, _ := unstructured.NestedSlice(f.get(inShop(model.KindDeployment, "cart-primary")).Object, "spec", "template", "spec", "containers")
			_, err := f.cluster.Patch(ctx, new(decode.Meta(set.Kind, f.get(set))), kube.Set(containers, "spec", "template", "spec", "containers"))
			return err
		}))
		f.settle(nil)
		f.refused(f.plan(verb.Fix, "cart", ""), "is no better")
	})
}

func TestFixClosesAGateLeftOpenButNotForARun(t *testing.T) {
	simulate(t, func(f fixture) {
		f.addIdleCanary(demo.Hook{Name: "start", Type: demo.ConfirmRollout, URL: demo.GateURL})
		r := f.read("pay")
		pods, err := f.cluster.ReadyPods(f.Context(), r.Gates[0].Service, r.Gates[0].Port)
		f.ok(err)
		flag := flagger.FlagOf(model.GateRollout)
		f.ok(loadtester.SetOpen(f.Context(), f.cluster, pods[0], r.Ref, flag, true))
		f.wantFixed("pay", "Close the confirm-rollout gate")
		if open, err := loadtester.IsOpen(f.Context(), f.cluster, pods[0], r.Ref, flag); open || err != nil {
			f.Errorf("open is %t: %v", open, err)
		}

		f.ok(loadtester.SetOpen(f.Context(), f.cluster, pods[0], r.Ref, flag, true))
		planned := f.plan(verb.Fix, "pay", "")
		f.settle(f.sim.SetImage("shop", "pay", "pay:2"))
		f.refused(planned, "nothing was written")
	})
}

func TestFixWarnsOfADeliveryAndSuspendsIt(t *testing.T) {
	simulate(t, func(f fixture) {
		f.deliver(model.KindKustomization, "interval: 5m")
		f.patchAs("kustomize-controller", inShop(model.KindDeployment, "cart"), kube.Set(0, "spec", "replicas"))
		f.settle(nil)
		if findings := fmt.Sprint(f.plan(verb.Fix, "cart", "").Plan().Findings); !strings.Contains(findings, "--suspend-delivery") {
			f.Errorf("got %s", findings)
		}
		action, err := verb.Plan(f.Context(), f.cluster, verb.Request{Verb: verb.Fix, SuspendDelivery: true, Request: actions.Request{Release: inShop("", "cart")}})
		f.ok(err)
		f.ok(f.apply(action))
		if r := f.read("cart"); len(r.SuspendedDeliveries) != 1 || r.Harming() {
			f.Errorf("suspended %v, with %+v", r.SuspendedDeliveries, r.Hazards)
		}
	})
}

func TestFixUnpinsAServiceWhoseRolloutIsGone(t *testing.T) {
	simulate(t, func(f fixture) {
		f.settle(f.sim.AddApp(demo.App{Namespace: "other", Name: "pay"}))
		ref := model.Ref{Namespace: "other", Name: "pay"}
		request := verb.Request{Verb: verb.Fix, Request: actions.Request{Release: ref}}
		if _, err := verb.Plan(f.Context(), f.cluster, request); !errors.Is(err, actions.ErrBadInput) {
			f.Errorf("with no pin: got %v", err)
		}
		ref.Kind = model.KindService
		f.patchAs("someone", ref, kube.Set("5b7f", "spec", "selector", argo.PinLabel))
		f.settle(nil)
		action, err := verb.Plan(f.Context(), f.cluster, request)
		f.ok(err)
		f.ok(f.apply(action))
		f.refused(action, "has changed since the plan was shown")
	})
}

// withholding forbids every request for one resource.
type withholding struct {
	http.RoundTripper
	resource string
}

func (w withholding) RoundTrip(r *http.Request) (*http.Response, error) {
	if strings.HasSuffix(r.URL.Path, "/"+w.resource) {
		return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
	}
	return w.RoundTripper.RoundTrip(r)
}

func TestFixRefusesOnWhatItCannotRead(t *testing.T) {
	for _, resource := range []string{"pods", "endpointslices", "traefikservices"} {
		simulate(t, func(f fixture) {
			f.suspend()
			f.overwriteSelector("cart-primary", "app", "other")
			config := f.sim.Config()
			config.Wrap(func(next http.RoundTripper) http.RoundTripper { return withholding{next, resource} })
			cluster, err := kube.New(config, kube.Identity{}, feed.Resources())
			f.ok(err)
			action, err := verb.Plan(f.Context(), cluster, verb.Request{Verb: verb.Fix, Request: actions.Request{
				Release: inShop("", "cart"), Override: actions.Override{Force: true, Reason: "a drill"},
			}})
			if err == nil {
				err = action.Plan().Blocked()
			}
			if !errors.Is(err, actions.ErrCannotTell) {
				f.Errorf("without %s: got %v", resource, err)
			}
		})
	}
}

func TestFixLeavesItsFieldToHelm(t *testing.T) {
	simulate(t, func(f fixture) {
		f.deliver(model.KindHelmInstall, "")
		f.patchAs("helm", inShop(model.KindDeployment, "cart"), kube.Set(0, "spec", "replicas"))
		f.settle(nil)
		action := f.plan(verb.Fix, "cart", "")
		f.ok(f.apply(action))
		writers := decode.Writers(f.get(inShop(model.KindDeployment, "cart")), "spec", "replicas")
		if findings := fmt.Sprint(action.Plan().Findings); !strings.Contains(findings, "next helm upgrade") || slices.Contains(writers, kube.FieldManager) {
			f.Errorf("the plan says %s, and %v own the replicas", findings, writers)
		}
	})
}

// drifted is a Rollout whose status has the canary at 10%, behind a router that sends it nothing.
func drifted(otherRoutes string) []string {
	return replaced(pausedAt10(""), "phase: Paused,", "phase: Paused, canary: {weights: {canary: {weight: 10}, stable: {weight: 90}}},",
		split("", "cart", 10), split(otherRoutes, "cart", 0))
}

func TestFixGivesAnAbortedRevisionNoTraffic(t *testing.T) {
	standStill(t, drifted(""), func(s still) {
		time.Sleep(time.Minute)
		s.wantPlan(s.plan(verb.Fix, ""), false, "the canary 10%")
		s.patch("Rollout", "cart", `{"status": {"abort": true}}`, "status")
		s.wantPlan(s.plan(verb.Fix, "a drill"), true, "has been aborted")
	})
}

func TestFixMayLowerAFailingCanarysShareButNotRaiseIt(t *testing.T) {
	simulate(t, func(f fixture) {
		f.ok(f.sim.AddPrometheus())
		f.addIdleCanary(demo.Hook{Name: "step", Type: demo.ConfirmTrafficIncrease, URL: demo.GateURL})
		f.settle(f.sim.SetImage("shop", "pay", "pay:2"))
		f.ok(f.apply(f.plan(verb.Approve, "pay", "")))
		f.ok(f.apply(f.plan(verb.Pause, "pay", "")))
		f.sim.FailRequests("pay:2", 20)
		f.overwriteWeights(map[string]int{"pay-primary": 70, "pay-canary": 30})
		f.refused(f.plan(verb.Fix, "pay", ""), "failing-backend")
		f.overwriteWeights(map[string]int{"pay-primary": 20, "pay-canary": 80})
		f.ok(f.apply(f.plan(verb.Fix, "pay", "")))
	})
}

func TestFixLeavesTheWeightsOfARuleForSomeUsers(t *testing.T) {
	const testers = `{name: testers, match: [{headers: {x-beta: {exact: "yes"}}}],
		route: [{destination: {host: cart}, weight: 0}, {destination: {host: cart-canary}, weight: 100}]},`
	for _, c := range []struct{ router, status int }{{0, 10}, {10, 0}} {
		standStill(t, replaced(drifted(testers), split(testers, "cart", 0), split(testers, "cart", c.router)), func(s still) {
			s.patch("Rollout", "cart", fmt.Sprintf(`{"status": {"canary": {"weights": {"canary": {"weight": %d}}}}}`, c.status), "status")
			time.Sleep(time.Minute)
			s.ok(s.apply(s.plan(verb.Fix, "")))
			var weights []string
			for _, route := range s.read().Routes {
				weights = append(weights, route.CanaryShare().String())
			}
			if !slices.Equal(weights, []string{"100", strconv.Itoa(c.status)}) {
				s.Errorf("from %d%%, the canary has %v of the testers and the rest", c.router, weights)
			}
		})
	}
}

func (s still) read() *model.Release {
	s.Helper()
	release, err := actions.Reread(s.Context(), s.cluster, inShop("", "cart"))
	s.ok(err)
	return release
}

func TestFixDoesNotGiveEveryoneTheWeightOfMatchedUsers(t *testing.T) {
	objects := canaryAt20("", `match: [{headers: {x-beta: {exact: "yes"}}}]`, 4)
	standStill(t, replaced(objects, split("", "cart-primary", 20), split("", "cart-primary", 0)), func(s still) {
		time.Sleep(time.Minute)
		s.wantPlan(s.plan(verb.Fix, ""), true, "no repair for this weight-drift")
	})
}

func TestFixDoesNotOverlookAPodBetweenTwoCrashes(t *testing.T) {
	for _, inPlan := range []bool{true, false} {
		simulate(t, func(f fixture) {
			f.suspend()
			f.failPods("CrashLoopBackOff")
			last := func() *model.Pod {
				pods := slices.DeleteFunc(model.PodsOf(f.read("cart").Stable.Groups...), func(pod *model.Pod) bool { return !pod.IsUnready() })
				return pods[len(pods)-1]
			}
			if !inPlan {
				f.failPod(last(), "Starting")
			}
			planned := f.plan(verb.Fix, "cart", "")
			if !inPlan {
				f.failPod(last(), "CrashLoopBackOff")
				f.refused(planned, "crashes too")
				return
			}
			f.failPod(last(), "Starting")
			if err := f.apply(planned); !errors.Is(err, actions.ErrTimeout) {
				f.Errorf("with a pod that neither crashes again nor gets ready: got %v", err)
			}
		})
	}
}

func TestFixLeavesAThirdBackendsShareInAnotherRoute(t *testing.T) {
	const old = `{name: old, match: [{uri: {prefix: /old}}],
		route: [{destination: {host: cart}, weight: 50}, {destination: {host: cart-canary}, weight: 0}, {destination: {host: legacy}, weight: 50}]},`
	objects := drifted(route("new", "host: cart", "host: cart-canary") + old)
	standStill(t, append(replaced(objects, "weight: 90}, {", "weight: 70}, {", "cart-canary}, weight: 10}", "cart-canary}, weight: 30}"), service("legacy", "app: legacy", 1)...), func(s still) {
		time.Sleep(time.Minute)
		s.wantPlan(s.plan(verb.Fix, ""), true, "also leads to legacy")
	})
}

func TestFixLeavesARouteThatTheRolloutDoesNotList(t *testing.T) {
	const own = `{name: own, match: [{uri: {prefix: /own}}], route: [{destination: {host: cart}, weight: 95}, {destination: {host: cart-canary}, weight: 5}]},`
	standStill(t, drifted(own), func(s still) {
		time.Sleep(time.Minute)
		s.wantPlan(s.plan(verb.Fix, ""), true, "does not list route own")
	})
}
