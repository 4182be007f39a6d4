// Package export serves releases and their hazards as Prometheus metrics. It only reads.
package export

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"
	"golang.org/x/sync/semaphore"

	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// The limits on a scrape.
const (
	maxConcurrent = 8
	readTimeout   = 5 * time.Second
	writeTimeout  = 30 * time.Second
	idleTimeout   = 2 * time.Minute
)

// Exporter answers scrapes from a feed's latest snapshot.
type Exporter struct {
	http.Handler
	feed    *feed.Feed
	log     *slog.Logger
	process *prometheus.Registry
	scrapes *semaphore.Weighted
	// latest is nil until every source has answered once, so that a start shows no release as unknown.
	latest atomic.Pointer[reading]
}

type reading struct {
	*model.Snapshot
	alertStates alertStates
}

// New makes an exporter, which has no releases until [Exporter.Follow] runs.
func New(f *feed.Feed, log *slog.Logger) *Exporter {
	mux := http.NewServeMux()
	e := &Exporter{Handler: mux, feed: f, log: log, process: prometheus.NewRegistry(), scrapes: semaphore.NewWeighted(maxConcurrent)}
	e.process.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux.Handle("GET /metrics", gzhttp.GzipHandler(http.HandlerFunc(e.scrape)))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	// It stays ready in an outage, so that it is still scraped and can say that it cannot see.
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if e.latest.Load() == nil {
			http.Error(w, "listing the cluster's objects", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	return e
}

// Serve answers until ctx ends, or the feed crashes.
func (e *Exporter) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: e, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		ErrorLog: slog.NewLogLogger(e.log.Handler(), slog.LevelWarn),
	}
	defer server.Close()
	failed := make(chan error, 2)
	go func() { failed <- fmt.Errorf("serve: %w", server.Serve(listener)) }()
	go func() { failed <- e.Follow(ctx) }()
	e.log.Info("serving", "address", listener.Addr().String())
	return <-failed
}

// Follow keeps the latest snapshot, and logs what cannot be seen. It returns nil when ctx ends.
func (e *Exporter) Follow(ctx context.Context) error {
	var snapshot *model.Snapshot
	var last alertStates
	logged := map[string]model.SourceState{}
	for {
		var err error
		switch snapshot, err = e.feed.Next(ctx, snapshot); {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // the end of ctx is the normal way to stop
		case err != nil:
			return err
		case snapshot.Synced(), e.latest.Load() != nil:
			last = last.updatedWith(snapshot)
			if first := e.latest.Swap(&reading{snapshot, last}) == nil; first {
				// A quiet exporter makes too little garbage for the runtime to give back soon what the lists took.
				debug.FreeOSMemory()
			}
		}
		for _, source := range e.sources() {
			e.logChange(source, logged[source.Resource])
			logged[source.Resource] = source.State
		}
	}
}

func (e *Exporter) logChange(source model.Source, was model.SourceState) {
	switch {
	case source.State == was, source.State == model.Syncing:
	case !source.IsCurrent():
		e.log.Warn("cannot see", "source", source.Resource, "why", source.Detail)
	case was != model.Syncing:
		e.log.Info("can see", "source", source.Resource, "installed", source.State == model.Live)
	}
}

// sources has each resource once. One that is watched several times is current only if every watch is.
func (e *Exporter) sources() []model.Source {
	all := e.feed.Sources()
	if latest := e.latest.Load(); latest != nil {
		if source, asked := prometheusSource(latest.Snapshot); asked {
			all = append(all, source)
		}
	}
	slices.SortStableFunc(all, func(a, b model.Source) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(upValue(a), upValue(b)))
	})
	return slices.CompactFunc(all, func(a, b model.Source) bool { return a.Resource == b.Resource })
}

// prometheusSource is known only while a release is running, since nothing is asked otherwise.
func prometheusSource(s *model.Snapshot) (source model.Source, asked bool) {
	for _, r := range s.Releases {
		if source = r.Polled.Traffic.Source; source.State != model.Syncing {
			source.Resource = "prometheus"
			return source, true
		}
	}
	return source, false
}

func (e *Exporter) scrape(reply http.ResponseWriter, _ *http.Request) {
	if !e.scrapes.TryAcquire(1) {
		http.Error(reply, "too many scrapes at once", http.StatusServiceUnavailable)
		return
	}
	defer e.scrapes.Release(1)
	process, err := e.process.Gather()
	if err != nil {
		http.Error(reply, err.Error(), http.StatusInternalServerError)
		return
	}
	reply.Header().Set("Content-Type", string(expfmt.NewFormat(expfmt.TypeTextPlain)))
	w := &gaugeWriter{Writer: bufio.NewWriterSize(reply, 32<<10)}
	w.sources(e.sources())
	if latest := e.latest.Load(); latest != nil {
		// A stored state is frozen while some evidence cannot be read, so add what the rest raises now.
		w.alerts(latest.alertStates.mergedWith(raisedIn(latest.Snapshot)), e.feed.Now())
		w.releases(latest.Releases)
	}
	// A write fails only when the scraper has gone.
	for _, family := range process {
		_, _ = expfmt.MetricFamilyToText(w, family)
	}
	_ = w.Flush()
}
