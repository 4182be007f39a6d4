package prometheus_test

import (
	"io"
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

func TestAQueryHasAValueOrSaysWhatMatchesNothing(t *testing.T) {
	s := serverWith(
		steady("requests namespace=shop service=cart", 1), steady("requests namespace=shop service=web", 2),
		steady("requests namespace=pay service=ledger", math.NaN()), steady("moved namespace=ingress exported_namespace=shop", 1),
	)
	at := clientOf(s, prometheus.Settings{}).At(address(inCluster))
	for query, want := range map[string]string{
		`requests{namespace="shop"}`:                            "2",
		`requests{namespace="pay"}`:                             "? no values found: its series exist, and counted no request in the interval",
		`sum(rate(request{namespace="shop"}[1m]))`:              "? no values found: there is no metric request",
		`sum(rate(request[1m]))`:                                "? no values found: there is no metric request",
		`sum(request) > 1`:                                      "? no values found: there is no metric request",
		`requests{namespace="shop", pod=~"cart-[a-z]{5}"}`:      `? no values found: no series of requests has pod=~"cart-[a-z]{5}"`,
		`requests{namespace="pay",service="cart"}`:              `? no values found: no series of requests has service="cart"`,
		`moved{namespace="shop"}`:                               `? no values found: no series of moved has namespace="shop"; the scrape has renamed the label to exported_namespace`,
		`rate(requests[1m]) / rate(total[1m])`:                  "? no values found: there is no metric total",
		`rate(requests[1s])`:                                    "? no values found: its series exist, but the interval may hold fewer than two scrapes",
		`label_replace(rate(moved[1s]), "a", "b", "c", "v[0]")`: "? no values found: its series exist, but the interval may hold fewer than two scrapes",
	} {
		value, why := at.Value(t.Context(), query)
		equal(t, query, strings.TrimSpace(model.Number(value)+" "+why), want)
	}
}

func FuzzExplain(f *testing.F) {
	for _, query := range []string{`a{b="c",d!~'e'}[1m]`, `a{b="}\""}`, `a{b`, "a{b\r=\"c\"}", "", strings.Repeat(`a{b="c",d="e"}+z`, 100)} {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) {
		queries := 0
		empty := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if queries++; queries == 1 {
				_, _ = io.WriteString(w, `{"status": "success", "data": {"resultType": "vector", "result": []}}`)
				return
			}
			_, _ = io.WriteString(w, `{"status": "success", "data": {"resultType": "vector", "result": [
				{"metric": {"test": "-1"}, "value": [0, "1"]}, {"metric": {"test": "99"}, "value": [0, "1"]}, {"metric": {"test": "2"}, "value": [0, "1"]}]}}`)
		})
		value, why := clientOf(empty, prometheus.Settings{}).At(address(inCluster)).Value(t.Context(), query)
		if value.IsKnown() || !strings.HasPrefix(why, "no values found: ") || queries > 2 {
			t.Errorf("got %s and %q, in %d queries", value, why, queries)
		}
	})
}
