package demo_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/demo"
)

func TestScenarioOpensWithReleasesUnderWay(t *testing.T) {
	run(t, demo.Start, func(f fixture) {
		phases := map[string]demo.Phase{}
		for _, cd := range must(f.canaries("").List(f.Context(), metav1.ListOptions{})).Items {
			phases[cd.GetName()] = f.Phase(cd.GetNamespace(), cd.GetName())
			f.equal("backdated", time.Since(cd.GetCreationTimestamp().Time) > time.Hour, true)
		}
		f.equal("phases", phases, map[string]demo.Phase{
			"cart": demo.Progressing, "catalog": demo.Progressing, "search": demo.Waiting, "reviews": demo.Failed,
			"payments": demo.WaitingPromotion, "risk": demo.Waiting, "ledger": demo.Succeeded, "invoices": demo.Initialized,
			"orders": demo.WaitingPromotion,
		})
		f.equal("cart", f.weights("cart"), map[string]int64{"cart-primary": 60, "cart-canary": 40})
	})
}

func TestScenarioSaysWhichKustomizationDeliversAnApp(t *testing.T) {
	run(t, demo.Start, func(f fixture) {
		for app, want := range map[string]string{"orders": "shop", "search": "shop", "orders-primary": "", "checkout": ""} {
			f.equal(app, f.deployment(app).Labels["kustomize.toolkit.fluxcd.io/name"], want)
		}
	})
}

func TestScenarioHarmsCartForAMinuteAndAgainLater(t *testing.T) {
	run(t, demo.Start, func(f fixture) {
		harmed := func() bool {
			f.equal("catalog harmed", f.harmed("catalog"), false)
			return f.harmed("cart")
		}
		f.equal("onset", f.await("harm", harmed), 10*time.Second)
		f.equal("blamed on GitOps", slices.ContainsFunc(f.deployment("cart").ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
			return e.Manager == "kustomize-controller" && strings.Contains(e.FieldsV1.GetRawString(), "f:replicas")
		}), true)
		f.equal("length", f.await("recovery", func() bool { return !harmed() }), 63*time.Second)
		f.awaitPhase("cart", demo.Succeeded)
		f.await("harm again", harmed)
	})
}

func TestScenarioOffersAGateAndAMigration(t *testing.T) {
	run(t, demo.Start, func(f fixture) {
		_, manifest := f.Manifest()
		checkout := &unstructured.Unstructured{}
		f.ok(yaml.Unmarshal(manifest, checkout))
		f.equal("before", []any{f.weights("checkout"), f.ready("checkout")}, []any{map[string]int64{"checkout": 100}, 3})
		must(f.canaries(checkout.GetNamespace()).Create(f.Context(), checkout, metav1.CreateOptions{}))
		f.awaitPhase("checkout", demo.Initialized)
		f.equal("after", []any{f.weights("checkout"), f.ready("checkout")}, []any{map[string]int64{"checkout-primary": 100}, 3})

		f.tellLoadtesters("gate/open", "search")
		f.awaitPhase("search", demo.Progressing)
		f.tellLoadtesters("gate/close", "search")
		f.awaitPhase("search", demo.Succeeded)
		f.awaitPhase("search", demo.Waiting)
		f.equal("images", []string{f.image("search-primary"), f.image("search")},
			[]string{"registry.example/shop/search:2.4.0", "registry.example/shop/search:2.5.0"})
	})
}
