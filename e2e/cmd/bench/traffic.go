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

// prometheus stands in for one that has Traefik's metric, and no series of it.
type prometheus struct {
	url string

	mu   sync.Mutex
	last time.Time
	// queries counts those of the latest refresh, and most those of the largest.
	queries, most int
}

func startPrometheus(b *bench) *prometheus {
	p := &prometheus{}
	server := httptest.NewServer(p)
	b.Cleanup(server.Close)
	p.url = server.URL
	return p
}

func (p *prometheus) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.last) > refreshGap {
		p.queries = 0
	}
	p.last, p.queries = time.Now(), p.queries+1
	p.most = max(p.most, p.queries)
	// It has to claim Traefik's metric, or it is not asked for any figures.
	data := `"resultType": "vector", "result": [{"metric": {"has": "traefik_service_requests_total"}, "value": [0, "1"]}]`
	if strings.HasSuffix(r.URL.Path, "_range") {
		data = `"resultType": "matrix", "result": []`
	}
	_, _ = fmt.Fprintf(w, `{"status": "success", "data": {%s}}`, data)
}

// trafficCost is what the console costs while some releases are running.
type trafficCost struct {
	running int
	// queries is the most that one refresh made.
	queries int
	idle    float64
}

func (b *bench) measureTraffic(ctx context.Context) (o trafficCost) {
	setPhases := func(phase string) (count int) {
		for release := 0; release < b.fleet.size; release += runningOneIn {
			b.must(b.fleet.setPhase(ctx, release, phase))
			count++
		}
		return count
	}
	o.running = setPhases("Progressing")
	defer setPhases("Succeeded")
	s := b.open("signalbox", `live .*\d+ ok`, b.binary, "-A", "--prometheus", b.prometheus.url)
	time.Sleep(settle)
	o.idle = s.idle()
	s.close()
	b.prometheus.mu.Lock()
	defer b.prometheus.mu.Unlock()
	o.queries = b.prometheus.most
	return o
}
