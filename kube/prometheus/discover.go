package prometheus

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

const (
	// searchInterval is how long the result of a search stands, and failureInterval that of a server that does not answer.
	searchInterval  = 2 * time.Minute
	failureInterval = 10 * time.Second
	// othersTimeout is how long the rest may take once one has answered.
	othersTimeout = 300 * time.Millisecond
	maxCandidates = 6
)

// ErrNotFound means that none was named, and the cluster has none that is well known.
var ErrNotFound = errors.New("no Prometheus was found; name one with --prometheus")

// wellKnown are the labels of the Services of Prometheus's operator, its chart, and those that Istio
// and Flagger bring. Thanos and Mimir merge clusters, so they have to be named, with matchers.
var wellKnown = []string{
	"operated-prometheus=true",
	"app.kubernetes.io/name=prometheus",
	"app in (prometheus,flagger-prometheus),component notin (alertmanager,pushgateway,node-exporter)",
}

// Hints say where a Prometheus may be.
type Hints struct {
	// Addresses are those that the controllers were started with.
	Addresses []Address
	// Namespace is searched if all of them cannot be.
	Namespace string
}

// server finds the Prometheus, and says what it has for some meters, which come grouped by family.
func (c *Client) server(ctx context.Context, hints Hints, meters [][]Meter) (*Server, offered, error) {
	c.mu.Lock()
	candidates, lost, retry := c.found, c.lost, c.retry
	c.mu.Unlock()
	switch {
	case !time.Now().Before(retry):
		var err error
		if candidates, err = c.candidates(ctx, hints); err != nil {
			return nil, nil, c.lose(ctx, err)
		}
		retry = time.Now().Add(searchInterval)
	case lost != nil:
		return nil, nil, lost
	}
	server, has, err := c.choose(ctx, candidates, meters)
	if err != nil {
		return nil, nil, c.lose(ctx, err)
	}
	// Until one has the series that are wanted, any may turn out to.
	if has[wanted] {
		candidates, retry = []*Server{server}, time.Now().Add(searchInterval)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.found, c.lost, c.retry = candidates, nil, retry
	return server, has, nil
}

// Server finds the Prometheus, whatever metrics it has.
func (c *Client) Server(ctx context.Context, hints Hints) (*Server, error) {
	server, _, err := c.server(ctx, hints, nil)
	return server, err
}

// lose remembers a failure, so that one command does not wait for it twice. A caller that
// has stopped waiting, as when a screen is left, has learnt nothing about the server.
func (c *Client) lose(ctx context.Context, err error) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return err
	}
	pause := failureInterval
	if errors.Is(err, ErrNotFound) {
		pause = searchInterval
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.found, c.lost, c.retry = nil, err, time.Now().Add(pause)
	return err
}

// choose asks all at once. It takes the first that has the wanted series, or else the first that has the
// metric, or else the first that answers.
func (c *Client) choose(ctx context.Context, candidates []*Server, meters [][]Meter) (*Server, offered, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	has, errs := make([]offered, len(candidates)), make([]error, len(candidates))
	var probes sync.WaitGroup
	for i, server := range candidates {
		probes.Go(func() {
			if has[i], errs[i] = c.probe(ctx, server, meters); i == 0 && has[i][wanted] {
				cancel()
			} else if errs[i] == nil {
				time.AfterFunc(othersTimeout, cancel)
			}
		})
	}
	probes.Wait()
	best := max(0, slices.Index(errs, nil))
	for i := range has {
		if has[i][wanted] && !has[best][wanted] || len(has[i]) > 0 && len(has[best]) == 0 {
			best = i
		}
	}
	return candidates[best], has[best], errs[best]
}

func (c *Client) candidates(ctx context.Context, hints Hints) ([]*Server, error) {
	if c.IsNamed() {
		server, err := c.named()
		return []*Server{server}, err
	}
	found := make([][]*model.Service, len(wellKnown))
	var searches sync.WaitGroup
	for i, selector := range wellKnown {
		searches.Go(func() {
			var err error
			if found[i], err = c.cluster.FindServices(ctx, "", selector); err != nil && hints.Namespace != "" {
				found[i], _ = c.cluster.FindServices(ctx, hints.Namespace, selector)
			}
		})
	}
	searches.Wait()
	services := slices.Concat(found...)
	// On a cluster with several, the releases' own namespace is the likeliest.
	slices.SortStableFunc(services, func(a, b *model.Service) int {
		return cmp.Compare(slices.Index([]string{hints.Namespace}, b.Namespace), slices.Index([]string{hints.Namespace}, a.Namespace))
	})
	addresses := slices.Clone(hints.Addresses)
	for _, service := range services {
		if len(service.Ports) > 0 && !slices.ContainsFunc(addresses, func(a Address) bool { return a.Service == service.Ref }) {
			addresses = append(addresses, Address{Service: service.Ref, Port: webPort(service)})
		}
	}
	if len(addresses) == 0 {
		return nil, cmp.Or(ctx.Err(), ErrNotFound)
	}
	var servers []*Server
	for _, address := range addresses[:min(len(addresses), maxCandidates)] {
		servers = append(servers, c.At(address))
	}
	return servers, nil
}

func webPort(service *model.Service) string {
	for _, name := range []string{"9090", "web", "http-web", "http"} {
		if port, exists := service.Port(name); exists {
			return strconv.Itoa(port.Port)
		}
	}
	return strconv.Itoa(service.Ports[0].Port)
}
