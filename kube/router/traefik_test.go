package router_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// subject is a release that only has a router.
type subject struct {
	model.Meta
	routing model.Router
}

func (s *subject) Claim(model.Surroundings) model.Claim {
	return model.Claim{Stage: model.StageRunning, Routers: []model.Router{s.routing}}
}

type object struct {
	kind       model.Kind
	name, spec string
}

// split describes how the objects divide a release's traffic, and what is unknown.
func split(t *testing.T, routing model.Router, objects []object) string {
	t.Helper()
	world, now := model.NewWorld(model.Glance), time.Time{}
	for _, kind := range []model.Kind{model.KindCanary, model.KindService} {
		world.SetSource(model.Scope{Kind: kind}, model.Source{State: model.Live})
	}
	for _, resource := range router.Resources() {
		world.SetSource(model.Scope{Kind: resource.Kind}, model.Source{State: model.Live})
		for _, o := range objects {
			if o.kind != resource.Kind {
				continue
			}
			var loose unstructured.Unstructured
			manifest := fmt.Sprintf("{metadata: {namespace: shop, name: %s}, spec: {%s}}", o.name, o.spec)
			if err := yaml.Unmarshal([]byte(manifest), &loose.Object); err != nil {
				t.Fatal(err)
			}
			world.Put(resource.Decode(&loose), now)
		}
	}
	world.Put(&subject{model.Meta{Ref: model.Ref{Kind: model.KindCanary, Namespace: "shop", Name: "cart"}}, routing}, now)

	release := world.Snapshot(now).Releases[0]
	var parts []string
	for _, route := range release.Routes {
		for _, b := range route.Backends {
			part := fmt.Sprint(strings.TrimPrefix(b.Object.Path(), "shop/"), " ", b.Share)
			if b.Mirror {
				part += " mirrored"
			}
			parts = append(parts, part)
		}
	}
	for _, gap := range release.Unknown {
		parts = append(parts, string(gap.Cause))
	}
	return strings.Join(parts, ", ")
}

func TestTraefik(t *testing.T) {
	weighted := func(name, services string) object {
		return object{router.KindTraefikService, name, "weighted: {services: [" + services + "]}"}
	}
	cart := func(services string) []object { return []object{weighted("cart", services)} }
	legacy := object{router.KindLegacyTraefikService, "cart", "weighted: {services: [{name: old}]}"}
	for _, tc := range []struct {
		name    string
		objects []object
		want    string
	}{
		{"weights", cart("{name: a, weight: 60, port: 80}, {name: b, weight: 40, port: http}"), "a 60, b 40"},
		{"weights are relative", cart("{name: a, weight: 100}, {name: b, weight: 100}"), "a 50, b 50"},
		{"an absent weight is 1", cart("{name: a}, {name: b, weight: 100}"), "a 1, b 99"},
		{"a written 0 is 0", cart("{name: a, weight: 0}, {name: b}"), "a 0, b 100"},
		{"all zero", cart("{name: a, weight: 0}"), "a 0"},
		{"another namespace", cart("{name: a, namespace: pay}"), "pay/a 100"},
		{"the older group", []object{legacy}, "old 100"},
		{"the newer group wins", append(cart("{name: new}"), legacy), "new 100"},
		{
			"nested", append(cart("{name: a}, {name: inner, kind: TraefikService}"), weighted("inner", "{name: b, weight: 3}, {name: c}")),
			"a 50, b 37.5, c 12.5",
		},
		{"a cycle", cart("{name: a}, {name: cart, kind: TraefikService}"), "a 50, cart 50, external"},
		{"another provider", cart("{name: api@file, kind: TraefikService}"), "api@file 100, external"},
		{
			"mirroring", []object{{router.KindTraefikService, "cart", "mirroring: {name: a, mirrors: [{name: b, percent: 20}, {name: c}]}"}},
			"a 100, b 20 mirrored, c 0 mirrored",
		},
		{"no such object", nil, "missing"},
		{"no split", []object{{router.KindTraefikService, "cart", ""}}, "malformed"},
		{"a negative weight", cart("{name: a, weight: -1}"), "malformed"},
		{"a weight in words", cart("{name: a, weight: half}"), "malformed"},
	} {
		if got := split(t, router.Traefik{Namespace: "shop", Name: "cart"}, tc.objects); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}
