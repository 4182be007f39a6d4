package prometheus_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

func TestEachBackendGetsItsOwnSeries(t *testing.T) {
	const noSeries = `no request yet, or other labels: no series of requests has service=~"%s"`
	for name, tc := range map[string]struct {
		stored   []string
		matchers map[string]string
		want     string
	}{
		"server errors": {stored: []string{"service=a code=200", "service=a code=404", "service=a code=503", "service=b code=5xx", "service=b code=0"}, want: "1/3, 2/2"},
		"a longer name": {stored: []string{"service=a code=200", "service=ab code=500", "service=b code=200"}, want: "0/1, 0/1"},
		"one has none":  {stored: []string{"service=a code=200"}, want: "0/1, none"},
		"other labels":  {stored: []string{"backend=a code=200"}, want: fmt.Sprintf(noSeries+", "+noSeries, "a", "b")},
		"renamed by the scrape": {
			stored: []string{"service=traefik exported_service=a code=200", "service=traefik exported_service=b code=500"}, want: "0/1, 1/1",
		},
		"one cluster of several": {
			stored:   []string{"cluster=eu service=a code=200", "cluster=us service=a code=500", "cluster=us exported_service=b code=500"},
			matchers: map[string]string{"cluster": "eu"}, want: "0/1, none",
		},
	} {
		s := serverWith()
		for _, labels := range tc.stored {
			s.series = append(s.series, steady("requests "+labels, 1))
		}
		equal(t, name, latest(t.Context(), clientOf(s, prometheus.Settings{Matchers: tc.matchers}), prometheus.Hints{}, wantOf("requests", "a", "b")), tc.want)
		for _, request := range s.take() {
			equal(t, name+": method", request.Method, http.MethodGet)
			equal(t, name+": partial_response", request.FormValue("partial_response"), "false")
			for _, selector := range selectorPattern.FindAllString(request.FormValue("query"), -1) {
				equal(t, name+": narrowed "+selector, strings.Contains(selector, `cluster="eu"`), tc.matchers != nil)
			}
		}
	}
}

func TestTheTimeBetweenScrapesIsInWholeIntervals(t *testing.T) {
	for seconds, want := range map[float64]time.Duration{4: 5, 7: 10, 29.998: 30, 60.004: 60} {
		gap := steady("requests service=a", seconds)
		gap.labels["code"] = "between scrapes"
		counter := clientOf(serverWith(steady("requests service=a code=200", 1), gap), prometheus.Settings{}).NewCounter()
		counts, err := counter.Refresh(t.Context(), prometheus.Hints{}, []prometheus.Want{wantOf("requests", "a")}, second(0))
		must(t, err)
		equal(t, fmt.Sprint(seconds), counts[0].Backends["a"].Scrape, want*time.Second)
		equal(t, "requests", counts[0].Backends["a"].Intervals[0].Requests, 1)
	}
}

func TestNamesAreEscaped(t *testing.T) {
	for _, name := range []string{"a.b", "a|axb", ".*", `a"} or up{x="`, `a\`, "a\nb", "(", "é"} {
		own := steady("requests code=200", 1)
		own.labels["service"], own.labels["cluster"] = name, name
		other := steady("requests code=500 service=axb", 1)
		other.labels["cluster"] = name
		client := clientOf(serverWith(own, other), prometheus.Settings{Matchers: map[string]string{"cluster": name}})
		equal(t, name, latest(t.Context(), client, prometheus.Hints{}, wantOf("requests", name)), "0/1")
	}
}

func TestATeamsOwnQueriesAndLatencies(t *testing.T) {
	backend := model.Backend{
		Name: "cart", Object: model.Ref{Namespace: "shop", Name: "cart"}, Groups: []model.PodGroup{{Owner: model.Ref{Name: "cart-5b7f"}}},
	}
	const own = " app=shop/cart pod=cart-5b7f-x2x "
	for histogram, scale := range map[string]float64{"took_seconds": 1000, "took_ms": 1, "took_milliseconds": 1} {
		client := clientOf(serverWith(
			steady("calls"+own+"result=ok", 8), steady("calls"+own+"result=bad", 2), steady("calls"+own+"result=odd", math.NaN()),
			steady("calls app=shop/cart pod=cart-primary-5b7f-x2x result=bad", 50), steady("calls app=pay/cart pod=cart-5b7f-x2x result=bad", 50),
			steady(histogram+"_bucket"+own+"quantile=0.5", 2), steady(histogram+"_bucket"+own, 4), steady(histogram+"_bucket"+own, math.Inf(1)),
		), prometheus.Settings{Queries: []prometheus.Custom{{
			Providers: []string{"kubernetes"}, Counter: "calls", Histogram: histogram, StatusLabel: "result", Failures: "bad|worse",
			Labels: map[string]string{"app": "{namespace}/{service}", "pod": "{pods}"},
		}}})
		_, custom := client.CustomMeter("istio", backend)
		equal(t, "for another provider", custom, false)
		meter, _ := client.CustomMeter("kubernetes", backend)
		counts, err := client.NewCounter().Refresh(t.Context(), prometheus.Hints{}, []prometheus.Want{{Meters: []prometheus.Meter{meter}, Since: second(-10)}}, second(3))
		must(t, err)
		got := since(counts[0].Backends["cart"], second(0))
		equal(t, histogram, got, model.Series{
			Intervals: []model.Interval{{End: second(0), Tally: model.Tally{Requests: 10, Errors: 2}}},
			Latencies: []model.Latency{{At: second(0), P50: model.Known(2 * scale), P99: model.Known(4 * scale)}},
		})
	}
}

func since(s model.Series, from time.Time) model.Series {
	s.Intervals = append([]model.Interval{}, slices.DeleteFunc(slices.Clone(s.Intervals), func(i model.Interval) bool { return i.End.Before(from) })...)
	s.Latencies = append([]model.Latency{}, slices.DeleteFunc(slices.Clone(s.Latencies), func(l model.Latency) bool { return l.At.Before(from) })...)
	return s
}

func TestRefreshingEqualsReadingAfresh(t *testing.T) {
	for seed := range uint64(25) {
		random, now, s := rand.New(rand.NewPCG(13, seed)), second(0), serverWith()
		for i, labels := range []string{"requests service=a code=200", "requests service=a code=500", "requests service=b code=200", "requests_seconds_bucket service=a"} {
			one := steady(labels, 0)
			one.value = func(at time.Time) float64 {
				// A scrape may be stored late.
				if now.Sub(at) < 4*time.Second {
					return 0
				}
				return float64(rand.New(rand.NewPCG(seed+uint64(i), uint64(at.Unix()))).IntN(4))
			}
			s.series = append(s.series, one)
		}
		client := clientOf(s, prometheus.Settings{})
		counter := client.NewCounter()
		var before []model.Counts
		var beforeText string
		for round := range 15 {
			now = now.Add(time.Duration([]int{0, 1, 5, 5, 7, 40, 200}[random.IntN(7)]) * time.Second)
			var wants []prometheus.Want
			for _, at := range random.Perm(2)[random.IntN(2):] {
				want := wantOf("requests", [][]string{{"a", "a-canary"}, {"b"}}[at]...)
				want.Since = now.Add(-time.Duration(30+random.IntN(3)*45) * time.Second)
				wants = append(wants, want)
			}
			got, err := counter.Refresh(t.Context(), prometheus.Hints{}, wants, now)
			must(t, err)
			fresh, err := client.NewCounter().Refresh(t.Context(), prometheus.Hints{}, wants, now)
			must(t, err)
			for i, want := range wants {
				for name, series := range fresh[i].Backends {
					equal(t, fmt.Sprintf("seed %d, round %d, %s", seed, round, name), since(got[i].Backends[name], want.Since), since(series, want.Since))
				}
			}
			if round > 0 {
				equal(t, "the answer before, which snapshots share", fmt.Sprint(before), beforeText)
			}
			if before, beforeText = got, fmt.Sprint(got); t.Failed() {
				return
			}
		}
	}
}

func TestASharedBackendGoesBackAsFarAsAnyReleaseWants(t *testing.T) {
	recent, older := wantOf("requests", "a"), wantOf("requests", "a")
	older.Since = second(-600)
	counter := clientOf(serverWith(steady("requests service=a code=200", 1)), prometheus.Settings{}).NewCounter()
	counts, err := counter.Refresh(t.Context(), prometheus.Hints{}, []prometheus.Want{recent, older}, second(0))
	must(t, err)
	equal(t, "the first interval", since(counts[1].Backends["a"], older.Since).Intervals[0].End, older.Since)
}

func TestFiftyReleasesTakeAtMostTenQueries(t *testing.T) {
	for families := 1; families <= 4; families++ {
		s := serverWith()
		var wants []prometheus.Want
		for i := range 50 {
			counter, name := fmt.Sprint("requests", i%families), fmt.Sprint("app", i)
			s.series = append(s.series, steady(counter+" code=200 service="+name, float64(i+1)))
			wants = append(wants, wantOf(counter, name, name+"-canary"))
		}
		counter := clientOf(s, prometheus.Settings{}).NewCounter()
		for _, now := range []time.Time{second(0), second(5)} {
			counts, err := counter.Refresh(t.Context(), prometheus.Hints{}, wants, now)
			must(t, err)
			for i := range wants {
				equal(t, "its own requests", counts[i].Backends[fmt.Sprint("app", i)].Intervals[0].Requests, float64(i+1))
			}
			requests := s.take()
			if len(requests) > 10 {
				t.Errorf("%d families took %d queries", families, len(requests))
			}
			if start := requests[len(requests)-1].FormValue("start"); now.After(second(0)) && start < fmt.Sprint(second(-20).Unix()) {
				t.Errorf("a refresh read again from %s", start)
			}
		}
	}
}

func TestWhatCannotBeMeasuredTakesNoQuery(t *testing.T) {
	s, want := serverWith(), prometheus.Want{Meters: []prometheus.Meter{{Backend: "cart", WhyNot: "no label"}}}
	equal(t, "why", latest(t.Context(), clientOf(s, prometheus.Settings{}), prometheus.Hints{}, want), "no label")
	equal(t, "queries", len(s.take()), 0)
}

func TestPodsWithNoSeriesAreNotMeasured(t *testing.T) {
	want := wantOf("requests", "a", "b")
	for _, meter := range want.Meters {
		meter.Family.AtSplit = false
	}
	client := clientOf(serverWith(steady("requests service=a code=200", 1)), prometheus.Settings{})
	contains(t, latest(t.Context(), client, prometheus.Hints{}, want), "0/1, no request yet, or other labels")
}
