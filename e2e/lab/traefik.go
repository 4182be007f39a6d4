package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/signalbox-console/signalbox/e2e/lab/node"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
)

// startTraefik leaves Traefik's two-second throttle on, as users do: requests are lost in that gap.
func (n *Namespace) startTraefik(ctx context.Context, stack Stack) error {
	if !stack.StockTraefik {
		if err := n.SetTraefikCertificate(ctx); err != nil {
			return err
		}
	}
	n.traefikPort = n.Cluster.lab.Port()
	args := []string{
		"--global.checkNewVersion=false", "--global.sendAnonymousUsage=false", "--log.level=INFO",
		"--entryPoints.web.address=" + loopback(n.traefikPort), "--ping.entryPoint=web",
		"--providers.kubernetesCRD.namespaces=" + n.Name,
	}
	if stack.Prometheus {
		n.traefikMetricsPort = n.Cluster.lab.Port()
		args = append(args,
			"--entryPoints.metrics.address="+loopback(n.traefikMetricsPort), "--metrics.prometheus.entryPoint=metrics",
			"--metrics.prometheus.addServicesLabels=true",
			// The default buckets begin at 0.1 s, and a pod here answers in about a millisecond.
			"--metrics.prometheus.buckets=0.001,0.0025,0.005,0.01,0.025,0.05,0.1,0.25,0.5,1,2.5,5",
		)
	}
	if stack.Traefik == program.Traefik3 {
		args = append(args, "--providers.kubernetesGateway.namespaces="+n.Name)
		if err := n.Apply(ctx, sample.Gateway{Namespace: n.Name, Port: n.traefikPort}.YAML()); err != nil {
			return err
		}
	}
	return n.run(ctx, daemon{
		program: stack.Traefik,
		args:    args,
		env:     []string{"KUBECONFIG=" + n.adminKubeconfig},
		ready:   httpReady(n.traefikPort, "/ping"),
	})
}

// SetTraefikCertificate makes Traefik's reloads cheap. Its throttle stays on.
func (n *Namespace) SetTraefikCertificate(ctx context.Context) error {
	pair, err := n.Cluster.authority.issue("traefik")
	if err != nil {
		return err
	}
	return n.Apply(ctx, fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: default-certificate}
stringData: {tls.crt: %q, tls.key: %q}
---
apiVersion: traefik.io/v1alpha1
kind: TLSStore
metadata: {name: default}
spec: {defaultCertificate: {secretName: default-certificate}}
`, pair.certificate, pair.key))
}

// TraefikURL returns where the namespace's Traefik listens. It routes by the Host header.
func (n *Namespace) TraefikURL() string { return "http://" + loopback(n.traefikPort) }

// Get sends one request for host through Traefik, and returns who answered.
func (n *Namespace) Get(ctx context.Context, host string) (node.Reply, error) {
	var reply node.Reply
	if n.traefikPort == 0 {
		return reply, errors.New("no Traefik runs in namespace " + n.Name)
	}
	body, err := get(ctx, n.TraefikURL(), host)
	if err != nil {
		return reply, err
	}
	if err := json.Unmarshal(body, &reply); err != nil {
		return reply, fmt.Errorf("parse reply from %s: %w", host, err)
	}
	return reply, nil
}
