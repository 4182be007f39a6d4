package verb_test

import (
	"slices"
	"testing"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

func TestApproveAndPromoteSayWhatIsReleased(t *testing.T) {
	simulate(t, func(f fixture) {
		want := func(name string, facts ...actions.Fact) {
			for _, v := range []verb.Verb{verb.Approve, verb.Promote} {
				got := slices.DeleteFunc(f.plan(v, name, "").Plan().Facts, func(fact actions.Fact) bool { return fact.Label != "Changes" && fact.Label != "Cause" })
				if !slices.Equal(got, facts) {
					f.Errorf("%s %s: got %v, want %v", v, name, got, facts)
				}
			}
		}
		for _, name := range []string{"cart", "search"} {
			// The Image fact does not show that the registry changed too.
			changes := actions.Fact{Label: "Changes", Value: "image registry.example/shop/" + name + ":1.0.0 → " + name + ":2"}
			want(name, changes)

			workload, err := kube.Find[*model.Workload](f.Context(), f.cluster, f.read(name).Canary.Workload)
			f.ok(err)
			_, err = f.cluster.Patch(f.Context(), &workload.Meta, kube.Set("fix the totals", "metadata", "annotations", "kubernetes.io/change-cause"))
			f.ok(err)
			want(name, changes, actions.Fact{Label: "Cause", Value: "fix the totals"})
		}
	})
}
