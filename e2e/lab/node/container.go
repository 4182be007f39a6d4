package node

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Reply is the JSON body with which a pod answers every request.
type Reply struct {
	Pod   string `json:"pod"`
	Image string `json:"image"`
}

// container serves one container's ports.
type container struct {
	pod   *pod
	spec  *corev1.Container
	stops []func() // only the pod's goroutine uses them

	mu      sync.Mutex
	state   containerState
	output  []byte
	logFile string // replaces output if a real process runs
}

// enter moves to state. It listens before the pod is reported ready, never after.
func (c *container) enter(ctx context.Context, state containerState) error {
	if !state.listens() {
		c.stop()
	} else if c.stops == nil {
		if err := c.listen(ctx); err != nil {
			c.stop()
			return fmt.Errorf("start container %s: %w", c.spec.Name, err)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if state != c.state {
		c.state = state
		line := map[containerState]string{
			serving:      "serving " + c.spec.Image,
			failingProbe: "readiness check failed",
			crashLooping: "fatal: " + c.spec.Image + " cannot start",
			pullFailing:  "cannot pull " + c.spec.Image,
		}[state]
		c.output = fmt.Appendf(c.output, "%s %s\n", time.Now().UTC().Format(time.RFC3339), line)
		c.pod.logf("%s", line)
	}
	return nil
}

func (c *container) listen(ctx context.Context) error {
	app, err := c.application(ctx)
	if err != nil {
		return err
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if c.currentState() == failingProbe {
			http.Error(w, "not ready", http.StatusServiceUnavailable)
			return
		}
		app.ServeHTTP(w, r)
	})}
	// Close and not Shutdown: like most apps, this one drops its connections on SIGTERM.
	c.stops = append(c.stops, func() { _ = server.Close() })
	for _, port := range c.spec.Ports {
		if port.Protocol != corev1.ProtocolTCP {
			continue
		}
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", netip.AddrPortFrom(c.pod.ip, uint16(port.ContainerPort)).String())
		if err != nil {
			return err
		}
		go func() { _ = server.Serve(listener) }()
	}
	return nil
}

func (c *container) application(ctx context.Context) (http.Handler, error) {
	object := c.pod.latest.Load()
	if address := object.Annotations[ForwardAnnotation]; address != "" {
		return c.forwarder(address), nil
	}
	if !strings.Contains(c.spec.Image, Loadtester) {
		return c.replier(Reply{Pod: object.Name, Image: c.spec.Image}), nil
	}
	backend, err := c.pod.node.config.Loadtester(ctx, object.Namespace, object.Name)
	if err != nil {
		return nil, err
	}
	c.stops = append(c.stops, backend.Stop)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.logFile = backend.LogFile
	return c.forwarder(backend.Address), nil
}

func (c *container) forwarder(address string) http.Handler {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	proxy.ErrorLog = c.pod.node.log
	return proxy
}

func (c *container) replier(reply Reply) http.Handler {
	var requests atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if fails(c.pod.latest.Load(), requests.Add(1)) {
			w.WriteHeader(http.StatusInternalServerError)
		}
		_ = json.NewEncoder(w).Encode(reply) // fails only if the client has left
	})
}

func (c *container) stop() {
	for _, stop := range c.stops {
		stop()
	}
	c.stops = nil
}

func (c *container) currentState() containerState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

// logs returns all that the container has written. A later call returns the same and more.
func (c *container) logs() ([]byte, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.state == pullFailing:
		return nil, fmt.Errorf("container %q is waiting to start: trying and failing to pull image", c.spec.Name)
	case c.logFile != "":
		return os.ReadFile(c.logFile)
	}
	return c.output, nil
}
