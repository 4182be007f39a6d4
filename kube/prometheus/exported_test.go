package prometheus_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// stored gives a series a value every 5 s. A negative one stands for no sample.
func stored(labels string, values ...float64) result {
	r := result{Metric: steady(labels, 0).labels}
	for i, value := range values {
		if value >= 0 || math.IsNaN(value) {
			r.Values = append(r.Values, []any{second(5 * i).Unix(), fmt.Sprint(value)})
		}
	}
	return r
}

func exported(t *testing.T, since time.Time, results ...result) (lines []string, query *http.Request) {
	t.Helper()
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := json.Marshal(append([]result{}, results...))
		must(t, err)
		if query = r; strings.HasSuffix(r.URL.Path, "_range") {
			fmt.Fprintf(w, `{"status": "success", "data": {"resultType": "matrix", "result": %s}}`, body)
		} else {
			serverWith().ServeHTTP(w, r)
		}
	})
	client := clientOf(handler, prometheus.Settings{Matchers: map[string]string{"cluster": "eu"}})
	scrapes, err := client.Exported(t.Context(), prometheus.Hints{}, model.Ref{Kind: model.KindCanary, Namespace: "shop", Name: `a"b`}, since, second(27))
	must(t, err)
	for _, s := range scrapes {
		lines = append(lines, fmt.Sprintf("%d: step %s, %s%%, %s, %d hazards", s.At.Second(), s.Step, s.Share, s.Canary.Fraction(), len(s.Hazards)))
	}
	return lines, query
}

func TestExportedKeepsToOneReplicaWhileItCanSee(t *testing.T) {
	lines, query := exported(t, second(-60),
		stored("signalbox_release_step pod=a", 1, 1, 2, -1, -1, -1),
		stored("signalbox_backend_ready_pods pod=a role=canary", 2, 2, math.NaN()),
		stored("signalbox_backend_ready_pods pod=a role=stable", 9, 9, 9),
		stored("signalbox_backend_desired_pods pod=a role=canary", 3, 3, 3),
		stored("signalbox_backend_share_ratio pod=a role=canary", 0.07, 0.07, 0.4),
		stored("signalbox_backend_share_ratio pod=a role=stable", 0.93, 0.93, 0.6),
		stored("signalbox_hazard pod=a code=empty-backend severity=critical", -1, -1, 1, 1, 1),
		stored("signalbox_hazard pod=a code=\x1b[2J severity=critical", 1, 1, 1),
		stored("signalbox_release_revision pod=a", 7, 7, 7),
		stored("signalbox_release_revision pod=b", 7, 7, 7, 7, -1, 7),
		stored("signalbox_release_step pod=b", -1, 2, 2, 3, 3, 3),
		stored("signalbox_backend_ready_pods pod=b role=canary", -1, 0, 0, 1, -1, 1),
	)
	equal(t, "scrapes", lines, []string{
		"0: step 1, 7%, 2/3, 0 hazards", "10: step 2, 40%, ?/3, 1 hazards", "15: step 3, ?%, 1/?, 0 hazards",
		"20: step ?, ?%, ?/?, 0 hazards", "25: step 3, ?%, 1/?, 0 hazards",
	})
	contains(t, query.FormValue("query"), `namespace="shop",release="a\"b",kind="Canary",cluster="eu"`)
}

func TestAReadThatIsCancelledFailsNoOther(t *testing.T) {
	client := clientOf(serverWith(), prometheus.Settings{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := client.Exported(ctx, prometheus.Hints{}, model.Ref{}, second(0), second(5))
	equal(t, "the cancelled read failed", err != nil, true)
	_, err = client.Server(t.Context(), prometheus.Hints{})
	must(t, err)
}

func TestExportedAsksForFewPointsOverADay(t *testing.T) {
	lines, query := exported(t, second(0).Add(-24*time.Hour))
	step, err := strconv.Atoi(query.FormValue("step"))
	must(t, err)
	equal(t, "the step in seconds", step, 80)
	equal(t, "scrapes, with no exporter", len(lines), 0)
}
