package export

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

func BenchmarkScrapeOfAThousandReleases(b *testing.B) {
	sim, err := demo.StartEmpty(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	cluster, err := kube.New(sim.Config(), kube.Identity{ReadOnly: true}, feed.Resources())
	if err != nil {
		b.Fatal(err)
	}
	snapshot := &model.Snapshot{}
	for i := range 1000 {
		r := &model.Release{State: model.StateIdle, Share: model.Known(0.0)}
		r.Ref = model.Ref{Kind: model.KindCanary, Namespace: fmt.Sprint("team-", i/20), Name: fmt.Sprint("app-", i)}
		r.Stable.Readiness = model.Readiness{Ready: model.Known(5), Desired: model.Known(5), Needed: model.Known(5)}
		r.Canary.Readiness = model.Readiness{Ready: model.Known(0), Desired: model.Known(0), Needed: model.Known(0)}
		snapshot.Releases = append(snapshot.Releases, r)
	}
	e := New(feed.Watch(b.Context(), cluster, feed.Selection{}), slog.New(slog.DiscardHandler))
	e.latest.Store(&reading{snapshot, alertStates{}})
	request := httptest.NewRequest(http.MethodGet, "/metrics", nil)
	request.Header.Set("Accept-Encoding", "gzip")
	b.ReportAllocs()
	for b.Loop() {
		e.ServeHTTP(&httptest.ResponseRecorder{}, request)
	}
}
