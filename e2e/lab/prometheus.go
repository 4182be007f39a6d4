package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/lab/sandbox"
)

const prometheusConfig = "prometheus.yml"

// prometheus belongs to a namespace rather than to its pod, so its samples outlast the pod.
type prometheus struct {
	process  *sandbox.Process
	supplier *http.Server
	supplied atomic.Pointer[func() string]
}

// startPrometheus returns once every target has been scraped: a new Prometheus takes some five
// seconds to begin, and a test's first requests would fall before its first sample.
func (n *Namespace) startPrometheus(ctx context.Context) error {
	l := n.Cluster.lab
	port, suppliedPort := l.Port(), l.Port()
	p := &prometheus{}
	if err := p.startSupplier(ctx, suppliedPort); err != nil {
		return err
	}
	n.prometheus = p

	jobs := []string{fmt.Sprintf("{job_name: supplied, honor_labels: true, static_configs: [{targets: [%q]}]}", loopback(suppliedPort))}
	if n.traefikMetricsPort != 0 {
		jobs = append(jobs, fmt.Sprintf("{job_name: traefik, static_configs: [{targets: [%q]}]}", loopback(n.traefikMetricsPort)))
	}
	config, path := "global: {scrape_interval: 2s}\nscrape_configs:\n", filepath.Join(n.Dir, prometheusConfig)
	for _, job := range jobs {
		config += "  - " + job + "\n"
	}
	if err := os.WriteFile(path, []byte(config), 0o600); err != nil {
		return fmt.Errorf("configure Prometheus: %w", err)
	}

	var err error
	p.process, err = n.start(ctx, daemon{
		program: program.Prometheus,
		args: []string{
			"--config.file=" + path, "--web.listen-address=" + loopback(port),
			"--storage.tsdb.path=" + filepath.Join(l.Dir, scratch, filepath.Base(n.Cluster.dir)+"-prometheus", n.Name),
		},
		ready: httpReady(port, "/-/ready"),
	})
	if err != nil {
		return err
	}
	if err := n.Apply(ctx, sample.Prometheus{Address: loopback(port)}.YAML()); err != nil {
		return err
	}
	return Await(ctx, func(ctx context.Context) error {
		up, err := n.QueryPrometheus(ctx, "up == 1")
		if err == nil && len(up) < len(jobs) {
			return fmt.Errorf("start Prometheus: %d of %d targets are up", len(up), len(jobs))
		}
		return err
	})
}

func (p *prometheus) startSupplier(ctx context.Context, port int) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback(port))
	if err != nil {
		return fmt.Errorf("serve supplied metrics: %w", err)
	}
	p.supplier = &http.Server{ReadHeaderTimeout: Timeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		if text := p.supplied.Load(); text != nil {
			_, _ = io.WriteString(w, (*text)()+"\n") // the format wants a final newline, and allows blank lines
		}
	})}
	go func() { _ = p.supplier.Serve(listener) }()
	return nil
}

// ServeMetrics has Prometheus scrape what text returns, in place of what an earlier call supplied.
// The labels in it are kept as they are. text is called from other goroutines.
func (n *Namespace) ServeMetrics(text func() string) error {
	if n.prometheus == nil {
		return n.noPrometheus()
	}
	n.prometheus.supplied.Store(&text)
	return nil
}

// PausePrometheus freezes the process. Its pod stays ready, and requests to it hang.
func (n *Namespace) PausePrometheus() error { return n.signalPrometheus(syscall.SIGSTOP) }

// ResumePrometheus undoes PausePrometheus. Nothing was scraped in between.
func (n *Namespace) ResumePrometheus() error { return n.signalPrometheus(syscall.SIGCONT) }

func (n *Namespace) signalPrometheus(signal os.Signal) error {
	if n.prometheus == nil || n.prometheus.process == nil {
		return n.noPrometheus()
	}
	if err := n.prometheus.process.Signal(signal); err != nil {
		return fmt.Errorf("signal Prometheus: %w", err)
	}
	return nil
}

func (n *Namespace) noPrometheus() error {
	return fmt.Errorf("no Prometheus runs in namespace %s: set Stack.Prometheus", n.Name)
}

// Scrape returns the metrics that a server at an address has now.
func Scrape(ctx context.Context, address string) (string, error) {
	body, err := get(ctx, "http://"+address+"/metrics", "")
	return string(body), err
}

// Sample is one series of a query's result.
type Sample struct {
	Labels map[string]string
	Value  string // as Prometheus writes it, such as "12" or "NaN"
}

// QueryPrometheus evaluates an instant vector through the API server's service proxy, as the administrator.
func (n *Namespace) QueryPrometheus(ctx context.Context, query string) ([]Sample, error) {
	body, err := n.Cluster.Client.CoreV1().Services(n.Name).
		ProxyGet("http", sample.PrometheusName, "9090", "api/v1/query", map[string]string{"query": query}).DoRaw(ctx)
	if err != nil {
		return nil, fmt.Errorf("query %s: %w: %s", query, err, body)
	}
	var reply struct {
		Data struct {
			Result []struct {
				Metric map[string]string
				Value  [2]any // the time and the value
			}
		}
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return nil, fmt.Errorf("parse result of %s: %w", query, err)
	}
	var samples []Sample
	for _, series := range reply.Data.Result {
		samples = append(samples, Sample{Labels: series.Metric, Value: fmt.Sprint(series.Value[1])})
	}
	return samples, nil
}
