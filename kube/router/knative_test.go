package router_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube/router"
)

func knativeService(status string) object {
	return object{router.KindKnativeService, "cart, annotations: {flagger.app/primary-revision: cart-1}", ` STATUS latestCreatedRevisionName: cart-2,
		traffic: [{revisionName: cart-2, percent: 30}, {revisionName: cart-1, percent: 70}], ` + status}
}

func TestKnativeStatus(t *testing.T) {
	with := func(status, reason string) []object {
		return []object{knativeService("conditions: [{type: RoutesReady, status: '" + status + "', reason: " + reason + "}]")}
	}
	const reported = "cart-2-private 30, cart-1-private 70"
	routing := router.Knative{Namespace: "shop", Name: "cart"}
	testSplits(t, routing, []splitCase{
		{"a failed revision leaves the traffic as reported", with("False", "RevisionMissing"), reported},
		{"a gradual rollout is reported as it goes", with("Unknown", "RolloutInProgress"), reported},
	})
	for _, reason := range []string{"IngressNotConfigured", "Uninitialized", "NotOwned"} {
		wantShareUnknownBy(t, reason, routing, with("Unknown", reason))
	}
}

func TestKnativeLatestRevisionIsTheCanaryByNameToo(t *testing.T) {
	got := evaluate(router.Knative{Namespace: "shop", Name: "cart"}, []unstructured.Unstructured{knativeService("").parse(t)})
	if share, _ := got.Share.Get(); share != 30 {
		t.Errorf("the share is %v, want 30", got.Share)
	}
}
