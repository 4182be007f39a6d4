package demo_test

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

func (f fixture) connect() *kube.Cluster {
	kube.DiscardLogs()
	return must(kube.New(f.Config(), kube.Identity{Context: "demo", ReadOnly: true}, feed.Resources()))
}

func (f fixture) measure(namespace, name string) *model.Release {
	return must(feed.Read(f.Context(), f.connect(), feed.Selection{Ref: model.Ref{Namespace: namespace, Name: name}, Measure: true})).Releases[0]
}

func (f fixture) near(what string, got model.Maybe[float64], want, slack float64) {
	f.Helper()
	if value, known := got.Get(); !known || math.Abs(value-want) > slack {
		f.Errorf("%s is %s, want about %v", what, got, want)
	}
}

func TestScenarioOpensWithTraffic(t *testing.T) {
	run(t, demo.Start, func(f fixture) {
		orders := f.measure("shop", "orders")
		f.equal("state", []any{orders.State, orders.FailedChecks()}, []any{model.StateHarming, "3 of 5 checks failed"})
		f.near("canary errors", orders.Traffic.Canary.Errors, 20, 1)
		f.near("stable errors", orders.Traffic.Stable.Errors, 0.1, 0.1)
		f.near("share at step 1", orders.Traffic.Step(0).Canary.Share, 20, 1)
		f.near("errors at step 1", orders.Traffic.Step(0).Canary.Errors, 0.1, 0.1)
		f.near("p99 at step 1", orders.Traffic.Step(0).Canary.P99, 82, 5)
		f.near("success rate", orders.Traffic.Checks[0].Value, 80, 2.5)
		f.near("duration", orders.Traffic.Checks[1].Value, 310, 30)

		f.near("share at a short step", f.measure("shop", "catalog").Traffic.Step(1).Canary.Share, 10, 1)

		subsets := f.measure("web", "recommend").Traffic
		f.near("share of a subset", subsets.Canary.Share, 30, 1)
		f.near("p50 of a subset", subsets.Canary.P50, 24, 2)
	})
}

func TestOnlyOrdersRaisesAHazardOfTraffic(t *testing.T) {
	run(t, demo.Start, func(f fixture) {
		ctx, cancel := context.WithTimeout(f.Context(), 5*time.Minute)
		defer cancel()
		watcher := feed.Watch(ctx, f.connect(), feed.Selection{Measure: true})
		defer watcher.Wait()

		var raised, current []string
		for snapshot, err := watcher.Next(ctx, nil); err == nil; snapshot, err = watcher.Next(ctx, snapshot) {
			current = nil
			for _, r := range snapshot.Releases {
				for _, hazard := range r.Hazards {
					if hazard.Code == model.FailingBackend || hazard.Code == model.ShareMismatch {
						current = append(current, r.Name+" "+string(hazard.Code))
					}
				}
			}
			raised = slices.Compact(slices.Sorted(slices.Values(append(raised, current...))))
		}
		f.equal("ever raised", raised, []string{"orders failing-backend"})
		f.equal("still raised", current, raised)
	})
}
