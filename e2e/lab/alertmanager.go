package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
)

// Alert is one alert of a notification.
type Alert struct {
	Status              string // firing or resolved
	Labels, Annotations map[string]string
}

// Receiver is a webhook that keeps what Alertmanager sends.
type Receiver struct {
	mu     sync.Mutex
	alerts []Alert
}

// Alerts lists every alert that has been sent, oldest first.
func (r *Receiver) Alerts() []Alert {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.alerts)
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var notification struct{ Alerts []Alert }
	if err := json.NewDecoder(request.Body).Decode(&notification); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.alerts = append(r.alerts, notification.Alerts...)
}

// The route of docs/alerts.md, with a shorter group_interval so that a test waits less for an alert to resolve.
const alertmanagerConfig = `
route: {receiver: lab, group_by: [alertname, namespace, release], group_wait: 5s, group_interval: 5s}
receivers: [{name: lab, webhook_configs: [{url: "http://%s"}]}]
`

// ScrapeExporters has Prometheus scrape signalbox's exporters, as their PodMonitor would. It returns
// once each has been scraped.
func (n *Namespace) ScrapeExporters(ctx context.Context, addresses ...string) error {
	job := `  - {job_name: signalbox, scrape_interval: 5s, honor_labels: true, static_configs: [{labels: {namespace: signalbox}, targets: ["%s"]}]}`
	if err := n.extendPrometheus(fmt.Sprintf(job, strings.Join(addresses, `", "`))); err != nil {
		return err
	}
	return Await(ctx, func(ctx context.Context) error {
		up, err := n.QueryPrometheus(ctx, `up{job="signalbox"} == 1`)
		if err == nil && len(up) < len(addresses) {
			return fmt.Errorf("%d of %d exporters are up", len(up), len(addresses))
		}
		return err
	})
}

// StartAlertmanager has Prometheus evaluate a file of rules, and send their alerts through a real
// Alertmanager to a receiver, until ctx ends. It needs Options.Alerts, and comes after ScrapeExporters.
func (n *Namespace) StartAlertmanager(ctx context.Context, rules string) (*Receiver, error) {
	l, receiver := n.Cluster.lab, &Receiver{}
	port, receiverPort := l.Port(), l.Port()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", loopback(receiverPort))
	if err != nil {
		return nil, fmt.Errorf("receive alerts: %w", err)
	}
	server := &http.Server{Handler: receiver, ReadHeaderTimeout: Timeout}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }()

	config := filepath.Join(n.Dir, "alertmanager.yml")
	if err := os.WriteFile(config, fmt.Appendf(nil, alertmanagerConfig, loopback(receiverPort)), 0o600); err != nil {
		return nil, fmt.Errorf("configure Alertmanager: %w", err)
	}
	err = n.run(ctx, daemon{
		program: program.Alertmanager,
		args:    []string{"--config.file=" + config, "--web.listen-address=" + loopback(port), "--cluster.listen-address="},
		ready:   httpReady(port, "/-/ready"),
	})
	if err != nil {
		return nil, err
	}
	return receiver, n.extendPrometheus(fmt.Sprintf("rule_files: [%q]\nalerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]}", rules, loopback(port)))
}

// extendPrometheus adds lines to the end of its configuration, and has it read that again.
func (n *Namespace) extendPrometheus(lines string) error {
	file, err := os.OpenFile(filepath.Join(n.Dir, prometheusConfig), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return n.noPrometheus()
	}
	_, err = fmt.Fprintln(file, lines)
	if err := errors.Join(err, file.Close()); err != nil {
		return fmt.Errorf("configure Prometheus: %w", err)
	}
	return n.signalPrometheus(syscall.SIGHUP)
}

// Promtool is [Namespace.Kubectl] for promtool. It needs Options.Alerts.
func (n *Namespace) Promtool(ctx context.Context, args ...string) (string, error) {
	return n.client(ctx, program.Promtool, "", args)
}
