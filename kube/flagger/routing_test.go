package flagger_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// inShop is a manifest whose type is "apiVersion Kind".
func inShop(kind, name, rest string) string {
	apiVersion, kind, _ := strings.Cut(kind, " ")
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: shop, uid: u, name: %s}, %s}", apiVersion, kind, name, rest)
}

func serviceFor(name, app string) string {
	return inShop("v1 Service", name, "spec: {selector: {app: "+app+"}}")
}

func deploymentOf(name string, replicas int) string {
	return inShop("apps/v1 Deployment", name, fmt.Sprintf("spec: {replicas: %d, template: {metadata: {labels: {app: %s}}}}", replicas, name))
}

// routed evaluates a running Canary with some objects, and no readable controller.
func routed(t *testing.T, spec string, manifests ...string) *model.Release {
	t.Helper()
	canary := inShop("flagger.app/v1beta1 Canary", "cart", "spec: {targetRef: {name: cart}, "+spec+"}, status: {phase: Progressing}")
	world := model.NewWorld(model.Options{})
	for _, kind := range model.ControllerKinds() {
		world.SetSource(model.Scope{Kind: kind}, model.Source{State: model.Forbidden})
	}
	for _, resource := range slices.Concat(decode.Builtins(), flagger.Resources(), router.Resources()) {
		world.SetSource(model.Scope{Kind: resource.Kind}, model.Source{State: model.Live})
		for _, manifest := range append(manifests, canary) {
			var loose unstructured.Unstructured
			if err := yaml.Unmarshal([]byte(manifest), &loose.Object); err != nil {
				t.Fatal(err)
			}
			if loose.GroupVersionKind().GroupKind() == resource.GroupKind() {
				world.Put(resource.Decode(&loose), time.Time{})
			}
		}
	}
	return world.Snapshot(time.Time{}).Releases[0]
}

func cartSplit() string {
	return inShop("split.smi-spec.io/v1alpha2 TrafficSplit", "cart", "spec: {backends: [{service: cart-primary, weight: 70}, {service: cart-canary, weight: 30}]}")
}

func TestProviderIsInferredFromTheRouter(t *testing.T) {
	const ref = "ingressRef: {name: web}"
	ingress := func(name, annotations, service string) string {
		return inShop("networking.k8s.io/v1 Ingress", name+", annotations: {"+annotations+"}", "spec: {defaultBackend: {service: {name: "+service+"}}}")
	}
	own := inShop("gateway.networking.k8s.io/v1 HTTPRoute", "cart", "spec: {rules: [{backendRefs: [{name: cart}]}]}")
	web := ingress("web", "", "cart")
	for want, tc := range map[string]struct {
		spec    string
		objects []string
	}{
		"smi":     {"", []string{own, cartSplit()}},
		"nginx":   {ref, []string{web, ingress("web-canary", "nginx.ingress.kubernetes.io/canary: 'true'", "cart-canary")}},
		"skipper": {ref, []string{web, ingress("web-canary", "zalando.org/backend-weights: '{}'", "cart-canary")}},
		"":        {"", []string{own}},
	} {
		r := routed(t, tc.spec, append(tc.objects, serviceFor("cart-primary", "cart-primary"))...)
		same(t, "provider", r.Provider, want)
		same(t, want+" is a gap", slices.ContainsFunc(r.Unknown, func(gap model.Gap) bool { return gap.Source == "provider" }), want == "")
	}
}

func TestServiceTarget(t *testing.T) {
	release := func(selected string) *model.Release {
		return routed(t, "provider: linkerd, targetRef: {kind: Service, name: cart}", cartSplit(), deploymentOf("old", 4), deploymentOf("new", 2),
			serviceFor("cart", selected), serviceFor("cart-primary", "old"), serviceFor("cart-canary", selected))
	}
	r := release("new")
	same(t, "release", fmt.Sprint(r.Stable.Workload, r.Canary.Workload, r.Size, r.Share, r.Unknown), "Deployment/old Deployment/new 4 30 []")
	same(t, "the selector is the revision", r.Template.Digest == release("old").Template.Digest, false)
}

func TestKnativeRevisionsMayRestAtZero(t *testing.T) {
	r := routed(t, "provider: knative, targetRef: {apiVersion: serving.knative.dev/v1, kind: Service, name: cart}",
		inShop("serving.knative.dev/v1 Service", "cart, annotations: {flagger.app/primary-revision: cart-1}", `status: {latestCreatedRevisionName: cart-2,
			traffic: [{revisionName: cart-2, latestRevision: true, percent: 30}, {revisionName: cart-1, percent: 70}]}`),
		deploymentOf("cart-1-deployment", 0), serviceFor("cart-1-private", "cart-1-deployment"),
		deploymentOf("cart-2-deployment", 0), serviceFor("cart-2-private", "cart-2-deployment"))
	same(t, "release", fmt.Sprint(r.Stable.Workload, r.Canary.Workload, r.Share), "Deployment/cart-1-deployment Deployment/cart-2-deployment 30")
	for _, hazard := range r.Hazards {
		if hazard.Severity == model.Critical {
			t.Errorf("false alarm: %v", hazard)
		}
	}
}
