package lab

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/signalbox-console/signalbox/e2e/lab/node"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sandbox"
)

// Cluster is a control plane with one node. Its clients are an administrator's, and are not audited.
type Cluster struct {
	Config  *rest.Config
	Client  kubernetes.Interface
	Dynamic dynamic.Interface

	lab          *Lab
	dir          string
	pods         netip.Prefix
	authority    *authority
	etcdPort     int
	apiPort      int
	apiServer    *sandbox.Process
	kubeconfig   string
	serviceProxy string
	env          []string // of the control plane
	stops        []func()
	delivery     delivery
}

// StartCluster starts a cluster that shares nothing with the lab's others.
func (l *Lab) StartCluster(ctx context.Context, options Options) (*Cluster, error) {
	number := l.clusters.Add(1)
	network := netip.MustParsePrefix(sandbox.Network)
	subnet := network.Masked().Addr().As4()
	subnet[1] += byte(number)
	c := &Cluster{
		lab:      l,
		dir:      filepath.Join(l.Dir, fmt.Sprintf("cluster-%d", number)),
		pods:     netip.PrefixFrom(netip.AddrFrom4(subnet), 16),
		etcdPort: l.Port(),
		apiPort:  l.Port(),
		delivery: delivery{flux: tool{enabled: options.Flux}, argoCD: tool{enabled: options.ArgoCD}},
	}
	if !network.Contains(c.pods.Addr()) {
		return nil, fmt.Errorf("start cluster %d: %s has no pod range left", number, network)
	}
	steps := []func(context.Context) error{
		c.configure,
		func(ctx context.Context) error { return c.startEtcd(ctx, options) },
		c.StartAPIServer,
		c.bindOperators,
		func(ctx context.Context) error { return c.installCRDs(ctx, options) },
	}
	// A cluster without controllers may have a large fleet, whose heap is too large for lazyGC.
	if !options.NoControllers {
		c.env = []string{lazyGC}
		steps = append(steps,
			func(ctx context.Context) error { return c.startNode(ctx, options) },
			// Last, since its garbage collector looks for new kinds only twice a minute.
			c.startControllerManager,
			c.startServiceProxy,
		)
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			c.Stop()
			return nil, err
		}
	}
	return c, nil
}

// Stop ends the control plane and the node. The logs stay.
func (c *Cluster) Stop() {
	for _, stop := range slices.Backward(c.stops) {
		stop()
	}
	c.stops = nil
}

func (c *Cluster) path(name string) string { return filepath.Join(c.dir, name) }

// configure writes the files that the API server reads, and connects the administrator's clients.
func (c *Cluster) configure(context.Context) (err error) {
	if err := os.Mkdir(c.dir, 0o700); err != nil {
		return fmt.Errorf("create cluster directory: %w", err)
	}
	if c.authority, err = newAuthority(); err != nil {
		return err
	}
	serving, err := c.authority.issue("lab")
	if err != nil {
		return err
	}
	token := rand.Text()
	for name, content := range map[string][]byte{
		"ca.crt":            c.authority.pem,
		"serving.crt":       serving.certificate,
		"serving.key":       serving.key,
		"tokens.csv":        []byte(token + ",admin,admin,system:masters\n"),
		"audit-policy.yaml": []byte(auditPolicy),
	} {
		if err := os.WriteFile(c.path(name), content, 0o600); err != nil {
			return fmt.Errorf("configure cluster: %w", err)
		}
	}

	c.Config = &rest.Config{
		Host:            "https://" + loopback(c.apiPort),
		BearerToken:     token,
		TLSClientConfig: rest.TLSClientConfig{CAData: c.authority.pem},
		UserAgent:       "lab",
		QPS:             -1,
		WarningHandler:  rest.NoWarnings{},
	}
	if c.Client, err = kubernetes.NewForConfig(c.Config); err != nil {
		return fmt.Errorf("connect to cluster: %w", err)
	}
	if c.Dynamic, err = dynamic.NewForConfig(c.Config); err != nil {
		return fmt.Errorf("connect to cluster: %w", err)
	}
	c.kubeconfig, err = c.tokenKubeconfig("admin", "default", token)
	return err
}

func (c *Cluster) run(ctx context.Context, d daemon) error {
	d.log, d.env = cmp.Or(d.log, c.path(string(d.program)+".log")), append(d.env, c.env...)
	process, err := c.lab.start(ctx, d)
	if err == nil {
		c.stops = append(c.stops, process.Kill)
	}
	return err
}

func (c *Cluster) startEtcd(ctx context.Context, options Options) error {
	client, peer := "http://"+loopback(c.etcdPort), "http://"+loopback(c.lab.Port())
	data := filepath.Join(c.lab.Dir, scratch, filepath.Base(c.dir))
	return c.run(ctx, daemon{
		program: options.etcd(),
		args: []string{
			"--data-dir=" + data, "--unsafe-no-fsync", "--log-level=warn",
			"--listen-client-urls=" + client, "--advertise-client-urls=" + client,
			"--listen-peer-urls=" + peer, "--initial-advertise-peer-urls=" + peer, "--initial-cluster=default=" + peer,
		},
		ready: httpReady(c.etcdPort, "/health"),
	})
}

// StartAPIServer brings the API server back after StopAPIServer, at the same address.
func (c *Cluster) StartAPIServer(ctx context.Context) error {
	process, err := c.lab.start(ctx, daemon{
		program: program.APIServer,
		log:     c.path("kube-apiserver.log"),
		env:     c.env,
		args: []string{
			"--etcd-servers=http://" + loopback(c.etcdPort),
			"--bind-address=127.0.0.1", "--secure-port=" + strconv.Itoa(c.apiPort),
			"--advertise-address=" + c.pods.Addr().Next().String(), "--endpoint-reconciler-type=none",
			"--service-cluster-ip-range=10.32.0.0/16",
			"--tls-cert-file=serving.crt", "--tls-private-key-file=serving.key",
			"--token-auth-file=tokens.csv", "--client-ca-file=ca.crt", "--authorization-mode=RBAC",
			"--service-account-issuer=lab", "--service-account-key-file=serving.crt",
			"--service-account-signing-key-file=serving.key",
			// No controller runs that would create default service accounts or lift a new node's taint.
			"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
			"--audit-policy-file=audit-policy.yaml", "--audit-log-path=" + auditLog, "--audit-log-maxsize=0",
			"--kubelet-preferred-address-types=InternalIP", "--enable-priority-and-fairness=false",
		},
		ready: func(ctx context.Context) error {
			return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
		},
	})
	if err != nil {
		return err
	}
	if c.apiServer == nil {
		c.stops = append(c.stops, c.StopAPIServer)
	}
	c.apiServer = process
	return nil
}

// StopAPIServer kills the API server. Pods and proxies go on serving.
func (c *Cluster) StopAPIServer() { c.apiServer.Kill() }

func (c *Cluster) startControllerManager(ctx context.Context) error {
	return c.run(ctx, daemon{
		program: program.ControllerManager,
		args: []string{
			"--kubeconfig=" + c.kubeconfig, "--leader-elect=false", "--secure-port=0",
			"--controllers=deployment,replicaset,daemonset,endpoint,endpointslice,garbagecollector,namespace,resourcequota,horizontalpodautoscaling",
			"--horizontal-pod-autoscaler-sync-period=2s",
			// The node's metrics have no start-up noise to wait out.
			"--horizontal-pod-autoscaler-cpu-initialization-period=0s", "--horizontal-pod-autoscaler-initial-readiness-delay=0s",
			"--kube-api-qps=1000", "--kube-api-burst=2000",
		},
	})
}

func (c *Cluster) startNode(ctx context.Context, options Options) error {
	log, err := os.Create(c.path("node.log"))
	if err != nil {
		return fmt.Errorf("create node log: %w", err)
	}
	c.stops = append(c.stops, func() { _ = log.Close() })
	n, err := node.Start(ctx, node.Config{
		API:        c.Config,
		Pods:       c.pods,
		Port:       c.lab.Port(),
		CertFile:   c.path("serving.crt"),
		KeyFile:    c.path("serving.key"),
		Loadtester: c.startLoadtester,
		Log:        log,
	})
	if err != nil {
		return err
	}
	c.stops = append(c.stops, n.Stop)
	if options.NoMetrics {
		return nil
	}
	return c.registerMetrics(ctx, n.Port())
}

// startLoadtester gives each replica a private port, because the loadtester binds every address.
func (c *Cluster) startLoadtester(ctx context.Context, namespace, pod string) (node.Backend, error) {
	port, log := c.lab.Port(), c.path(namespace+"."+pod+".log")
	process, err := c.lab.start(ctx, daemon{
		program: program.Loadtester,
		args:    []string{"-port=" + strconv.Itoa(port), "-log-level=info"},
		log:     log,
		ready:   httpReady(port, "/healthz"),
	})
	if err != nil {
		return node.Backend{}, err
	}
	return node.Backend{Address: loopback(port), LogFile: log, Stop: process.Kill}, nil
}
