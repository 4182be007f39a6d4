package e2e_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/load"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// heldCanary waits at 20% and at 60%. Its one check passes unless half the requests fail.
func heldCanary(s *scenario.Scenario, route sample.Route, provider string) {
	s.Deploy(sample.App{Name: "cart", Route: route})
	s.DeployLoadtester(1)
	canary := sample.Canary{
		Name: "cart", Provider: provider, Gateway: route == sample.HTTPRoute, StepWeights: []int{20, 60, 80}, Threshold: 100,
		Webhooks: []sample.Webhook{s.Gate("confirm-traffic-increase")},
	}
	manifest := canary.YAML()
	if route == sample.TraefikService {
		manifest += "\n    metrics: [{name: request-success-rate, interval: 20s, thresholdRange: {min: 50}}]"
	}
	s.Apply(manifest)
	s.AwaitPhase("cart", "Initialized")
	s.SetImage("cart", "cart:2")
	s.AwaitState("cart", "waiting")
	s.Expect(0, "approve", "cart", "--yes")
}

// loadStep sends requests for a step, from when the proxy has its weight.
func loadStep(s *scenario.Scenario, weight, failPercent int) *load.Load {
	awaitCanaryShare(s, weight)
	s.FailRequests("cart:2", failPercent)
	return s.Load("cart")
}

// awaitMeasured waits until a new process gives a step the figures that the load counted.
func awaitMeasured(t *testing.T, s *scenario.Scenario, weight float64, sent load.Report, flags ...string) {
	t.Helper()
	canary := float64(sent.Reached["cart:2"])
	share, errorPercent := 100*canary/float64(sent.Total), 100*float64(sent.Failed)/canary
	s.Eventually(fmt.Sprintf("the figures of the step at %v%%", weight), func() error {
		result := s.Expect(0, append([]string{"get", "cart", "-o", "json"}, flags...)...)
		steps := s.Report(result).Items[0].Steps
		got := steps[slices.IndexFunc(steps, func(step scenario.Step) bool { return step.Weight != nil && *step.Weight == weight })].Traffic
		if got == nil || got.Canary == nil || got.Canary.Share == nil || got.Canary.ErrorPercent == nil || got.Canary.P99Ms == nil ||
			math.Abs(*got.Canary.Share-share) > 2 || math.Abs(*got.Canary.ErrorPercent-errorPercent) > 2 || *got.Stable.ErrorPercent != 0 {
			return fmt.Errorf("the load counted %.1f%% and %.1f%% errors: %s", share, errorPercent, s.Run("get", "cart"))
		}
		t.Logf("at %v%%: share %v against %.2f, errors %v against %.2f", weight, *got.Canary.Share, share, *got.Canary.ErrorPercent, errorPercent)
		return nil
	})
}

// awaitFailingRefusal only plans: on a busy machine Prometheus can answer too late, and the write would go on.
func awaitFailingRefusal(s *scenario.Scenario, command ...string) {
	s.Eventually(command[0]+" to refuse the failing canary", func() error {
		if result := s.Run(append(command, "cart", "--dry-run")...); result.ExitCode != 1 || !strings.Contains(result.Stdout, "refused (failing-backend)") {
			return errors.New(result.String())
		}
		return nil
	})
}

// measuredRun is a release that start leaves waiting at 20%.
type measuredRun struct {
	stack    lab.Stack
	start    func(*scenario.Scenario)
	hasCheck bool
}

func TestMeasuredTrafficIsWhatTheLoadCounted(t *testing.T) {
	inParallel(t, testMeasuredTraffic, map[string]measuredRun{
		"flagger": {scenario.Flagger(program.Flagger144), func(s *scenario.Scenario) { heldCanary(s, sample.TraefikService, "traefik") }, true},
		"argo": {stack: scenario.Argo(program.Argo19), start: func(s *scenario.Scenario) {
			s.DeployRollout(sample.Rollout{Name: "cart", Strategy: sample.Traefik, Steps: "[{setWeight: 20}, {pause: {}}, {setWeight: 60}, {pause: {}}]"})
			s.SetRolloutImage("cart", "cart:2")
			s.AwaitState("cart", "waiting")
		}},
	})
}

func TestMeasuredTrafficOnGatewayAPIConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	testMeasuredTraffic(t, measuredRun{
		stack: lab.Stack{Flagger: program.Flagger144, Traefik: program.Traefik3},
		start: func(s *scenario.Scenario) { heldCanary(s, sample.HTTPRoute, "gatewayapi:v1") },
	})
}

func testMeasuredTraffic(t *testing.T, tc measuredRun) {
	tc.stack.Prometheus = true
	s := suite.New(t, tc.stack)
	tc.start(s)
	console := s.Terminal(80, 24, "cart")

	traffic, began := loadStep(s, 20, 5), time.Now()
	console.WaitForMatch(`cart-canary fails [\d.]+% of requests`)
	t.Logf("the console named it after %s", time.Since(began).Round(100*time.Millisecond))
	s.AwaitRequests(traffic, 4000)
	awaitMeasured(t, s, 20, traffic.Report())
	awaitFailingRefusal(s, "approve")
	awaitFailingRefusal(s, "promote", "--full")
	if tc.hasCheck {
		s.Eventually("the value of Flagger's own check", func() error {
			if check := s.Get("cart").Checks.Metrics[0]; check.Value == nil || math.Abs(*check.Value-95) > 2 || *check.Min != 50 {
				return fmt.Errorf("it reads %+v", check)
			}
			return nil
		})
	}
	first := traffic.Stop()
	s.Expect(0, "approve", "cart", "--yes", "--force", "--reason", "to measure the next step")

	traffic = loadStep(s, 60, 10)
	s.AwaitRequests(traffic, 4000)
	awaitMeasured(t, s, 60, traffic.Stop())
	awaitMeasured(t, s, 20, first, "--readonly")
	if step := s.Get("cart").Steps[0]; step.CanaryReady != nil || step.CanaryReadyAtLeast < 1 {
		t.Errorf("want a lower bound for a step that was not watched, got %+v", step)
	}
}

func TestAHealthyReleaseUnderLoadAndWhatIsNotMeasured(t *testing.T) {
	t.Parallel()
	stack := scenario.Argo(program.Argo19)
	stack.Prometheus = true
	s := suite.New(t, stack)
	s.DeployRollout(sample.Rollout{
		Name: "cart", Strategy: sample.Traefik, PreStop: 5, Options: "scaleDownDelaySeconds: 10",
		Steps: "[{setWeight: 20}, {pause: {duration: 10s}}, {setWeight: 60}, {pause: {}}]",
	})
	raised, traffic := watchHazards(s), s.LoadAt(50, "cart")
	s.SetRolloutImage("cart", "cart:2")
	s.AwaitState("cart", "waiting")
	// These outlast the 30 s in which a new weight may settle, and three intervals more.
	s.AwaitRequests(traffic, 2500)
	canary := func(flags ...string) scenario.Backend {
		return s.Report(s.Expect(0, append([]string{"get", "cart", "-o", "json"}, flags...)...)).Items[0].Routes[0].Backends[1]
	}
	awaitReason := func(reason string, flags ...string) {
		s.Eventually("no figures, since "+reason, func() error {
			if got := canary(flags...); got.Traffic != nil || !strings.Contains(got.NotMeasured, reason) {
				return fmt.Errorf("%+v", got)
			}
			return nil
		})
	}
	awaitFigures := func(flags ...string) {
		s.Eventually(fmt.Sprint("figures with ", flags), func() error {
			if got := canary(flags...); got.Traffic == nil || got.Traffic.ErrorPercent == nil {
				return fmt.Errorf("%+v", got)
			}
			return nil
		})
	}
	awaitFigures()
	for _, hazard := range raised() {
		t.Errorf("false alarm: %+v", hazard)
	}

	viewer := grant(s, "rolebinding", "viewer", role(t, s, "viewer", ""))
	awaitFigures(viewer)
	forwarder := grant(s, "rolebinding", "forwarder", role(t, s, "viewer", "services/proxy"))
	awaitReason("no permission to get services/proxy", forwarder)
	s.Kubectl("create", "role", "forward", "--verb=create,get", "--resource=pods/portforward")
	s.Kubectl("create", "rolebinding", "forward", "--role=forward", "--user="+s.Namespace+"-forwarder")
	// In the console, since port-forwards on a busy machine outlast the 1.5 s that a command gives Prometheus.
	console := s.Terminal(120, 40, "cart", forwarder, "--prometheus", s.Namespace+"/prometheus:9090")
	console.WaitForMatch(`cart-canary .*\n +[0-9.]+ req/s`)
	console.Press("ctrl+c")

	resume := s.PausePrometheus()
	awaitReason("did not answer in time", viewer)
	began := time.Now()
	s.Expect(0, "check", viewer)
	t.Logf("with Prometheus hanging, check took %s", time.Since(began).Round(10*time.Millisecond))
	resume()

	s.Kubectl("patch", "service", "cart-canary", "--type=merge", `-p={"spec":{"selector":{"nothing":"matches"}}}`)
	awaitReason("has no ready pods")
}

// documentedSeries are a backend's labels, as each proxy's documentation gives them. SIDE is primary or canary.
var documentedSeries = map[string]struct{ counter, histogram, labels, ok, failed string }{
	"istio": {
		"istio_requests_total", "istio_request_duration_milliseconds",
		`reporter="source",destination_service_namespace="NS",destination_service_name="istio-SIDE"`, `response_code="200"`, `response_code="503"`,
	},
	"nginx": {
		"nginx_ingress_controller_requests", "nginx_ingress_controller_request_duration_seconds",
		`namespace="ingress-nginx",exported_namespace="NS",ingress="nginx",service="nginx",canary="CANARY"`, `status="200"`, `status="502"`,
	},
	"smi": {
		"response_total", "response_latency_ms", `direction="outbound",dst_namespace="NS",dst_service="smi-SIDE"`,
		`classification="success",status_code="200"`, `classification="failure",status_code="500"`,
	},
	"contour": {"envoy_cluster_upstream_rq", "envoy_cluster_upstream_rq_time", `envoy_cluster_name="NS_contour-SIDE_80"`, `envoy_response_code="200"`, `envoy_response_code="503"`},
	"gloo": {
		"envoy_cluster_upstream_rq", "envoy_cluster_upstream_rq_time", `envoy_cluster_name="NS-gloo-SIDEupstream-80_NS"`, `envoy_response_code="200"`, `envoy_response_code="503"`,
	},
	"kuma": {"envoy_cluster_upstream_rq", "envoy_cluster_upstream_rq_time", `envoy_cluster_name="kuma-SIDE_NS_svc_80"`, `envoy_response_code="200"`, `envoy_response_code="503"`},
	"subsets": {
		"istio_requests_total", "istio_request_duration_milliseconds",
		`reporter="destination",destination_workload_namespace="NS",destination_workload="subsets",pod="POD"`, `response_code="200"`, `response_code="0"`,
	},
}

// writeSeries gives the stable side 80 requests a second and the canary 20, of which a tenth fail. All take 50 to 100 ms.
func writeSeries(namespace string, pods map[string]string, seconds int) string {
	var text strings.Builder
	for _, series := range documentedSeries {
		for side, rate := range map[string][2]int{"primary": {80, 0}, "canary": {18, 2}} {
			canary := map[string]string{"canary": namespace + "-nginx-canary-80"}[side]
			labels := strings.NewReplacer("NS", namespace, "SIDE", side, "CANARY", canary, "POD", pods[side]).Replace(series.labels)
			fmt.Fprintf(&text, "%[1]s{%[2]s,%[3]s} %[4]d\n%[1]s{%[2]s,%[5]s} %[6]d\n", series.counter, labels, series.ok, rate[0]*seconds, series.failed, rate[1]*seconds)
			bounds := []string{"50", "100", "+Inf"}
			if strings.HasSuffix(series.histogram, "_seconds") {
				bounds = []string{"0.05", "0.1", "+Inf"}
			}
			for i, bound := range bounds {
				fmt.Fprintf(&text, "%s_bucket{%s,le=%q} %d\n", series.histogram, labels, bound, min(i, 1)*(rate[0]+rate[1])*seconds)
			}
		}
	}
	return text.String()
}

func TestQueriesOfOtherProxiesReadTheirDocumentedSeries(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Flagger: program.Flagger144, Argo: program.Argo19, Traefik: program.Traefik2, Provider: "istio", Prometheus: true})
	installRouterKinds(t, s)
	// TrafficRoutes have no namespace, so Kuma's app has another name than in the test of shares.
	manifests, names := []string{routerManifest(t, s, "flagger.yaml"), sample.Loadtester{}.YAML()}, map[string]string{"subsets": "subsets"}
	for _, c := range routedCanaries(s.Namespace) {
		if key := c.name; documentedSeries[key].counter != "" {
			c.name = strings.Replace(c.name, "kuma", "measured-kuma", 1)
			names[key], manifests = c.name, append(manifests, sample.App{Name: c.name, Replicas: 1, Route: sample.NoRoute}.YAML(), c.yaml(s, []int{20}))
		}
	}
	s.Apply(manifests...)
	subsets := sample.Rollout{Name: "subsets", Strategy: sample.IstioSubsets, Steps: "[{setWeight: 20}, {pause: {}}]", TraefikGroup: lab.LegacyTraefikGroup}
	s.Apply(subsets.Routing(), subsets.YAML())
	s.AwaitRollout("subsets", "Healthy")
	s.SetRolloutImage("subsets", "subsets:2")
	s.AwaitRollout("subsets", "Paused")
	for key, name := range names {
		if key != "subsets" {
			s.AwaitPhase(name, "Initialized")
			s.SetImage(name, name+":2")
		}
	}
	status, began := s.Rollout("subsets"), time.Now()
	pods := map[string]string{"primary": "subsets-" + status.StableRS + "-abcde", "canary": "subsets-" + status.CurrentPodHash + "-abcde"}
	s.ServeMetrics(func() string {
		return strings.ReplaceAll(writeSeries(s.Namespace, pods, int(time.Since(began).Seconds())), `"kuma-`, `"measured-kuma-`)
	})

	for _, name := range names {
		s.Eventually("the figures of "+name, func() error {
			release := s.Get(name)
			for _, route := range release.Routes {
				for _, b := range route.Backends {
					if got := b.Traffic; b.Role == "canary" && got != nil && got.Share != nil && got.P99Ms != nil &&
						*got.Share == 20 && *got.ErrorPercent == 10 && *got.P50Ms == 75 && *got.P99Ms == 99.5 {
						return nil
					}
				}
			}
			return errors.New(s.Run("get", name).String())
		})
	}
}

func TestACheckWithNoValuesSaysWhatMatchesNothing(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Traefik: program.Traefik2, Prometheus: true})
	s.ServeMetrics(func() string {
		return `orders_total{exported_namespace="` + s.Namespace + `",app="cart",tier="web"} 7` + "\n"
	})
	want := map[string]string{
		`sum(orders_total{app="{{ target }}"})`:                      "",
		`sum(rate(order_total{app="{{ target }}"}[{{ interval }}]))`: "there is no metric order_total",
		`sum(orders_total{tier="web", app="{{ target }}-canary"})`:   `no series of orders_total has app="cart-canary"`,
		`sum(orders_total{app="cart",namespace="{{ namespace }}"})`:  "the scrape has renamed the label to exported_namespace",
	}
	var queries, metrics []string
	for query := range want {
		s.Apply(fmt.Sprintf("apiVersion: flagger.app/v1beta1\nkind: MetricTemplate\nmetadata: {name: m%d}\n"+
			"spec: {provider: {type: prometheus, address: 'http://prometheus.%s:9090'}, query: %q}", len(queries), s.Namespace, query))
		queries, metrics = append(queries, query), append(metrics, fmt.Sprintf("{name: m%d, templateRef: {name: m%[1]d}, thresholdRange: {max: 10}}", len(queries)))
	}
	s.Apply(sample.App{Name: "cart"}.YAML(), sample.Canary{Name: "cart", Provider: "traefik"}.YAML()+"\n    metrics: ["+strings.Join(metrics, ", ")+"]")
	s.Kubectl("patch", "canary", "cart", "--subresource=status", "--type=merge", `-p={"status":{"phase":"Progressing"}}`)

	s.Eventually("each check's value or cause", func() error {
		checks := s.Get("cart").Checks.Metrics
		for i, query := range queries {
			if i >= len(checks) || !strings.HasSuffix(checks[i].Why, want[query]) || (want[query] == "") != (checks[i].Value != nil && *checks[i].Value == 7) {
				return fmt.Errorf("for %s: %+v", query, checks)
			}
		}
		return nil
	})
}
