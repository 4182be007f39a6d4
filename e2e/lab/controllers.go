package lab

import (
	"cmp"
	"context"
	"strconv"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
)

// Stack says which programs watch a namespace. Any may be left empty.
type Stack struct {
	Flagger program.ID // program.Flagger131 or program.Flagger144
	Argo    program.ID // program.Argo14 or program.Argo19; needs Options.Argo
	Traefik program.ID // program.Traefik2, or program.Traefik3, which serves Gateway API and needs Options.GatewayAPI

	Provider string // Flagger's -mesh-provider; traefik if empty

	// Prometheus scrapes Traefik, if there is one, and what [Namespace.ServeMetrics] supplies. It
	// is the Service prometheus, on port 9090. It needs Options.Prometheus.
	Prometheus bool

	// StockTraefik leaves Traefik with no default certificate, as it is installed. It then makes
	// an RSA key at each reload, which is slow, and on a starved machine outlasts any drain.
	StockTraefik bool
}

// TraefikGroup returns the API group of the TraefikServices that the stack's controller writes.
func (s Stack) TraefikGroup() string {
	if s.Flagger == program.Flagger131 || s.Argo != "" {
		return LegacyTraefikGroup
	}
	return TraefikGroup
}

// Start starts the stack's programs, and returns once they are up.
func (n *Namespace) Start(ctx context.Context, stack Stack) error {
	if stack.Traefik != "" {
		if err := n.startTraefik(ctx, stack); err != nil {
			return err
		}
	}
	// Before Flagger, which tries its metrics server as it starts.
	if stack.Prometheus {
		if err := n.startPrometheus(ctx); err != nil {
			return err
		}
	}
	if stack.Flagger != "" {
		if err := n.startFlagger(ctx, stack.Flagger, cmp.Or(stack.Provider, "traefik")); err != nil {
			return err
		}
	}
	if stack.Argo != "" {
		return n.startArgo(ctx, stack.Argo)
	}
	return nil
}

func (n *Namespace) startFlagger(ctx context.Context, version program.ID, provider string) error {
	port := n.Cluster.lab.Port()
	return n.run(ctx, daemon{
		program: version,
		args: []string{
			"-kubeconfig=" + n.adminKubeconfig, "-namespace=" + n.Name, "-mesh-provider=" + provider,
			"-metrics-server=http://prometheus." + n.Name + ":9090",
			"-control-loop-interval=1s", "-port=" + strconv.Itoa(port), "-log-level=info", "-zap-encoding=console",
		},
		env:   []string{"HTTP_PROXY=" + n.Cluster.serviceProxy},
		ready: httpReady(port, "/healthz"),
	})
}

func (n *Namespace) startArgo(ctx context.Context, version program.ID) error {
	port := n.Cluster.lab.Port()
	return n.run(ctx, daemon{
		program: version,
		args: []string{
			"--kubeconfig=" + n.adminKubeconfig, "--namespaced", "--leader-elect=false",
			"--healthzPort=" + strconv.Itoa(port), "--metricsport=" + strconv.Itoa(n.Cluster.lab.Port()),
		},
		env:   []string{"HTTP_PROXY=" + n.Cluster.serviceProxy, "POD_NAMESPACE=" + n.Name, "AWS_EC2_METADATA_DISABLED=true"},
		ready: httpReady(port, "/healthz"),
	})
}
