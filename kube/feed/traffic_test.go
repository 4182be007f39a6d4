package feed_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

const queryAPI = "/proxy/api/v1/query"

// namePrometheus has every query meet a fault.
func (f *fixture) namePrometheus(address string, fault int) {
	f.cluster.Prometheus = prometheus.New(f.cluster, prometheus.Settings{Address: address})
	f.fail(queryAPI, fault)
}

func (f *fixture) startRun() {
	f.ok(f.sim.SetImage("shop", "cart", "cart:2"))
	f.await(f.watch(), "traffic to the canary", func(s *model.Snapshot) bool { return s.Find(cartID()).Share.IsPositive() })
}

func (f *fixture) watchMeasuring() *feed.Feed {
	watcher := feed.Watch(f.Context(), f.cluster, feed.Selection{Measure: true})
	f.Cleanup(watcher.Wait)
	return watcher
}

func TestABadPrometheusDelaysAReadByUnderTwoSeconds(t *testing.T) {
	for fault, why := range map[int]string{hung: "did not answer in time", down: "no route to host", http.StatusBadGateway: "502"} {
		for _, selection := range []feed.Selection{{Measure: true}, {Measure: true, Ref: cart()}} {
			simulate(t, func(f *fixture) {
				f.startRun()
				f.namePrometheus("mon/prometheus:9090", fault)
				start := time.Now()
				r := f.read(selection).Find(cartID())
				if took := time.Since(start); took >= 2*time.Second || !strings.Contains(r.Traffic.Why, why) {
					f.Errorf("took %s, and says %q; want %q", took, r.Traffic.Why, why)
				}
				equal(f, "state", r.State, model.StateProgressing)
				equal(f, "gaps", len(r.Unknown), 0)
			})
		}
	}
}

func TestAPrometheusThatHangsDelaysNoSnapshot(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.startRun()
		f.namePrometheus("mon/prometheus:9090", hung)
		plain, measuring := f.watch(), f.watchMeasuring()
		measuring.Poll(model.Demand{Traffic: cartID()})
		equal(f, "a query is under way", f.requestsIn(time.Second, queryAPI) > 0, true)
		for replicas := 5; replicas < 8; replicas++ {
			f.ok(f.sim.Scale("shop", "search-primary", int32(replicas)))
			scaled := func(s *model.Snapshot) bool {
				return s.Find(model.ID{Context: "sim", Ref: cart().Sibling(model.KindCanary, "search")}).Stable.Desired == model.Known(replicas)
			}
			start := time.Now()
			f.await(plain, "the change", scaled)
			f.await(measuring, "the change", scaled)
			if took := time.Since(start); took > time.Second {
				f.Errorf("a change took %s to show", took)
			}
		}
		s := f.await(measuring, "the reason", func(s *model.Snapshot) bool { return strings.Contains(s.Find(cartID()).Traffic.Why, "did not answer") })
		equal(f, "live", isLive(s), true)
	})
}

func TestIdleReleasesCauseNoQuery(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.namePrometheus("mon/prometheus:9090", down)
		f.sent()
		f.read(feed.Selection{Measure: true})
		equal(f, "queries of a read", strings.Contains(strings.Join(f.sent(), " "), queryAPI), false)
		watcher := f.watchMeasuring()
		equal(f, "queries of a watch", f.requestsIn(time.Minute, queryAPI), 0)
		watcher.Poll(model.Demand{Traffic: cartID()})
		equal(f, "queries for the one on screen", f.requestsIn(time.Minute, queryAPI) > 0, true)
		watcher.Poll(model.Demand{})
		f.await(watcher, "the answer dropped", func(s *model.Snapshot) bool { return s.Find(cartID()).Traffic.Why == "" })
		equal(f, "queries once it is left", f.requestsIn(time.Minute, queryAPI), 0)
	})
}

func TestNothingIsMeasuredWhenPrometheusIsOff(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.startRun()
		f.namePrometheus(prometheus.Off, down)
		equal(f, "a read", f.read(feed.Selection{Measure: true, Ref: cart()}).Find(cartID()).Traffic, model.Measured{})
		f.watchMeasuring().Poll(model.Demand{Traffic: cartID()})
		equal(f, "queries of a watch", f.requestsIn(20*time.Second, queryAPI), 0)
	})
}
