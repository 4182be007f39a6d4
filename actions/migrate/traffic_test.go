package migrate_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/demo"
)

func TestAMigrationStopsOnlyIfMeasuredErrorsRise(t *testing.T) {
	for name, c := range map[string]struct {
		percent        float64
		stops, flagger bool
	}{"they stay": {0.1, false, false}, "they rise": {20, true, false}, "they stay, to Flagger": {0.1, false, true}, "they rise, to Flagger": {20, true, true}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t)
				f.ok(f.sim.AddPrometheus())
				deploy := f.deployForCanary
				if !c.flagger {
					deploy = func() []byte { return f.deployForRollout(demo.Rollout{Strategy: demo.Traefik}) }
				}
				manifest := deploy()
				time.Sleep(5 * time.Minute)

				options, measured := quick(), false
				options.Drain = new(time.Minute)
				change := time.AfterFunc(20*time.Second, func() { f.sim.FailRequests("registry.example/shop/cart:1.0.0", c.percent) })
				defer change.Stop()
				err := move(t.Context(), f.admin, manifest, options, func(p actions.Progress) {
					measured = measured || strings.Contains(p.Counter, "measured: ")
				})
				if !c.stops {
					f.ok(err)
				} else if err == nil || !strings.Contains(err.Error(), "% of requests fail, where 0.1% did before") {
					t.Errorf("got %v, want it to stop for the errors", err)
				}
				if !measured {
					t.Error("no report had the measured figures")
				}
			})
		})
	}
}
