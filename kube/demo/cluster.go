// Package demo is a simulated cluster: an in-memory API server, and models of the Deployment, ReplicaSet and
// EndpointSlice controllers, a node with metrics, Flagger 1.44 with Traefik, Flagger's loadtester, Argo
// Rollouts 1.9 with Traefik and Istio, and a Prometheus that counts their requests.
//
// The rest of the program reaches it through [Cluster.Config] alone, so the same code runs here and on a real
// cluster. It opens no socket and reads no file, and it runs inside a testing/synctest bubble. It only imitates those
// controllers: e2e/ tests against the real ones.
package demo

import (
	"context"
	"fmt"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/signalbox-console/signalbox/kube/demo/apiserver"
)

// Cluster is a running simulation. Its methods may be called from any goroutine.
type Cluster struct {
	server      *apiserver.Server
	loadtesters *loadtesters
	past        time.Time // the clock while history is played; zero once the cluster is live

	mu          sync.Mutex // held by a reconcile pass or an edit; guards everything below
	writer      *writer
	due         time.Time // when a controller next has work, if nothing changes first
	nextTick    map[types.UID]time.Time
	turns       map[types.UID]int // webhook calls so far, by Canary
	podsStarted int
	scripts     []*script
	flows       map[string]*flow   // by counter and labels; nil with no Prometheus
	failures    map[string]float64 // the percentage of requests that fail, by image

	namespaces  *collection[corev1.Namespace]
	deployments *collection[appsv1.Deployment]
	replicaSets *collection[appsv1.ReplicaSet]
	pods        *collection[corev1.Pod]
	services    *collection[corev1.Service]
	slices      *collection[discoveryv1.EndpointSlice]
	events      *collection[corev1.Event]
	canaries    *collection[canary]
	routers     *collection[traefikService]
	entries     *collection[ingressRoute]
	usage       *collection[metricsv1.PodMetrics]

	rollouts         *collection[rollout]
	analysisRuns     *collection[analysisRun]
	virtualServices  *collection[virtualService]
	destinationRules *collection[destinationRule]

	kustomizations *collection[kustomization]
	repositories   *collection[gitRepository]
}

// Resources returns what a simulated cluster serves: the built-ins, pod metrics, and the kinds of both controllers,
// their routers, Flux and Argo CD.
func Resources() []apiserver.Resource {
	return append(apiserver.BuiltIns(),
		apiserver.Resource{Group: "flagger.app", Version: "v1beta1", Name: "canaries", Kind: "Canary", Status: true},
		apiserver.Resource{Group: "traefik.io", Version: "v1alpha1", Name: "traefikservices", Kind: "TraefikService"},
		apiserver.Resource{Group: "traefik.io", Version: "v1alpha1", Name: "ingressroutes", Kind: "IngressRoute"},
		apiserver.Resource{Group: "argoproj.io", Version: "v1alpha1", Name: "rollouts", Kind: "Rollout", Status: true, Scale: true},
		apiserver.Resource{Group: "argoproj.io", Version: "v1alpha1", Name: "analysisruns", Kind: "AnalysisRun"},
		apiserver.Resource{Group: "argoproj.io", Version: "v1alpha1", Name: "experiments", Kind: "Experiment"},
		apiserver.Resource{Group: "networking.istio.io", Version: "v1", Name: "virtualservices", Kind: "VirtualService"},
		apiserver.Resource{Group: "networking.istio.io", Version: "v1", Name: "destinationrules", Kind: "DestinationRule"},
		apiserver.Resource{Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Name: "kustomizations", Kind: "Kustomization"},
		apiserver.Resource{Group: "source.toolkit.fluxcd.io", Version: "v1", Name: "gitrepositories", Kind: "GitRepository"},
		apiserver.Resource{Group: "helm.toolkit.fluxcd.io", Version: "v2", Name: "helmreleases", Kind: "HelmRelease"},
		apiserver.Resource{Group: "argoproj.io", Version: "v1alpha1", Name: "applications", Kind: "Application"},
		apiserver.Resource{Group: "metrics.k8s.io", Version: "v1beta1", Name: "pods", Kind: "PodMetrics"},
	)
}

// Start returns a cluster whose releases are already under way. It runs until ctx ends.
func Start(ctx context.Context) (*Cluster, error) {
	return start(ctx, (*Cluster).playScenario)
}

// StartEmpty returns a cluster that holds only the two controllers. It runs until ctx ends.
func StartEmpty(ctx context.Context) (*Cluster, error) {
	return start(ctx, func(*Cluster, time.Time) {})
}

func start(ctx context.Context, history func(c *Cluster, present time.Time)) (*Cluster, error) {
	present := time.Now()
	c := &Cluster{
		loadtesters: &loadtesters{open: map[gateKey]bool{}}, past: present.Add(-clusterAge),
		nextTick: map[types.UID]time.Time{}, turns: map[types.UID]int{}, failures: map[string]float64{},
	}
	c.server = apiserver.New(ctx, apiserver.Options{
		Resources: Resources(), PodProxy: c.loadtesters.serve, PodLog: podLog, ServiceProxy: c.servePrometheus, Now: c.now,
	})
	client, err := rest.UnversionedRESTClientFor(dynamic.ConfigFor(c.Config()))
	if err != nil {
		return nil, fmt.Errorf("connect to the simulated cluster: %w", err)
	}
	c.writer = &writer{ctx: ctx, client: client}
	c.namespaces = newCollection[corev1.Namespace](c, "Namespace")
	c.deployments = newCollection[appsv1.Deployment](c, "Deployment")
	c.replicaSets = newCollection[appsv1.ReplicaSet](c, "ReplicaSet")
	c.pods = newCollection[corev1.Pod](c, "Pod")
	c.services = newCollection[corev1.Service](c, "Service")
	c.slices = newCollection[discoveryv1.EndpointSlice](c, "EndpointSlice")
	c.events = newCollection[corev1.Event](c, "Event")
	c.canaries = newCollection[canary](c, "Canary")
	c.routers = newCollection[traefikService](c, "TraefikService")
	c.entries = newCollection[ingressRoute](c, "IngressRoute")
	c.usage = newCollection[metricsv1.PodMetrics](c, "PodMetrics")
	c.rollouts = newCollection[rollout](c, "Rollout")
	c.analysisRuns = newCollection[analysisRun](c, "AnalysisRun")
	c.virtualServices = newCollection[virtualService](c, "VirtualService")
	c.destinationRules = newCollection[destinationRule](c, "DestinationRule")
	c.kustomizations = newCollection[kustomization](c, "Kustomization")
	c.repositories = newCollection[gitRepository](c, "GitRepository")

	c.addFlagger()
	c.addArgo()
	c.playFor(podStartup)
	history(c, present)
	if err := c.writer.flush(); err != nil {
		return nil, fmt.Errorf("populate the simulated cluster: %w", err)
	}
	c.past = time.Time{}
	go c.run(ctx)
	return c, nil
}

// Config returns a new client configuration for the cluster. Wrap it to forbid, fail or observe a client's requests;
// the simulated controllers are not affected.
func (c *Cluster) Config() *rest.Config { return c.server.Config() }

// run reconciles whenever an object changes or a controller's timer is due.
func (c *Cluster) run(ctx context.Context) {
	for {
		c.mu.Lock()
		changed := c.settle()
		// A write fails when a client got there first, and that client's change brings another pass.
		_ = c.writer.flush()
		due := c.due
		c.mu.Unlock()

		var timer <-chan time.Time
		if !due.IsZero() {
			timer = time.After(time.Until(due))
		}
		select {
		case <-changed:
		case <-timer:
		case <-ctx.Done():
			return
		}
	}
}

// settle runs the controllers until none has anything to write, and returns a channel that the next write closes.
func (c *Cluster) settle() <-chan struct{} {
	for {
		changed := c.server.Changed()
		c.due = time.Time{}
		collectGarbage(c.deployments, c.replicaSets)
		collectGarbage(c.rollouts, c.replicaSets)
		collectGarbage(c.replicaSets, c.pods)
		collectGarbage(c.pods, c.usage)
		collectGarbage(c.services, c.slices)
		each(c.deployments, c.rollOut)
		each(c.replicaSets, c.replicate)
		each(c.pods, c.runPod)
		each(c.services, c.publishEndpoints)
		each(c.replicaSets, c.reportReplicaSet)
		each(c.deployments, c.reportDeployment)
		if isClosed(changed) {
			continue // the rollout controllers are slower than these, so they wait until these have finished
		}
		each(c.pods, c.reportUsage)
		each(c.services, c.unpinService)
		each(c.destinationRules, c.unpinSubsets)
		each(c.analysisRuns, c.measure)
		each(c.rollouts, c.syncRollout)
		each(c.canaries, c.schedule)
		for _, s := range c.scripts {
			c.runScript(s)
		}
		if !isClosed(changed) {
			c.recordTraffic()
			return changed
		}
	}
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
