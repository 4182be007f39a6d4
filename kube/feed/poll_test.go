package feed_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// requestsIn counts the requests whose URL has a word in it, over a length of simulated time.
func (f *fixture) requestsIn(period time.Duration, word string) int {
	f.sent()
	time.Sleep(period)
	return len(slices.DeleteFunc(f.sent(), func(url string) bool { return !strings.Contains(url, word) }))
}

func TestUsageIsPolledOnlyOnDemand(t *testing.T) {
	simulate(t, func(f *fixture) {
		watcher, search := f.watch(), cartID()
		search.Name = "search"
		usageIs := func(id model.ID, state model.SourceState) func(*model.Snapshot) bool {
			return func(s *model.Snapshot) bool { return s.Find(id).Polled.Usage.State == state }
		}
		equal(f, "requests with no demand", f.requestsIn(time.Minute, "metrics.k8s.io"), 0)

		watcher.Poll(model.Demand{Usage: cartID()})
		s := f.await(watcher, "cart's usage", usageIs(cartID(), model.Live))
		r := s.Find(cartID())
		equal(f, "measured", r.Polled.Usage.Value.Mean(r.Stable.Groups...).Bytes.IsPositive(), true)
		equal(f, "another release", s.Find(search).Polled, model.Polled{})
		equal(f, "requests in 35s", f.requestsIn(35*time.Second, "metrics.k8s.io"), 3)

		f.fail("metrics.k8s.io", hung)
		equal(f, "requests while one is unanswered", f.requestsIn(20*time.Second, "metrics.k8s.io"), 1)
		f.fail("metrics.k8s.io", http.StatusInternalServerError)
		watcher.Poll(model.Demand{Usage: search})
		s = f.await(watcher, "the failure", usageIs(search, model.Unreachable))
		equal(f, "says why", strings.Contains(s.Find(search).Polled.Usage.Detail, "list pod metrics"), true)
		equal(f, "the release that was left", s.Find(cartID()).Polled, model.Polled{})

		watcher.Poll(model.Demand{})
		f.await(watcher, "the answer dropped", usageIs(search, model.Syncing))
		equal(f, "requests once the demand has ended", f.requestsIn(time.Minute, "metrics.k8s.io"), 0)
	})
}

func TestGatesArePolledOnDemandOrForAWholeSelection(t *testing.T) {
	simulate(t, func(f *fixture) {
		web := cartID()
		web.Name = "web"
		f.ok(f.sim.AddLoadtester(1))
		f.ok(f.sim.AddApp(demo.App{Namespace: web.Namespace, Name: web.Name}))
		f.ok(f.sim.AddCanary(demo.Canary{Namespace: web.Namespace, Name: web.Name, Hooks: []demo.Hook{{Name: "start", Type: "confirm-rollout", URL: demo.GateURL}}}))
		time.Sleep(time.Minute)
		closed := model.Poll[model.LoadtesterGates]{Source: model.Source{State: model.Live}, Value: model.LoadtesterGates{Confirm: model.GateClosed}}
		isClosed := func(s *model.Snapshot) bool { return s.Find(web).Polled.Gates == closed }

		watcher := f.watch()
		equal(f, "requests with no demand", f.requestsIn(time.Minute, "/gate/check"), 0)
		watcher.Poll(model.Demand{Gates: web})
		equal(f, "the gate", f.await(watcher, "an answer", isClosed).Find(web).Gates[0].State, model.GateClosed)

		all := feed.Selection{ReadGates: true}
		equal(f, "read once", isClosed(f.read(all)), true)
		everything := feed.Watch(f.Context(), f.cluster, all)
		f.Cleanup(everything.Wait)
		f.await(everything, "an answer with no demand", isClosed)
	})
}
