// Package node is a scheduler and kubelet without containers. Its pods are HTTP servers in this
// process, each on its own address, that start, fail and stop with a real pod's timing and status.
package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/netip"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
)

// Name is the name of the Node object.
const Name = "lab"

const hostIP = "127.0.0.1"

// Config is what a node needs from its cluster.
type Config struct {
	API  *rest.Config
	Pods netip.Prefix // addresses that this process can listen on
	Log  io.Writer

	// The API server fetches logs and metrics from this TLS port.
	Port              int
	CertFile, KeyFile string

	// Loadtester starts the real loadtester for a pod.
	Loadtester func(ctx context.Context, namespace, pod string) (Backend, error)
}

// Backend is a process to which a pod forwards its requests.
type Backend struct {
	Address string
	LogFile string
	Stop    func()
}

// Node runs every pod of a cluster.
type Node struct {
	config  Config
	client  kubernetes.Interface
	lister  corelisters.PodLister
	log     *log.Logger
	server  *http.Server
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu     sync.Mutex
	pods   map[types.UID]*pod
	lastIP netip.Addr
}

// Start registers the node and runs pods until Stop. ctx bounds only the start.
func Start(ctx context.Context, config Config) (*Node, error) {
	api := rest.CopyConfig(config.API)
	api.UserAgent = "kubelet" // the writer that managedFields will name
	api.ContentType = "application/vnd.kubernetes.protobuf"
	client, err := kubernetes.NewForConfig(api)
	if err != nil {
		return nil, fmt.Errorf("connect node: %w", err)
	}
	informer := coreinformers.NewPodInformer(client, metav1.NamespaceAll, 0, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	logger := textlogger.NewLogger(textlogger.NewConfig(textlogger.Output(config.Log))) // keeps client-go off stderr
	lifetime, cancel := context.WithCancel(klog.NewContext(context.WithoutCancel(ctx), logger))
	n := &Node{
		config: config,
		client: client,
		lister: corelisters.NewPodLister(informer.GetIndexer()),
		log:    log.New(config.Log, "", log.Ltime|log.Lmicroseconds),
		cancel: cancel,
		pods:   map[types.UID]*pod{},
		lastIP: config.Pods.Addr().Next(),
	}
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { n.observe(lifetime, object) },
		UpdateFunc: func(old, object any) { n.replace(lifetime, old, object) },
		DeleteFunc: n.forget,
	})
	if err := errors.Join(err, n.register(ctx)); err != nil {
		cancel()
		return nil, fmt.Errorf("register node: %w", err)
	}
	if err := n.serveKubelet(ctx); err != nil {
		cancel()
		return nil, err
	}
	n.running.Go(func() { informer.RunWithContext(lifetime) })
	return n, nil
}

// Port returns where the node serves logs and metrics.
func (n *Node) Port() int { return n.config.Port }

// Stop stops every pod at once, and leaves their objects as they are.
func (n *Node) Stop() {
	n.cancel()
	_ = n.server.Close()
	n.running.Wait()
}

func nodeLabels() map[string]string {
	return map[string]string{corev1.LabelHostname: Name, corev1.LabelOSStable: "linux"}
}

func (n *Node) register(ctx context.Context) error {
	capacity := corev1.ResourceList{corev1.ResourcePods: resource.MustParse("65000")}
	_, err := n.client.CoreV1().Nodes().Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: Name, Labels: nodeLabels()},
		Status: corev1.NodeStatus{
			Capacity:        capacity,
			Allocatable:     capacity,
			Addresses:       []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: hostIP}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(n.config.Port)}},
			Conditions:      []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}, metav1.CreateOptions{})
	return err
}

func (n *Node) observe(ctx context.Context, object any) {
	latest, ok := object.(*corev1.Pod)
	if !ok {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if p, known := n.pods[latest.UID]; known {
		p.update(latest)
		return
	}
	// Addresses are never reused, so a request to a dead pod cannot be answered by a new one.
	n.lastIP = n.lastIP.Next()
	if !n.config.Pods.Contains(n.lastIP) {
		n.log.Printf("%s/%s stays Pending: %s is used up", latest.Namespace, latest.Name, n.config.Pods)
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	p := newPod(n, latest, n.lastIP, cancel)
	n.pods[latest.UID] = p
	n.running.Go(func() { p.run(ctx) })
}

// replace allows for a relist, which reports a pod recreated under its old name as an update.
func (n *Node) replace(ctx context.Context, old, object any) {
	before, _ := old.(*corev1.Pod)
	if after, ok := object.(*corev1.Pod); ok && before != nil && before.UID != after.UID {
		n.forget(before)
	}
	n.observe(ctx, object)
}

func (n *Node) forget(object any) {
	if tombstone, ok := object.(cache.DeletedFinalStateUnknown); ok {
		object = tombstone.Obj
	}
	gone, ok := object.(*corev1.Pod)
	if !ok {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if p, known := n.pods[gone.UID]; known {
		p.cancel()
		delete(n.pods, gone.UID)
	}
}
