package lab

import (
	"context"
	"net"
	"strconv"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
)

// ArgoCDNamespace holds the Applications, and Argo CD's settings.
const ArgoCDNamespace = "argocd"

// argoCDSettings leaves out the busiest kinds, which Argo CD would otherwise watch in every namespace.
const argoCDSettings = `apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}
data:
  resource.exclusions: |
    - apiGroups: ["", discovery.k8s.io, coordination.k8s.io]
      kinds: [Endpoints, EndpointSlice, Lease]
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: lab}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec:
  sourceRepos: ["*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
`

// StartArgoCD starts Argo CD, unless it already runs. It needs Options.ArgoCD.
func (c *Cluster) StartArgoCD() error {
	return c.startTool(&c.delivery.argoCD, "ArgoCD", c.startArgoCD)
}

func (c *Cluster) startArgoCD(ctx context.Context) error {
	n, err := c.CreateNamespace(ctx, ArgoCDNamespace)
	if err != nil {
		return err
	}
	if err := n.Apply(ctx, argoCDSettings); err != nil {
		return err
	}
	temp, err := c.tempDir("argocd")
	if err != nil {
		return err
	}
	redis, repoServer, health := c.lab.Port(), c.lab.Port(), c.lab.Port()
	for _, d := range []daemon{{
		program: program.Redis,
		args:    []string{"--bind", "127.0.0.1", "--port", strconv.Itoa(redis), "--save", ""},
		ready:   listening(redis),
	}, {
		program: program.ArgoCD,
		log:     c.path("argocd-repo-server.log"),
		args: []string{
			"argocd-repo-server", "--redis=" + loopback(redis), "--disable-tls", "--logformat=text",
			"--port=" + strconv.Itoa(repoServer), "--metrics-port=" + strconv.Itoa(c.lab.Port()),
		},
		// By default the socket is at one path for the whole machine.
		env:   []string{"ARGOCD_GPG_ENABLED=false", "ARGOCD_ASK_PASS_SOCK=argocd.sock", "TMPDIR=" + temp},
		ready: listening(repoServer),
	}, {
		program: program.ArgoCD,
		log:     c.path("argocd-application-controller.log"),
		args: []string{
			"argocd-application-controller", "--redis=" + loopback(redis), "--logformat=text",
			"--repo-server=" + loopback(repoServer), "--repo-server-plaintext", "--metrics-port=" + strconv.Itoa(health),
			"--self-heal-timeout-seconds=2", "--self-heal-backoff-timeout-seconds=0",
		},
		// The usual destination, https://kubernetes.default.svc, then means the kubeconfig's cluster.
		env:   []string{"ARGOCD_FAKE_IN_CLUSTER=true", "KUBECONFIG=" + n.adminKubeconfig, "TMPDIR=" + temp},
		ready: httpReady(health, "/healthz"),
	}} {
		if err := c.run(ctx, d); err != nil {
			return err
		}
	}
	return nil
}

// listening returns a check that passes when a local port accepts connections.
func listening(port int) func(context.Context) error {
	return func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", loopback(port))
		if err != nil {
			return err
		}
		return connection.Close()
	}
}
