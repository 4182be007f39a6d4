package migrate_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/generate"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// canaryWith adds fields to spec.service and to spec.analysis.
func canaryWith(provider, service, analysis string) []byte {
	return fmt.Appendf(nil, `
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: cart}
spec:
  provider: %s
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: cart}
  service: {port: 80, targetPort: 8080, %s}
  analysis: {interval: 10s, threshold: 5, stepWeight: 20, %s}`, provider, service, analysis)
}

// wantFindings checks that there is one for each text, which starts with its name, and is otherwise a part of it.
func (f *fixture) wantFindings(cluster *kube.Cluster, manifest []byte, want ...string) actions.Plan {
	f.Helper()
	action, err := plan(f.Context(), cluster, manifest, quick())
	f.ok(err)
	got := slices.DeleteFunc(action.Plan().Findings, func(finding actions.Finding) bool { return finding.Name == "new-service" })
	if !slices.EqualFunc(got, want, func(got actions.Finding, want string) bool {
		name, part, _ := strings.Cut(want, ": ")
		return got.Name == name && strings.Contains(fmt.Sprint(got), part)
	}) {
		f.Errorf("got %+v, want %q for\n%s", got, want, manifest)
	}
	return action.Plan()
}

// generated returns a manifest that has some texts, and on which migrate has no finding.
func (f *fixture) generated(kind model.Kind, texts ...string) []byte {
	f.Helper()
	manifest, err := generate.Manifest(f.Context(), f.admin, model.Ref{Kind: model.KindDeployment, Namespace: namespace, Name: app}, kind)
	f.ok(err)
	for _, text := range texts {
		if !strings.Contains(strings.Join(strings.Fields(string(manifest)), " "), text) {
			f.Errorf("no %q in\n%s", text, manifest)
		}
	}
	f.wantFindings(f.admin, manifest)
	return manifest
}

func (f *fixture) createRoutes(routes string) {
	f.Helper()
	f.create("virtualservices", `{apiVersion: networking.istio.io/v1, kind: VirtualService, metadata: {name: cart}, spec: {hosts: [cart], http: `+routes+`}}`)
}

func withPlainApp(t *testing.T, test func(*fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.deployForCanary()
		test(f)
	})
}

func TestThePrimaryServiceIsAsFlaggerWouldCreateIt(t *testing.T) {
	withPlainApp(t, func(f *fixture) {
		manifest := canaryWith("traefik", `trafficDistribution: PreferClose, primary: {labels: {scrape: "yes"}, annotations: {protocol: h2c}}`, "")
		var created string
		cluster := f.connect(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if request.Method == http.MethodPost && strings.HasSuffix(request.URL.Path, "/services") {
				body, _ := request.GetBody()
				content, _ := io.ReadAll(body)
				created = string(content)
			}
			return next.RoundTrip(request)
		})
		f.ok(move(f.Context(), cluster, manifest, quick(), nil))
		for _, want := range []string{`"labels":{"app":"cart-primary","scrape":"yes"}`, `"protocol":"h2c"`, `"trafficDistribution":"PreferClose"`} {
			if !strings.Contains(created, want) {
				f.Errorf("no %s in %s", want, created)
			}
		}
	})
}

func TestBinaryDataIsAFindingUntilTheConfigMapOptsOut(t *testing.T) {
	withPlainApp(t, func(f *fixture) {
		f.create("configmaps", `{apiVersion: v1, kind: ConfigMap, metadata: {name: cart}, binaryData: {store.jks: AAEC}}`)
		f.patch(schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}, "kubectl",
			`spec: {template: {spec: {volumes: [{name: trust, configMap: {name: cart}}]}}}`)
		time.Sleep(4 * podStartup)
		manifest := canaryWith("traefik", "", "")
		f.wantFindings(f.admin, manifest, "lost-config: binaryData.store.jks")
		f.patch(schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}, "kubectl", `metadata: {annotations: {flagger.app/config-tracking: disabled}}`)
		f.wantFindings(f.admin, manifest)
	})
}

func TestARoutersLabelIsAFindingAndIsGenerated(t *testing.T) {
	withPlainApp(t, func(f *fixture) {
		f.patch(traefikServices(), "kubectl", `metadata: {labels: {traffic-type: external}}`)
		f.wantFindings(f.admin, canaryWith("traefik", "", ""), "lost-labels: traffic-type")
		f.generated(model.KindCanary, "apex: labels: traffic-type: external")
	})
}

func TestATrafficPolicyIsAFindingAndIsGenerated(t *testing.T) {
	withPlainApp(t, func(f *fixture) {
		f.createRoutes(`[{route: [{destination: {host: cart}}]}]`)
		f.create("destinationrules", `{apiVersion: networking.istio.io/v1, kind: DestinationRule, metadata: {name: cart},
			spec: {host: cart, trafficPolicy: {loadBalancer: {consistentHash: {httpHeaderName: x-user}}, tls: {mode: SIMPLE}}}}`)
		f.wantFindings(f.admin, canaryWith("istio", "", ""), "traffic-policy: spec.service.trafficPolicy")
		f.generated(model.KindCanary, "httpHeaderName: x-user", "mode: SIMPLE")
	})
}

func TestGenerateTakesThePortThatTheRouteLeadsTo(t *testing.T) {
	withPlainApp(t, func(f *fixture) {
		f.patch(schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}, "kubectl", `spec: {template: {spec: {containers:
  [{name: app, image: "cart:1", ports: [{name: admin, containerPort: 9000}, {name: http, containerPort: 8080}]}]}}}`)
		f.patch(services(), "kubectl", `spec: {ports: [{name: admin, port: 9000, targetPort: 9000}, {name: http, port: 8080, targetPort: 8080}]}`)
		f.patch(traefikServices(), "kubectl", `spec: {weighted: {services: [{name: cart, port: 8080}]}}`)
		time.Sleep(4 * podStartup)
		f.generated(model.KindCanary, "port: 8080 portDiscovery: true portName: http")
	})
}

func TestSeveralRoutesNeedNamesInARollout(t *testing.T) {
	withPlainApp(t, func(f *fixture) {
		f.createRoutes(`[{name: api, match: [{uri: {prefix: /api}}], timeout: 30s, route: [{destination: {host: cart}}]}, {name: web, route: [{destination: {host: cart}}]}]`)
		manifest := f.generated(model.KindRollout, "routes: - api - web")
		before, _, _ := strings.Cut(string(manifest), "            routes:")
		_, after, _ := strings.Cut(string(manifest), "- web\n")
		f.wantFindings(f.admin, []byte(before+after), "invalid-spec: virtualService.routes")

		// One Canary has one timeout.
		deployment := model.Ref{Kind: model.KindDeployment, Namespace: namespace, Name: app}
		if _, err := generate.Manifest(f.Context(), f.admin, deployment, model.KindCanary); !errors.Is(err, actions.ErrRefused) || !strings.Contains(err.Error(), "lost-routes") {
			f.Errorf("generating a Canary ended in %v", err)
		}
		nearest, err := generate.Nearest(f.Context(), f.admin, deployment, model.KindCanary)
		if err != nil || !strings.Contains(string(nearest), "# migrate would refuse (lost-routes)") {
			f.Errorf("the nearest Canary is %s (%v)", nearest, err)
		}
	})
}

func TestAFieldThatIsNotUnderstoodIsAFindingByName(t *testing.T) {
	withPlainApp(t, func(f *fixture) {
		got := f.wantFindings(f.admin, canaryWith("traefik", "futureOption: hunter2", ""), "unknown-field: spec.service.futureOption")
		if strings.Contains(fmt.Sprint(got), "hunter2") {
			f.Errorf("the plan shows the value: %+v", got)
		}
		rollout := strings.Replace(string(f.generated(model.KindRollout)), "    canary:\n", "    canary:\n      futureOption: true\n", 1)
		f.wantFindings(f.admin, []byte(rollout), "unknown-field: spec.strategy.canary.futureOption")
	})
}

func TestAWebhookNeedsItsService(t *testing.T) {
	withPlainApp(t, func(f *fixture) {
		hook := func(url string) []byte { return canaryWith("traefik", "", `webhooks: [{name: test, url: "`+url+`"}]`) }
		for url, want := range map[string][]string{
			"http://cart.shop/":                     nil,
			"http://cart-canary.shop/":              nil,
			"https://hooks.example.com/":            nil,
			"http://example.com/":                   {"not-checked: outside the cluster"},
			"http://tester.shop/":                   {"missing-reference: Service shop/tester"},
			"http://tester.flagger-system/":         {"missing-reference: Service flagger-system/tester"},
			"http://tester.gone.svc/":               {"missing-reference: Service gone/tester"},
			"http://cart.shop.svc.cluster.local:81": {"missing-reference: port 81"},
		} {
			f.wantFindings(f.admin, hook(url), want...)
		}

		restricted := f.connect(func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if !strings.Contains(request.URL.Path, "/namespaces/tools/") {
				return next.RoundTrip(request)
			}
			return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody, Request: request}, nil
		})
		if err := f.wantFindings(restricted, hook("http://tester.tools/"), "not-checked: may not read").Blocked(); err != nil {
			f.Errorf("what may not be read blocks the plan: %v", err)
		}
	})
}

func TestGenerateTakesTheServiceThatRequestsComeBy(t *testing.T) {
	withPlainApp(t, func(f *fixture) {
		for _, name := range []string{"a-metrics", "web"} {
			f.create("services", `{apiVersion: v1, kind: Service, metadata: {name: `+name+`}, spec: {selector: {app: cart}, ports: [{name: http, port: 80, targetPort: 8080}]}}`)
		}
		f.patch(traefikServices(), "kubectl", `spec: {weighted: {services: [{name: web, port: 80}]}}`)
		time.Sleep(podStartup)
		manifest, err := generate.Nearest(f.Context(), f.admin, model.Ref{Kind: model.KindDeployment, Namespace: namespace, Name: app}, model.KindRollout)
		if err != nil || !strings.Contains(string(manifest), "stableService: web\n") {
			f.Errorf("got %s (%v)", manifest, err)
		}
	})
}

func TestARouteToAnotherNamespaceIsNotTheApps(t *testing.T) {
	for host, routed := range map[string]bool{
		"cart": true, "cart.shop.svc.cluster.local": true, "cart.staging.svc.cluster.local": false, "cart.example.com": false,
	} {
		withPlainApp(t, func(f *fixture) {
			f.createRoutes(`[{route: [{destination: {host: ` + host + `}}]}]`)
			if manifest := f.generated(model.KindRollout); strings.Contains(string(manifest), "virtualService") != routed {
				f.Errorf("with a route to %s, got\n%s", host, manifest)
			}
		})
	}
}

func TestASplitByHostNeedsThePolicyOnBothHosts(t *testing.T) {
	withPlainApp(t, func(f *fixture) {
		f.createRoutes(`[{route: [{destination: {host: cart}}]}]`)
		manifest := f.generated(model.KindRollout, "canaryService: cart-canary")
		addPolicy := func(host string) {
			f.create("destinationrules", `{apiVersion: networking.istio.io/v1, kind: DestinationRule, metadata: {name: `+host+`},
				spec: {host: `+host+`, trafficPolicy: {tls: {mode: SIMPLE}}}}`)
		}
		addPolicy("cart")
		f.wantFindings(f.admin, manifest, "traffic-policy: host cart-canary")
		addPolicy("cart-canary")
		f.wantFindings(f.admin, manifest)
	})
}

func TestOnlyAnAdaptersAnnotationOnTheAutoscalerBlocks(t *testing.T) {
	for key, blocks := range map[string]bool{"example.com/owner": false, "metric-config.external.queue.prometheus/query": true} {
		withPlainApp(t, func(f *fixture) {
			f.create("horizontalpodautoscalers", `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: cart, annotations: {`+key+`: x}},
				spec: {minReplicas: 2, maxReplicas: 4, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: cart}}}`)
			manifest := append(canaryWith("traefik", "", ""), "\n  autoscalerRef: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: cart}"...)
			if err := f.wantFindings(f.admin, manifest, "lost-annotations: "+key).Blocked(); (err != nil) != blocks {
				f.Errorf("with %s, got %v", key, err)
			}
		})
	}
}

func TestAPortThatTheIngressLeadsToCannotBeDroppedByForce(t *testing.T) {
	for _, port := range []string{"number: 80", "name: http"} {
		withPlainApp(t, func(f *fixture) {
			f.create("ingresses", `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: cart},
				spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: cart, port: {`+port+`}}}}]}}]}}`)
			kept := string(canaryWith("nginx", "portName: http", "")) + "\n  ingressRef: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: cart}"
			f.wantFindings(f.admin, []byte(kept))
			dropped := strings.NewReplacer("port: 80,", "port: 8000,", "portName: http", "portName: web").Replace(kept)
			if f.wantFindings(f.admin, []byte(dropped), "port-mismatch: drop port 80", "port-mismatch: Ingress cart").Overridable() {
				f.Errorf("--force would break the Ingress with port %s", port)
			}
		})
	}
}

func TestAnOrphanedServiceIsFoundWhileThePodsAreNotReady(t *testing.T) {
	withPlainApp(t, func(f *fixture) {
		f.create("services", `{apiVersion: v1, kind: Service, metadata: {name: metrics}, spec: {selector: {app: cart}, ports: [{port: 9090}]}}`)
		f.ok(f.sim.Scale(namespace, app, 0))
		time.Sleep(time.Minute)
		f.ok(f.sim.Scale(namespace, app, 2))
		f.wantFindings(f.admin, canaryWith("traefik", "", ""), "orphaned-service: Service metrics", "gitops")
	})
}
