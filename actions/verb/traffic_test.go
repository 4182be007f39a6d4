package verb_test

import (
	"errors"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/kube/demo"
)

// failCanaries has the ready canaries of the Rollout search, and of a new Canary orders, fail one request in five.
func (f fixture) failCanaries() {
	f.Helper()
	// Flagger would roll orders back at the usual threshold.
	f.settle(errors.Join(
		f.sim.AddApp(demo.App{Namespace: "shop", Name: "orders"}),
		f.sim.AddCanary(demo.Canary{Namespace: "shop", Name: "orders", Steps: []int{50}, Threshold: 1000, Metrics: true, Hooks: []demo.Hook{
			{Name: "sign-off", Type: demo.ConfirmPromotion, URL: demo.GateURL},
		}}),
	))
	f.settle(f.sim.SetImage("shop", "orders", "orders:2"))
	f.sim.FailRequests("orders:2", 20)
	f.sim.FailRequests("search:2", 20)
	time.Sleep(30 * time.Second)
}

func TestAFailingCanaryAdvancesOnlyByForce(t *testing.T) {
	for _, v := range []verb.Verb{verb.Approve, verb.Promote} {
		simulate(t, func(f fixture) {
			f.ok(f.sim.AddPrometheus())
			f.failCanaries()
			for _, name := range []string{"orders", "search"} {
				f.refused(f.plan(v, name, ""), "failing-backend")
			}
			f.ok(f.apply(f.plan(v, "search", "the errors are expected")))
			forced := f.plan(v, "orders", "the errors are expected")
			// Flagger does not ask a gate while its own check fails.
			f.sim.FailRequests("orders:2", 0)
			f.ok(f.apply(forced))
			f.ok(f.apply(f.plan(v, "cart", "")))
		})
	}
}

func TestACanaryThatBeginsToFailAfterThePlanIsRefused(t *testing.T) {
	simulate(t, func(f fixture) {
		f.settle(f.sim.AddPrometheus())
		approve, promote := f.plan(verb.Approve, "search", ""), f.plan(verb.Promote, "search", "")
		f.failCanaries()
		f.refused(approve, "search-canary fails")
		f.refused(promote, "search-canary fails")
	})
}

func TestAFailingCanaryCanBeAborted(t *testing.T) {
	simulate(t, func(f fixture) {
		f.ok(f.sim.AddPrometheus())
		f.failCanaries()
		f.ok(f.apply(f.plan(verb.Abort, "search", "")))
	})
}

func TestNothingIsRefusedWithNoPrometheus(t *testing.T) {
	for _, v := range []verb.Verb{verb.Approve, verb.Promote} {
		simulate(t, func(f fixture) {
			f.failCanaries()
			f.ok(f.plan(v, "orders", "").Plan().Blocked())
			f.ok(f.apply(f.plan(v, "search", "")))
		})
	}
}
