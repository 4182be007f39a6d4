package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// routedCanary adds flow-style YAML fields to the Canary of a routedApp.
type routedCanary struct {
	routedApp
	spec, service, analysis string
	// target is set if it is not a Deployment. Such targets are in flagger.yaml.
	target string
}

func routedCanaries(namespace string) []routedCanary {
	const pair = "STABLE CANARY"
	app := func(name, object, path, wrote string, related ...string) routedApp {
		return routedApp{name: name, object: object, path: path, wrote: wrote, related: related}
	}
	proxied := func(a routedApp) routedApp {
		a.proxied = true
		return a
	}
	istio := func(name string) routedApp {
		return app(name, "virtualservices.v1beta1.networking.istio.io/"+name, "{.spec.http[-1:].route[*].weight}", pair)
	}
	gateway := func(name string) routedApp {
		return app(name, "httproutes.v1.gateway.networking.k8s.io/"+name, "{.spec.rules[-1:].backendRefs[*].weight}", pair)
	}
	const ingresses, nodes, affinity = "ingresses.v1.networking.k8s.io/", "virtualnodes.appmesh.k8s.aws/", "sessionAffinity: {cookieName: sticky}"
	upstream := "upstreams.gloo.solo.io/" + namespace + "-gloo-%supstream-80"
	return []routedCanary{
		// With no provider, and a controller that has no Deployment, signalbox must infer one.
		{routedApp: istio("istio")},
		{routedApp: istio("istio-affinity"), spec: "provider: istio", analysis: affinity},
		{routedApp: istio("daemonset"), target: "{apiVersion: apps/v1, kind: DaemonSet, name: daemonset}"},
		{routedApp: proxied(gateway("gateway")), spec: "provider: 'gatewayapi:v1'", service: "hosts: [gateway.lab], gatewayRefs: [{name: traefik}]"},
		{routedApp: gateway("gateway-affinity"), spec: "provider: 'gatewayapi:v1'", service: "hosts: [sticky.lab], gatewayRefs: [{name: traefik}]", analysis: affinity},
		{
			routedApp: proxied(app("traefik", "traefikservices.v1alpha1.traefik.io/traefik", "{.spec.weighted.services[*].weight}", pair)),
			spec:      "provider: traefik",
		},
		{
			routedApp: app("nginx", ingresses+"nginx-canary", "{.metadata.annotations}", `/canary-weight":"CANARY"`, ingresses+"nginx"),
			spec:      "provider: nginx, ingressRef: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: nginx}",
		},
		{
			routedApp: app("skipper", ingresses+"skipper-canary", `{.metadata.annotations.zalando\.org/backend-weights}`,
				`{"skipper-canary":CANARY,"skipper-primary":STABLE}`, ingresses+"skipper"),
			spec: "provider: skipper, ingressRef: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: skipper}",
		},
		{routedApp: app("contour", "httpproxies.v1.projectcontour.io/contour", "{.spec.routes[0].services[*].weight}", pair), spec: "provider: contour"},
		{
			routedApp: app("gloo", "routetables.v1.gateway.solo.io/gloo", "{.spec..weight}", pair, fmt.Sprintf(upstream, "primary"), fmt.Sprintf(upstream, "canary")),
			spec:      "provider: gloo",
		},
		{routedApp: app("kuma", "trafficroutes.v1alpha1.kuma.io/kuma", "{.spec.conf.split[*].weight}", pair), spec: "provider: kuma"},
		{
			routedApp: app("apisix", "apisixroutes.v2.apisix.apache.org/apisix-apisix-canary", "{.spec.http[0].backends[*].weight}", pair),
			spec:      "provider: apisix, routeRef: {apiVersion: apisix.apache.org/v2, kind: ApisixRoute, name: apisix}",
		},
		{routedApp: app("smi", "trafficsplits.v1alpha1.split.smi-spec.io/smi", "{.spec.backends[*].weight}", "CANARY STABLE"), spec: "provider: linkerd"},
		{
			routedApp: app("appmesh", "virtualrouters.v1beta2.appmesh.k8s.aws/appmesh", "{.spec..weight}", "CANARY STABLE", nodes+"appmesh-primary", nodes+"appmesh-canary"),
			spec:      "provider: 'appmesh:v1beta2'",
		},
		{
			routedApp: app("knative", "services.v1.serving.knative.dev/knative", "{.spec.traffic[*].percent}", "CANARY STABLE"),
			spec:      "provider: knative", target: "{apiVersion: serving.knative.dev/v1, kind: Service, name: knative}",
		},
	}
}

// yaml ends the plan at a closed gate, so that the last weight stays until the plan grows.
func (c routedCanary) yaml(s *scenario.Scenario, weights []int) string {
	target := c.target
	if target == "" {
		target = "{apiVersion: apps/v1, kind: Deployment, name: " + c.name + "}"
	}
	return fmt.Sprintf(`
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: %s}
spec: {targetRef: %s, service: {port: 80, targetPort: 8080, %s},
  analysis: {interval: 10s, threshold: 5, stepWeights: %s, webhooks: [{name: hold, type: confirm-promotion, url: %q}], %s}, %s}
`, c.name, target, c.service, strings.ReplaceAll(fmt.Sprint(weights), " ", ", "), s.Gate("confirm-promotion").URL, c.analysis, c.spec)
}

func TestSharesAreThoseThatFlaggerWrites(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Flagger: program.Flagger144, Traefik: program.Traefik3, Provider: "istio"})
	installRouterKinds(t, s)
	canaries := routedCanaries(s.Namespace)
	var apps []routedApp
	manifests := []string{routerManifest(t, s, "flagger.yaml"), sample.Loadtester{}.YAML()}
	for _, c := range canaries {
		apps = append(apps, c.routedApp)
		if app := (sample.App{Name: c.name, Replicas: 1, Route: sample.NoRoute}); c.target == "" {
			if c.name == "traefik" {
				app.Route = sample.TraefikService
			}
			manifests = append(manifests, app.YAML())
		}
	}
	for _, name := range []string{"knative-1-deployment", "knative-2-deployment"} {
		manifests = append(manifests, sample.App{Name: name, Replicas: 1, Route: sample.NoRoute}.YAML())
	}
	plan := func(weights ...int) {
		var planned []string
		for _, c := range canaries {
			planned = append(planned, c.yaml(s, weights))
		}
		s.Apply(planned...)
	}
	s.Apply(manifests...)
	plan(20)
	for _, c := range canaries {
		s.AwaitPhase(c.name, "Initialized")
	}
	expectShares(t, s, apps, 0)

	for _, c := range canaries {
		if c.target == "" {
			s.SetImage(c.name, c.name+":2")
		}
	}
	s.Kubectl("set", "image", "daemonset/daemonset", "app=daemonset:2")
	reportAsKnative(s, 0)

	weights := []int{20, 60}
	for i, weight := range weights {
		plan(slices.Clone(weights[:i+1])...)
		for _, app := range apps {
			app.awaitWritten(t, s, weight)
		}
		reportAsKnative(s, weight)
		expectShares(t, s, apps, weight)
		expectRequestsSplit(t, s, apps, weight)
	}
	captureRouters(t, s, "flagger", apps)
}

// reportAsKnative writes the status that Knative, which does not run here, would.
func reportAsKnative(s *scenario.Scenario, weight int) {
	s.Kubectl("patch", "services.serving.knative.dev/knative", "--type=merge", fmt.Sprintf(`--patch={"status": {
		"latestCreatedRevisionName": "knative-2", "traffic": [
			{"revisionName": "knative-2", "latestRevision": true, "percent": %d},
			{"revisionName": "knative-1", "latestRevision": false, "percent": %d}]}}`, weight, 100-weight))
}
