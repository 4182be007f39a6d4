package router_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// contract is what a real controller wrote for a router at a weight of 60.
type contract struct {
	fixture string
	routing model.Router
	want    string
	// unweighted is the last rule's shares with every weight taken out.
	unweighted string
}

func contracts() []contract {
	const ns = "shop"
	ref := func(kind model.Kind, name string) model.Ref { return model.Ref{Kind: kind, Namespace: ns, Name: name} }
	flagger := func(app string) string { return app + "-primary 40, " + app + "-canary 60" }
	argo := func(app string) string { return app + " 40, " + app + "-canary 60" }
	canaryFirst := func(app, stable string) string { return app + "-canary 60, " + app + stable + " 40" }
	return []contract{
		{"flagger-istio", router.Istio{Namespace: ns, Name: "istio"}, flagger("istio"), "0 0"},
		{
			"flagger-istio-affinity", router.Istio{Namespace: ns, Name: "istio-affinity"},
			"istio-affinity-primary 0, istio-affinity-canary 100; " + flagger("istio-affinity"), "0 0",
		},
		{"flagger-gateway", router.GatewayAPI{Kind: router.KindHTTPRoute, Namespace: ns, Name: "gateway"}, flagger("gateway"), "50 50"},
		{
			"flagger-gateway-affinity", router.GatewayAPI{Kind: router.KindHTTPRoute, Namespace: ns, Name: "gateway-affinity"},
			"gateway-affinity-primary 0, gateway-affinity-canary 100; " + flagger("gateway-affinity"), "50 50",
		},
		{"flagger-traefik", router.Traefik{Namespace: ns, Name: "traefik"}, flagger("traefik"), "50 50"},
		{"flagger-nginx", router.Nginx{Namespace: ns, Ingress: "nginx", CanaryIngress: "nginx-canary"}, argo("nginx"), "100 0"},
		{"flagger-skipper", router.Skipper{Namespace: ns, Ingress: "skipper", CanaryIngress: "skipper-canary"}, flagger("skipper"), "50 50"},
		{"flagger-contour", router.Contour{Namespace: ns, Name: "contour"}, flagger("contour"), "50 50"},
		{"flagger-gloo", router.SingleObject{Kind: router.KindRouteTable, Namespace: ns, Name: "gloo"}, flagger("gloo"), "0 0"},
		{"flagger-kuma", router.SingleObject{Kind: router.KindTrafficRoute, Name: "kuma"}, flagger("kuma"), "0 0"},
		{"flagger-apisix", router.APISIX{Namespace: ns, Name: "apisix-apisix-canary"}, flagger("apisix"), "50 50"},
		{"flagger-smi", router.SingleObject{Kind: router.KindTrafficSplit, Namespace: ns, Name: "smi"}, canaryFirst("smi", "-primary"), "0 0"},
		{"flagger-appmesh", router.AppMesh{Object: ref(router.KindVirtualRouter, "appmesh")}, canaryFirst("appmesh", "-primary"), "malformed"},
		{"flagger-knative", router.Knative{Namespace: ns, Name: "knative"}, "knative-2-private 60, knative-1-private 40", "0 0"},
		{"argo-istio", router.Istio{Namespace: ns, Name: "istio"}, argo("istio"), "0 0"},
		{"argo-streams", router.Istio{Namespace: ns, Name: "streams"}, argo("streams") + "; " + argo("streams"), "0 0"},
		{"argo-subsets", router.Istio{Namespace: ns, Name: "subsets", DestinationRule: ref(router.KindDestinationRule, "subsets")}, "] 60", "0 0"},
		{"argo-traefik", router.Traefik{Namespace: ns, Name: "traefik"}, argo("traefik"), "50 50"},
		{"argo-nginx", router.Nginx{Namespace: ns, Ingress: "nginx", CanaryIngress: "nginx-nginx-canary"}, argo("nginx"), "100 0"},
		{"argo-alb", router.ALB{Namespace: ns, Ingress: "alb", Action: "alb"}, canaryFirst("alb", ""), "Ingress/alb answers 503, as it has no action alb"},
		{"argo-smi", router.SingleObject{Kind: router.KindTrafficSplit, Namespace: ns, Name: "smi"}, canaryFirst("smi", ""), "0 0"},
		{"argo-ambassador", router.Ambassador{Namespace: ns, Mapping: "ambassador", CanaryMapping: "ambassador-canary"}, argo("ambassador"), "50 50"},
		{"argo-apisix", router.APISIX{Namespace: ns, Name: "apisix"}, argo("apisix"), "50 50"},
		{"argo-appmesh", router.AppMesh{Object: ref(router.KindAppMeshService, "appmesh")}, argo("appmesh"), "malformed"},
	}
}

func TestContract(t *testing.T) {
	for _, c := range contracts() {
		t.Run(c.fixture, func(t *testing.T) {
			c.testNamedByFlagger(t)
			c.testAsWritten(t)
			c.testWeights(t)
			c.testUnreadable(t)
			c.testWrongTypes(t)
		})
	}
}

// testNamedByFlagger relies on a fixture being named for its app, and the app for its provider.
func (c contract) testNamedByFlagger(t *testing.T) {
	app, byFlagger := strings.CutPrefix(c.fixture, "flagger-")
	if !byFlagger {
		return
	}
	provider := strings.NewReplacer("-affinity", "", "gateway", "gatewayapi:v1", "appmesh", "appmesh:v1beta2").Replace(app)
	names := router.Canary{Namespace: "shop", Service: app, Target: app, Route: app, Ingress: app, CanaryIngress: app + "-canary"}
	if got := names.Router(provider); !reflect.DeepEqual(got, c.routing) {
		t.Errorf("provider %s is %#v, want %#v", provider, got, c.routing)
	}
}

func (c contract) testAsWritten(t *testing.T) {
	got := evaluate(c.routing, captured(t, c.fixture))
	// An affinity rule starts with a cookie that differs from run to run.
	if !strings.HasSuffix(got.String(), c.want) {
		t.Errorf("got %q, want it to end %q", got, c.want)
	}
	checkRules(t, got)
	for i, rule := range got.split.Rules {
		if last := i == len(got.split.Rules)-1; strings.Contains(c.fixture, "affinity") && rule.Selective == last {
			t.Errorf("rule %s: selective is %t", rule.Name, rule.Selective)
		}
		if !slices.Contains(rule.Writers, "flagger") && !slices.Contains(rule.Writers, "rollouts-controller") {
			t.Errorf("rule %s was written by %v", rule.Name, rule.Writers)
		}
	}
}

// checkRules holds for any input: rules have distinct names, and shares sum to 100 or are all 0.
func checkRules(t *testing.T, got evaluation) {
	t.Helper()
	seen := map[string]bool{}
	for _, route := range got.Routes {
		if id := route.Object.String() + route.Rule; seen[id] {
			t.Errorf("two rules are named %q", route.Rule)
		} else {
			seen[id] = true
		}
		sum := 0.0
		for _, b := range route.Backends {
			share, known := b.Share.Get()
			if !known || math.IsNaN(share) || share < 0 || share > 100.001 {
				t.Errorf("%s has a share of %v", b.Name, b.Share)
			}
			if !b.Mirror {
				sum += share
			}
		}
		if sum != 0 && math.Abs(sum-100) > 0.001 {
			t.Errorf("the shares of %s sum to %v", route.Rule, sum)
		}
	}
}

func (c contract) testWeights(t *testing.T) {
	rewrite := func(change func(parent map[string]any, key string)) evaluation {
		objects := captured(t, c.fixture)
		eachField(objects, func(parent map[string]any, key string) {
			if strings.HasSuffix(key, "weight") || strings.HasSuffix(key, "weights") || key == "percent" || strings.Contains(key, "/actions.") {
				change(parent, key)
			}
		})
		return evaluate(c.routing, objects)
	}
	absent := rewrite(func(parent map[string]any, key string) { delete(parent, key) })
	got := absent.String()
	if last := len(absent.Routes) - 1; last >= 0 && len(absent.Routes[last].Backends) == 0 {
		got = absent.split.Rules[last].Fault.Message
	} else if last >= 0 {
		backends := absent.Routes[last].Backends
		got = fmt.Sprint(backends[0].Share, " ", backends[1].Share)
	}
	if got != c.unweighted {
		t.Errorf("with no weights: got %q, want %q", got, c.unweighted)
	}
	for _, wrong := range []any{"half", "-1"} {
		wantUnknown(t, rewrite(func(parent map[string]any, key string) { parent[key] = wrong }), model.CauseMalformed)
	}
}

func (c contract) testUnreadable(t *testing.T) {
	wantUnknown(t, evaluate(c.routing, nil), model.CauseMissing)
	objects := captured(t, c.fixture)
	for _, resource := range router.Resources() {
		for _, object := range objects {
			if object.GroupVersionKind().GroupKind() == resource.GroupKind() {
				wantUnknown(t, evaluate(c.routing, objects, resource.Kind), model.CauseForbidden)
			}
		}
	}
}

func wantUnknown(t *testing.T, got evaluation, cause model.Cause) {
	t.Helper()
	if _, known := got.Share.Get(); known || !strings.Contains(got.String(), string(cause)) {
		t.Errorf("got %q with a share of %v, want it unknown as %s", got, got.Share, cause)
	}
}

func (c contract) testWrongTypes(t *testing.T) {
	objects := captured(t, c.fixture)
	eachField(objects, func(parent map[string]any, key string) {
		right := parent[key]
		for _, wrong := range []any{nil, "text", int64(-1), []any{nil}, map[string]any{}} {
			parent[key] = wrong
			checkRules(t, evaluate(c.routing, objects))
		}
		parent[key] = right
	})
}

// eachField visits every field of the objects' specs, statuses and annotations.
func eachField(objects []unstructured.Unstructured, visit func(parent map[string]any, key string)) {
	var walk func(node any)
	walk = func(node any) {
		switch node := node.(type) {
		case []any:
			for _, item := range node {
				walk(item)
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(node)) {
				walk(node[key])
				visit(node, key)
			}
		}
	}
	for _, object := range objects {
		annotations, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "annotations")
		walk([]any{object.Object["spec"], object.Object["status"], annotations})
	}
}

func TestEveryKindOfRouteHasAFixture(t *testing.T) {
	// No controller in the lab writes these. Their own tests spell them out.
	covered := []model.Kind{
		router.KindGRPCRoute, router.KindTCPRoute, router.KindTLSRoute, router.KindReferenceGrant, router.KindAmbassadorMapping,
		router.KindGateway, router.KindIstioGateway, router.KindIngressRoute, router.KindLegacyIngressRoute,
	}
	for _, resource := range router.Resources() {
		if !slices.Contains(covered, resource.Kind) && !slices.ContainsFunc(contracts(), func(c contract) bool {
			return slices.ContainsFunc(captured(t, c.fixture), func(o unstructured.Unstructured) bool { return o.GetKind() == resource.Kind.Short() })
		}) {
			t.Errorf("no contract covers %s", resource.Kind)
		}
	}
}

func FuzzDecoders(f *testing.F) {
	all := contracts()
	for i, c := range all {
		objects := captured(f, c.fixture)
		for at := range objects {
			objects[at].SetManagedFields(nil)
		}
		seed, err := json.Marshal(objects)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(uint(i), seed)
	}
	f.Fuzz(func(t *testing.T, which uint, data []byte) {
		var objects []unstructured.Unstructured
		if json.Unmarshal(data, &objects) == nil {
			checkRules(t, evaluate(all[which%uint(len(all))].routing, objects))
		}
	})
}
