package cli

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

func TestGenerateSaysWhyThereIsNoWeightedSplit(t *testing.T) {
	simulate(t, func(sh *shell) {
		sh.settle(sh.sim.AddAppBefore(demo.Rollout{Namespace: "shop", Name: "web"}))
		cluster, err := kube.New(sh.sim.Config(), kube.Identity{}, feed.Resources())
		sh.ok(err)
		create := func(kind model.Kind, name, spec string) {
			var object unstructured.Unstructured
			sh.ok(yaml.Unmarshal([]byte("{apiVersion: traefik.io/v1alpha1, kind: "+kind.Short()+", metadata: {name: "+name+"}, spec: "+spec+"}"), &object))
			client, err := cluster.Client(sh.Context(), model.Ref{Kind: kind, Namespace: "shop"})
			sh.ok(err)
			_, err = client.Create(sh.Context(), &object, metav1.CreateOptions{})
			sh.ok(err)
		}
		create(router.KindIngressRoute, "another", "{routes: [{match: 'Host(`a`)', services: [{name: checkout, port: 80}]}]}")
		sh.expect("generate web", exitFine, "blue/green", "no router that can split traffic leads to Service web")

		create(router.KindIngressRoute, "public", "{routes: [{match: 'Host(`b`)', services: [{name: web, port: 80}]}]}")
		const why = "because IngressRoute public leads straight to Service web"
		if r := sh.expect("generate web", exitFine, "blue/green", "create a weighted TraefikService web"); !strings.Contains(r.out, why) || !strings.Contains(r.err, why) {
			sh.Errorf("want the reason on both streams, got %+v", r)
		}
		sh.expect("generate web --kind rollout", exitFine, "by pod count, "+why)

		create(router.KindTraefikService, "web", "{weighted: {services: [{name: web, port: 80, weight: 100}]}}")
		if out := sh.expect("generate web --force", exitFine, "stepWeights").out; strings.Contains(out, "blue/green") {
			sh.Errorf("a weighted Canary is called blue/green:\n%s", out)
		}
	})
}
