package migrate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/decode"
)

const (
	probeGap     = 200 * time.Millisecond
	probeTimeout = 3 * time.Second
	probeBody    = 64 << 10
	// probeBaseline requests must pass before anything is written.
	probeBaseline = 5
	// A second failure within probeWindow requests stops the run. One alone may be the network's.
	probeWindow = 10
)

// probe requests a URL, one request at a time and five a second at most.
type probe struct {
	url    string
	client *http.Client

	mu             sync.Mutex
	passed, failed int
	lastFailure    string
}

// newProbe returns nil for no URL.
func newProbe(address string) (*probe, error) {
	if address == "" {
		return nil, nil
	}
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, actions.BadInput("--probe must be an http or https URL")
	}
	return &probe{url: address, client: &http.Client{
		Timeout: probeTimeout,
		// A connection that was kept would stay with an old pod, and prove nothing.
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func (p *probe) baseline(ctx context.Context, report actions.Reporter) error {
	for range probeBaseline {
		if err := p.once(ctx); ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			return actions.Refuse("the probe fails before anything has changed (%w), so it could not detect harm; nothing was written", err)
		}
		report.Detail("")
	}
	return nil
}

// watch probes until ctx ends, or requests fail.
func (p *probe) watch(ctx context.Context) error {
	for sent, lastFailed := 0, -probeWindow; ctx.Err() == nil; sent++ {
		if err := p.once(ctx); err != nil && ctx.Err() == nil {
			if sent-lastFailed < probeWindow {
				return app.UsersAffected("the probe's requests fail: %w", err)
			}
			lastFailed = sent
		}
	}
	return nil
}

func (p *probe) once(ctx context.Context) error {
	next := time.After(probeGap)
	err := p.request(ctx)
	if ctx.Err() == nil {
		p.count(err)
	}
	select {
	case <-next:
	case <-ctx.Done():
	}
	return err
}

func (p *probe) request(ctx context.Context) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.url, nil)
	if err != nil {
		return errors.New("the URL is not valid")
	}
	response, err := p.client.Do(request)
	if err != nil {
		return errors.New(decode.Message(err.Error()))
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, probeBody)
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("status %d", response.StatusCode)
	}
	return nil
}

func (p *probe) count(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err == nil {
		p.passed++
		return
	}
	p.failed++
	p.lastFailure = err.Error()
}

// annotate adds the count to a report, and any failure to its detail. p may be nil.
func (p *probe) annotate(progress actions.Progress) actions.Progress {
	if p == nil {
		return progress
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	progress.Counter = fmt.Sprintf("probe: %d ok, %d failed", p.passed, p.failed)
	if p.failed > 0 {
		progress.Detail += fmt.Sprintf(" (probe: %d failed, %s)", p.failed, p.lastFailure)
	}
	return progress
}
