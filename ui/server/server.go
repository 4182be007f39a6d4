// Package server answers Flagger's webhooks from approvals and endpoints in the
// Kubernetes API. It only reads, keeps no state, and fails closed.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// The limits on a call.
const (
	maxBody = 64 << 10
	// maxConcurrent bounds the load that callers can put on the API server.
	maxConcurrent = 16
	// decideTimeout stays under Flagger's own 10 s, so that Flagger receives the reason.
	decideTimeout = 8 * time.Second
	readTimeout   = 5 * time.Second
	idleTimeout   = time.Minute
)

// Server is the gate server.
type Server struct {
	http.Handler
	cluster  *kube.Cluster
	log      *slog.Logger
	slots    chan struct{}
	stopping atomic.Bool

	answers  *prometheus.CounterVec
	duration *prometheus.HistogramVec
}

// New makes a server that reads from cluster.
func New(cluster *kube.Cluster, log *slog.Logger) *Server {
	mux := http.NewServeMux()
	s := &Server{
		Handler: mux, cluster: cluster, log: log, slots: make(chan struct{}, maxConcurrent),
		answers: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "signalbox_gate_answers_total", Help: "Calls answered, by route and by result: open, closed, unknown or invalid.",
		}, []string{"route", "result"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "signalbox_gate_answer_seconds", Help: "Time taken to answer a call, by route.",
		}, []string{"route"}),
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(s.answers, s.duration, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	for _, route := range []flagger.Route{
		flagger.RouteRollout, flagger.RouteTrafficIncrease, flagger.RoutePromotion,
		flagger.RoutePreRollout, flagger.RouteRollback, flagger.RouteReady,
	} {
		mux.HandleFunc("POST "+string(route), func(w http.ResponseWriter, r *http.Request) { s.answer(w, r, route) })
	}
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { reply(w, http.StatusOK, "ok") })
	mux.HandleFunc("GET /readyz", s.readyz)
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	return s
}

// Serve answers until ctx ends. It then stays up for linger, while its Service drops
// it, and finishes the calls under way.
func (s *Server) Serve(ctx context.Context, listener net.Listener, linger time.Duration) error {
	server := &http.Server{
		Handler: s, ReadTimeout: readTimeout, WriteTimeout: readTimeout + decideTimeout, IdleTimeout: idleTimeout,
		MaxHeaderBytes: maxBody, ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	s.log.Info("serving", "address", listener.Addr().String(), "context", s.cluster.Context)
	select {
	case err := <-failed:
		return fmt.Errorf("serve: %w", err)
	case <-ctx.Done():
	}
	s.stopping.Store(true)
	time.Sleep(linger)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readTimeout+decideTimeout)
	defer cancel()
	if err := server.Shutdown(ctx); err != nil {
		return fmt.Errorf("shut down: %w", err)
	}
	return nil
}

func (s *Server) readyz(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), readTimeout)
	defer cancel()
	if s.stopping.Load() {
		reply(w, http.StatusServiceUnavailable, "shutting down")
	} else if err := s.cluster.Ping(ctx); err != nil {
		reply(w, http.StatusServiceUnavailable, err.Error())
	} else {
		reply(w, http.StatusOK, "ok")
	}
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request, route flagger.Route) {
	defer prometheus.NewTimer(s.duration.WithLabelValues(string(route))).ObserveDuration()
	var verdict model.Verdict
	c, err := readPayload(w, r)
	if err == nil {
		verdict, err = s.decideLimited(r.Context(), route, c)
	}
	if err != nil {
		verdict = model.Verdict{Reason: err.Error()}
	}
	status, result := http.StatusServiceUnavailable, "unknown"
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		status, result = http.StatusRequestEntityTooLarge, "invalid"
	case errors.Is(err, actions.ErrBadInput):
		status, result = http.StatusBadRequest, "invalid"
	case verdict.Outcome == model.Safe:
		status, result = http.StatusOK, "open"
	case verdict.Outcome == model.Unsafe:
		status, result = http.StatusForbidden, "closed"
	}
	s.answers.WithLabelValues(string(route), result).Inc()
	s.log.Info("answered", "route", route, "namespace", c.Namespace, "canary", c.Name, "result", result, "reason", verdict.Reason)
	reply(w, status, verdict.Reason)
}

// decideLimited waits for one of the maxConcurrent slots.
func (s *Server) decideLimited(ctx context.Context, route flagger.Route, c payload) (model.Verdict, error) {
	ctx, cancel := context.WithTimeout(ctx, decideTimeout)
	defer cancel()
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
		return s.decide(ctx, route, c)
	case <-ctx.Done():
		return model.Verdict{}, errors.New("too many calls at once")
	}
}

// readPayload never quotes the body, whose metadata may contain secrets.
func readPayload(w http.ResponseWriter, r *http.Request) (payload, error) {
	var c payload
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return payload{}, err
	}
	if err != nil || json.Unmarshal(body, &c) != nil || len(validation.IsDNS1123Subdomain(c.Name))+len(validation.IsDNS1123Label(c.Namespace)) > 0 {
		return payload{}, actions.BadInput("the body must be JSON with a Canary's name and namespace")
	}
	return c, nil
}

// reply sends one line of plain text, which [http.Error] does for any status.
func reply(w http.ResponseWriter, status int, text string) {
	http.Error(w, model.Printable(text), status)
}
