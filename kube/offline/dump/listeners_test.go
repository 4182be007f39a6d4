package dump_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/signalbox-console/signalbox/kube/feed"
)

func attachedTo(name string, parents ...string) edit {
	var refs, statuses string
	for _, parent := range parents {
		refs += "{" + parent + "}, "
		statuses += "{parentRef: {" + parent + `}, conditions: [{type: Accepted, status: "True", observedGeneration: 2}]}, `
	}
	return patch("HTTPRoute/"+name, "spec: {parentRefs: ["+refs+"]}, status: {parents: ["+statuses+"]}")
}

func TestRoutesOnOtherListenersAreNoRivals(t *testing.T) {
	const public, mesh, older = "name: public, namespace: edge, ", `group: "", kind: Service, name: cart, `, "metadata: {creationTimestamp: @96h}"
	redirect := func(on string, cart ...string) edit {
		return all(listeners("{name: http, port: 80, protocol: HTTP}, {name: https, port: 443, protocol: HTTPS}"),
			httpRoute("redirect", "{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}"), patch("HTTPRoute/redirect", older),
			attachedTo("redirect", on), attachedTo("cart", cart...))
	}
	byPort, bySection := redirect(public+"port: 80", public+"port: 443"), redirect(public+"sectionName: http", public+"sectionName: https")
	inMesh := func(name, port string) edit {
		return all(attachedTo(name, mesh+"port: "+port), patch("HTTPRoute/"+name, "spec: {hostnames: null}"))
	}
	testBoth(t, gatewayAPI(), []verdictCase{
		{"a redirect on another port", byPort, healthy, "shop.test by Gateway/public gets 30%"},
		{"a redirect on one of its two listeners", redirect(public+"sectionName: http", public+"sectionName: http", public+"sectionName: https"), healthy, "gets 30%"},
		{"a redirect on its only listener", redirect(public+"port: 443", public+"port: 443"), "progressing 0%, warning no-entry HTTPRoute/cart", "HTTPRoute/redirect"},
		{"a redirect hides no empty canary", all(bySection, canaryPods(0, 2)), "harming 30%, critical empty-backend Service/cart-canary", ""},
	})
	testVerdicts(t, canary(gatewayAPI()), []verdictCase{
		{"another port of a Service in the mesh",
			all(httpRoute("admin", "{backendRefs: ["+toStable+"]}"), patch("HTTPRoute/admin", older), inMesh("admin", "9090"), inMesh("cart", "80")), healthy, ""},
	})
	testVerdicts(t, rollout(gatewayAPI()), []verdictCase{
		{"an edge route to the root Service that the mesh divides",
			all(service("cart", "app: cart"), inMesh("cart", "80"), httpRoute("edge", "{backendRefs: [{name: cart, port: 80}]}")), healthy, ""},
	})
	testTraces(t, gatewayAPI(), []traceCase{{"past a redirect by port", byPort, "shop.test/", viaSplit}, {"past a redirect by name", bySection, "shop.test/", viaSplit}})

	longer := ingressRoute("rival", route(onShop+` && PathPrefix("/")`, 0, toStable))
	class := func(name, class string) edit {
		return patch("IngressRoute/"+name, "metadata: {annotations: {kubernetes.io/ingress.class: "+class+"}}")
	}
	tls := all(longer, patch("IngressRoute/cart", "spec: {tls: {secretName: shop}}"))
	testBoth(t, traefik(), []verdictCase{
		{"a longer rule without TLS", tls, healthy, "shop.test by IngressRoute/cart gets 30%"},
		{"a longer rule of another class", all(longer, class("cart", "public"), class("rival", "internal")), healthy, "shop.test by IngressRoute/cart gets 30%"},
	})
	// An entry point can give TLS to a rule that has none.
	testTraces(t, traefik(), []traceCase{{"a rule without TLS may get HTTPS", tls, "shop.test/", "cart-primary 100%, unknown"}})
}

func TestAPreviewIsNotTheAppsEntry(t *testing.T) {
	testBoth(t, traefik(), []verdictCase{
		{"for some clients", ingressRoute("cart", route(onShop, 0, toSplit), route(onShop+` && ClientIP("10.0.0.0/8")`, 0, toCanary)), healthy, "beside the split"},
		{"the only route in sight", all(drop("IngressRoute/cart"), ingressRoute("preview", route(`Host("preview.test")`, 0, toCanary))),
			healthy + ", warning no-entry TraefikService/cart", "beside the split: IngressRoute/preview"},
	})
	testBoth(t, nginx(), []verdictCase{
		{"a newer Ingress to the canary", all(ingress("preview", "preview.test", path("/", "cart-canary", 80)), patch("Ingress/preview", "metadata: {creationTimestamp: @1h}")),
			healthy, "path /cart by Ingress/cart gets 30%"},
	})
}

func TestSoundPortsAndExportsRaiseNothing(t *testing.T) {
	const twoPorts = "spec: {ports: [{name: http, port: 80, targetPort: 8080}, {name: metrics, port: 9090}]}"
	testBoth(t, istio(), []verdictCase{
		{"exported to the gateway's pods, which are not beside their Gateway", patch("VirtualService/cart", "spec: {exportTo: [istio-system]}"), healthy, "by Gateway/public"},
		{"two ports, and a server for another host", all(patch("Service/cart-primary", twoPorts), patch("Service/cart-canary", twoPorts),
			patch("Gateway/edge/public", "spec: {servers: [{port: {number: 80}, hosts: [shop.test]}, {port: {number: 5432, protocol: TCP}, hosts: [db.test]}]}")), healthy, ""},
	})
	pods := func(sidecars string) edit {
		text := `spec: {template: {spec: {containers: [{name: app, image: "cart:2", ports: [{name: http, containerPort: 3000}], readinessProbe: {httpGet: {port: 3000}}}],
			initContainers: [` + sidecars + "]}}}"
		return all(patch("Rollout/cart", text), patch(stableSet, text), patch(canarySet, text))
	}
	testVerdicts(t, rollout(nginx()), []verdictCase{
		{"the port is a native sidecar's", pods("{name: proxy, restartPolicy: Always, ports: [{containerPort: 8080}]}"), healthy, ""},
	})
}

func TestSecretsInAMatchAreMasked(t *testing.T) {
	routes := []string{route(onShop, 0, toSplit)}
	for _, match := range []string{
		`Query("token=hunter2", "debug")`, `Header("Authorization", "hunter2")`, `HeaderRegexp("Cookie", "jwt=hunter2")`, `!Query("token=hunter2")`, `Query("token=hunter2")`,
	} {
		routes = append(routes, route(onShop+" && "+match, 0, toSplit))
	}
	r := snapshotOf(t, all(rollout(traefik()), ingressRoute("cart", routes...)), feed.Selection{}).Releases[0]
	if text, err := json.Marshal(r); err != nil || bytes.Contains(text, []byte("hunter2")) || !bytes.Contains(text, []byte("***")) {
		t.Errorf("got %s, %v", text, err)
	}
}
