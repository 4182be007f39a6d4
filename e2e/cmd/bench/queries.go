package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"
)

const (
	runningOneIn = 20
	// refreshGap is longer than a refresh, and shorter than the time between two.
	refreshGap = 2 * time.Second
)

// measureQueries starts some releases, and returns the most queries that one refresh of the console made.
func (b *bench) measureQueries(ctx context.Context) (most int) {
	for release := 0; release < b.fleet.size; release += runningOneIn {
		b.must(b.fleet.setPhase(ctx, release, "Progressing"))
	}
	var mu sync.Mutex
	var last time.Time
	var queries int
	prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(last) > refreshGap {
			queries = 0
		}
		last, queries = time.Now(), queries+1
		most = max(most, queries)
		// It has to claim Traefik's metric, or it is not asked for any figures.
		data := `"resultType": "vector", "result": [{"metric": {"has": "traefik_service_requests_total"}, "value": [0, "1"]}]`
		if strings.HasSuffix(r.URL.Path, "_range") {
			data = `"resultType": "matrix", "result": []`
		}
		_, _ = fmt.Fprintf(w, `{"status": "success", "data": {%s}}`, data)
	}))
	s := b.open("signalbox", `live .*\d+ ok`, b.binary, "-A", "--prometheus", prometheus.URL)
	time.Sleep(settle + quiet)
	s.close()
	// Close waits for the handlers.
	prometheus.Close()
	return most
}
