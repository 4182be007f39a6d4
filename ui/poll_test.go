package ui

import (
	"testing"

	"github.com/signalbox-console/signalbox/model"
)

// pollingFeed keeps the latest demand.
type pollingFeed struct {
	Feed
	demand model.Demand
}

func (f *pollingFeed) Poll(demand model.Demand) { f.demand = demand }

func (h *harness) demand() model.Demand {
	feed := &pollingFeed{}
	h.state.options.Feed = feed
	h.demandPolls()
	return feed.demand
}

// answer shows the next snapshot, in which the demanded release has its usage.
func (h *harness) answer(usage func(*model.Release) model.Poll[model.Usages]) *harness {
	next, demanded := *h.state.snapshot, h.demand().Usage
	next.Releases = nil
	for _, r := range h.state.snapshot.Releases {
		if r.ID() == demanded {
			r = new(*r)
			r.Polled.Usage = usage(r)
		}
		next.Releases = append(next.Releases, r)
	}
	return h.show(&next)
}

// measured answers with the usage of the pods that are ready.
func (h *harness) measured() *harness {
	return h.answer(func(r *model.Release) model.Poll[model.Usages] {
		usages := model.Usages{}
		for i, group := range r.PodGroups() {
			for _, pod := range group.Pods {
				if pod.Ready {
					usages[pod.Ref] = model.Usage{Millicores: model.Known(300 - 100*float64(i)), Bytes: model.Known(380.0 * (1 << 20))}
				}
			}
		}
		return model.Poll[model.Usages]{Source: model.Source{State: model.Live}, Value: usages}
	})
}

func TestOnlyTheReleaseOnScreenIsPolled(t *testing.T) {
	h, cart, search := start(t, fleet()), harming().ID(), waiting("search").ID()
	for _, step := range []struct {
		keys []string
		want model.Demand
	}{
		{nil, model.Demand{}},
		{[]string{"enter"}, model.Demand{Gates: cart, Usage: cart, Traffic: cart}},
		{[]string{"o"}, model.Demand{Usage: cart}},
		{[]string{"esc", "esc"}, model.Demand{}},
		{[]string{"j", "enter"}, model.Demand{Gates: search, Usage: search, Traffic: search}},
	} {
		if got := h.keys(step.keys...).demand(); got != step.want {
			t.Fatalf("after %q it demands %+v, want %+v", step.keys, got, step.want)
		}
	}
}

func TestUsageIsShownOnlyForTheReleaseThatWasMeasured(t *testing.T) {
	h := start(t, fleet()).keys("enter").measured()
	h.keys("esc", "j", "enter").lacks("per pod").measured().sees("stable 200m 380Mi · canary 300m 380Mi · CPU +50%")

	h.answer(func(*model.Release) model.Poll[model.Usages] {
		return model.Poll[model.Usages]{Source: model.Source{State: model.Unreachable, Detail: "no metrics API"}}
	})
	h.lacks("per pod").sees("search-canary")
	h.keys("o").lacks("MEMORY").sees("no metrics API")
}

func TestAnUnmeasuredSideIsUnknown(t *testing.T) {
	h := start(t, synced(running("shop", "web", ready(3, 3, 2), ready(0, 2, 2))))
	h.keys("enter").measured().sees("stable 200m 380Mi · canary ? ?")
}
