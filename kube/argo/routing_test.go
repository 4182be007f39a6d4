package argo

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/model"
)

func TestRoutingNamesTheControllersObjects(t *testing.T) {
	for routing, want := range map[string]string{
		"istio: {virtualServices: [{name: a}, {name: b.edge}], destinationRule: {name: d, stableSubsetName: old, canarySubsetName: new}}": "istio " +
			"[{shop a DestinationRule/d} {edge b DestinationRule/d}] old new",
		"nginx: {stableIngresses: [a, b], annotationPrefix: p}": "nginx [{shop a cart-a-canary p} {shop b cart-b-canary p}]",
		"alb: {ingress: a}":                                      "alb [{shop a stable }]",
		"alb: {ingresses: [a], rootService: r}":                  "alb [{shop a r }]",
		"smi: {}, traefik: {weightedTraefikServiceName: t}":      "traefik+smi [{shop t} {TrafficSplit shop cart}]",
		"apisix: {route: {name: a}}, managedRoutes: [{name: h}]": "apisix [{shop a [h]}]",
		"plugins: {argoproj-labs/gatewayAPI: {namespace: edge, httpRoute: a, grpcRoutes: [{name: b}], tcpRouteSelector: {matchLabels: {k: v}}}}": "gatewayapi " +
			"[{HTTPRoute edge a} {GRPCRoute edge b} {TCPRoute edge " + (&metav1.LabelSelector{MatchLabels: map[string]string{"k": "v"}}).String() + "}]",
		"plugins: {acme/pigeon: {token: hunter2}}": "acme/pigeon [] router plugin acme/pigeon is unsupported",
		"nginx: {}":  "nginx [] trafficRouting names no object for nginx",
		"pigeon: {}": " [] trafficRouting names no supported router",
	} {
		r := &Rollout{Meta: model.Meta{Ref: model.Ref{Namespace: "shop", Name: "cart"}}}
		if err := yaml.Unmarshal([]byte("strategy: {canary: {stableService: stable, trafficRouting: {"+routing+"}}}"), &r.Spec); err != nil {
			t.Fatal(err)
		}
		var out model.ControllerStatus
		r.fillRouting(&out, r.Spec.Strategy.Canary.TrafficRouting)
		got := fmt.Sprint(out.Provider, " ", out.Routers)
		if out.Stable.Subset != "" {
			got += " " + out.Stable.Subset + " " + out.Canary.Subset
		}
		if out.UnknownRouter != nil {
			got += " " + out.UnknownRouter.Detail
		}
		if got != want {
			t.Errorf("%s:\n got %q\nwant %q", routing, got, want)
		}
	}
}
