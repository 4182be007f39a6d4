package node

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// serveKubelet serves what the API server asks of a kubelet, and of metrics-server.
func (n *Node) serveKubelet(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(hostIP, strconv.Itoa(n.config.Port)))
	if err != nil {
		return fmt.Errorf("start kubelet endpoint: %w", err)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", n.serveLogs)
	mux.HandleFunc("POST /portForward/{namespace}/{pod}", n.servePortForward)
	n.routeMetrics(mux)
	n.server = &http.Server{Handler: mux, ErrorLog: n.log, ReadHeaderTimeout: time.Minute}
	n.running.Go(func() { n.log.Print(n.server.ServeTLS(listener, n.config.CertFile, n.config.KeyFile)) })
	return nil
}

// serveLogs honours tailLines and follow, and ignores the other options.
func (n *Node) serveLogs(w http.ResponseWriter, r *http.Request) {
	c := n.findContainer(r.PathValue("namespace"), r.PathValue("pod"), r.PathValue("container"))
	if c == nil {
		http.NotFound(w, r)
		return
	}
	logs, err := c.logs()
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	sent := 0
	if tail, err := strconv.Atoi(r.FormValue("tailLines")); err == nil && tail >= 0 {
		lines := slices.Collect(bytes.Lines(logs))
		sent = len(bytes.Join(lines[:max(0, len(lines)-tail)], nil))
	}
	w.Header().Set("Content-Type", "text/plain")
	for err == nil {
		if _, err := w.Write(logs[min(sent, len(logs)):]); err != nil || r.FormValue("follow") != "true" {
			return
		}
		sent = len(logs)
		if http.NewResponseController(w).Flush() != nil || !sleep(r.Context(), retryDelay) || c.pod.latest.Load().DeletionTimestamp != nil {
			return
		}
		logs, err = c.logs()
	}
}

func (n *Node) findContainer(namespace, name, containerName string) *container {
	object, err := n.lister.Pods(namespace).Get(name)
	if err != nil {
		return nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if p, known := n.pods[object.UID]; known {
		for _, c := range p.containers {
			if c.spec.Name == containerName {
				return c
			}
		}
	}
	return nil
}
