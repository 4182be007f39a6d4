package demo_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

func TestScenarioPlaysTheFiveIncidents(t *testing.T) {
	kube.DiscardLogs()
	run(t, demo.Start, func(f fixture) {
		ctx, cancel := context.WithTimeout(f.Context(), 5*time.Minute)
		defer cancel()
		watcher := feed.Watch(ctx, must(kube.New(f.Config(), kube.Identity{Context: "demo"}, feed.Resources())), feed.Selection{})
		defer watcher.Wait()

		var raised, harming, waiting []string
		for snapshot, err := watcher.Next(ctx, nil); err == nil; snapshot, err = watcher.Next(ctx, snapshot) {
			harming, waiting = nil, nil
			for _, r := range snapshot.Releases {
				for _, hazard := range r.Hazards {
					if incident := r.Name + " " + string(hazard.Code); hazard.Severity == model.Critical && !slices.Contains(raised, incident) {
						raised = append(raised, incident)
					}
				}
				if r.State == model.StateHarming && r.Name != "cart" { // cart's comes round again
					harming = append(harming, r.Name)
				} else if r.State == model.StateWaiting {
					waiting = append(waiting, r.Name)
				}
			}
			if len(harming) > 1 {
				f.Fatalf("harming at once: %v", harming)
			}
		}
		f.equal("incidents", raised, []string{
			"cart empty-backend", "wishlist empty-backend", "profile empty-backend", "sessions unsafe-adoption", "sessions empty-backend", "invoices flapping",
		})
		f.equal("still harming", harming, []string(nil))
		f.equal("waiting", waiting, []string{"payments", "risk", "orders", "search", "recommend"})
	})
}
