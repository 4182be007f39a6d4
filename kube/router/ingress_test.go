package router_test

import (
	"testing"

	"github.com/signalbox-console/signalbox/kube/router"
)

func ingress(name, annotations string, backends ...string) object {
	paths := ""
	for _, backend := range backends {
		paths += "{" + backend + "},"
	}
	return object{router.KindIngress, name + ", annotations: {" + annotations + "}", "rules: [{host: shop.test, http: {paths: [" + paths + "]}}]"}
}

func backend(path, service, port string) string {
	return "path: " + path + ", backend: {service: {name: " + service + ", port: {name: " + port + "}}}"
}

func TestNginx(t *testing.T) {
	const key = router.NginxPrefix + "/canary"
	const on = key + ": 'true', "
	main := ingress("cart", "", backend("/", "a", "http"))
	with := func(annotations string) []object {
		return []object{main, ingress("cart-canary", annotations, backend("/", "b", "http"))}
	}
	routing := router.Nginx{Namespace: "shop", Ingress: "cart", CanaryIngress: "cart-canary"}
	testSplits(t, routing, []splitCase{
		{"no canary yet", []object{main}, "a 100"},
		{"switched off", with(key + ": 'false', " + key + "-weight: '30'"), "a 100, b 0"},
		{"a total", with(on + key + "-weight: '30', " + key + "-weight-total: '1000'"), "a 97, b 3"},
		{"a total under 100", with(on + key + "-weight: '3', " + key + "-weight-total: '10'"), "a 97, b 3"},
		{"past the total", with(on + key + "-weight: '130'"), "a 0, b 100"},
		{"another prefix", with("edge.test/canary: 'true', edge.test/canary-weight: '30'"), "a 70, b 30"},
		{
			"a header or a cookie", with(on + key + "-by-header: x, " + key + "-by-header-pattern: in.*, " + key + "-by-cookie: beta"),
			"if header x~in.* or cookie beta=always: a 0, b 100; a 100, b 0",
		},
		{
			"every path to the backend divides",
			[]object{ingress("cart", "", backend("/", "a", "http"), backend("/admin", "a", "http")), with(on + key + "-weight: '30'")[1]},
			"a 70, b 30",
		},
		{"a weight in words", with(on + key + "-weight: half"), "malformed"},
	})
	required := evaluate(router.Nginx{Namespace: "shop", Ingress: "nginx", CanaryIngress: "nginx-canary"}, captured(t, "flagger-nginx")).split.Rules[0].Required
	if len(required) != 1 || required[0].Name != "nginx" {
		t.Errorf("the required Services are %v, want the main backend", required)
	}
}

func TestALB(t *testing.T) {
	const key = "alb.ingress.kubernetes.io/"
	root, header := backend("/", "root", "use-annotation"), backend("/", "beta", "use-annotation")
	action := func(name, groups string) string {
		return key + "actions." + name + `: '{"forwardConfig": {"targetGroups": [` + groups + `]}}', `
	}
	lone := action("root", `{"serviceName": "a", "servicePort": 80}`)
	conditions := key + `conditions.beta: '[{"field": "http-header", "httpHeaderConfig": {"httpHeaderName": "x", "values": ["1", "2"]}}]'`
	testSplits(t, router.ALB{Namespace: "shop", Ingress: "cart", Action: "root"}, []splitCase{
		{"a lone group", []object{ingress("cart", lone, root)}, "a 100"},
		{"two groups need weights", []object{ingress("cart", action("root", `{"serviceName": "a"}, {"serviceName": "b"}`), root)}, "malformed"},
		{"a group of AWS's", []object{ingress("cart", action("root", `{"targetGroupARN": "arn"}`), root)}, "arn 100, external"},
		{"a header", []object{ingress("cart", lone+action("beta", `{"serviceName": "b"}`)+conditions, header, root)}, "if header x=1|2: b 100; a 100"},
		{"another app's broken action", []object{ingress("cart", lone, header, root)}, "a 100"},
		{"no action", []object{ingress("cart", "", root)}, "critical: Ingress/cart answers 503, as it has no action root"},
		{"not JSON", []object{ingress("cart", key+"actions.root: half", root)}, "malformed"},
	})
}

func TestSkipper(t *testing.T) {
	with := func(annotations string) []object {
		return []object{
			ingress("cart", "", backend("/", "cart", "http")),
			ingress("cart-canary", annotations, backend("/", "a", "http"), backend("/", "b", "http")),
		}
	}
	testSplits(t, router.Skipper{Namespace: "shop", Ingress: "cart", CanaryIngress: "cart-canary"}, []splitCase{
		{"an absent weight is 0", with(`zalando.org/backend-weights: '{"b": 5}'`), "a 0, b 100"},
		{"disabled", with("zalando.org/skipper-predicate: False()"), "cart 100"},
		{"a weight in words", with(`zalando.org/backend-weights: '{"b": "half"}'`), "malformed"},
		{"a negative weight", with(`zalando.org/backend-weights: '{"b": -1}'`), "malformed"},
	})
}
