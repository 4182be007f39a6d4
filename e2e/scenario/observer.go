package scenario

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/signalbox-console/signalbox/e2e/lab"
)

const observerGap = 100 * time.Millisecond

// ObserveIstio stands in for Envoy, and shares no code with signalbox. It looks ten times a second
// for a backend of a VirtualService, by host or subset, that has fewer ready pods than its share of
// size. The function that it returns ends it, and lists what it saw.
func (s *Scenario) ObserveIstio(virtualService string, size int) func() []string {
	s.t.Helper()
	ctx, cancel := context.WithCancel(s.t.Context())
	seen, since := map[string]bool{}, time.Now()
	observe := func() {
		mesh, err := s.meshSince(ctx, since)
		since = time.Now()
		if err != nil {
			if ctx.Err() == nil {
				seen["cannot observe: "+err.Error()] = true
			}
			return
		}
		for _, violation := range mesh.shortBackends(virtualService, size) {
			seen[violation] = true
		}
	}
	observe()
	var observing sync.WaitGroup
	observing.Go(func() {
		for ticks := time.Tick(observerGap); ctx.Err() == nil; <-ticks {
			observe()
		}
	})
	stop := func() []string {
		cancel()
		observing.Wait()
		return slices.Sorted(maps.Keys(seen))
	}
	s.t.Cleanup(func() { stop() })
	return stop
}

type meshBackend struct {
	Destination struct {
		Host   string `json:"host"`
		Subset string `json:"subset"`
	} `json:"destination"`
	Weight int `json:"weight"`
}

// meshObject has the fields of both a VirtualService and a DestinationRule.
type meshObject struct {
	Spec struct {
		HTTP []struct {
			Route []meshBackend `json:"route"`
		} `json:"http"`
		Host    string `json:"host"`
		Subsets []struct {
			Name   string            `json:"name"`
			Labels map[string]string `json:"labels"`
		} `json:"subsets"`
	} `json:"spec"`
}

func istioResource(name string) schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "networking.istio.io", Version: "v1beta1", Resource: name}
}

// mesh is a namespace at one revision, so that an old route is never paired with new pods.
type mesh struct {
	read           time.Time
	pods           []corev1.Pod
	services       []corev1.Service
	rules, routers map[string]meshObject
}

// meshCache lets the observers of dozens of apps share their readings.
type meshCache struct {
	sync.Mutex
	latest mesh
}

func (s *Scenario) meshSince(ctx context.Context, since time.Time) (mesh, error) {
	s.meshCache.Lock()
	defer s.meshCache.Unlock()
	if !s.meshCache.latest.read.After(since) {
		fresh, err := s.readMesh(ctx)
		if err != nil {
			return mesh{}, err
		}
		s.meshCache.latest = fresh
	}
	return s.meshCache.latest, nil
}

func (s *Scenario) readMesh(ctx context.Context) (mesh, error) {
	m := mesh{read: time.Now()}
	pods, err := s.Client.CoreV1().Pods(s.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return m, err
	}
	then := metav1.ListOptions{ResourceVersion: pods.ResourceVersion, ResourceVersionMatch: metav1.ResourceVersionMatchExact}
	services, err := s.Client.CoreV1().Services(s.Namespace).List(ctx, then)
	if err != nil {
		return m, err
	}
	m.pods, m.services = pods.Items, services.Items
	if m.rules, err = s.meshObjects(ctx, "destinationrules", then); err != nil {
		return m, err
	}
	m.routers, err = s.meshObjects(ctx, "virtualservices", then)
	return m, err
}

func (m mesh) shortBackends(virtualService string, size int) (short []string) {
	if len(m.routers[virtualService].Spec.HTTP) == 0 {
		return []string{"VirtualService " + virtualService + " has no route"}
	}
	for _, rule := range m.routers[virtualService].Spec.HTTP {
		total := 0
		for _, backend := range rule.Route {
			total += backend.Weight
		}
		for _, backend := range rule.Route {
			needed := size
			if len(rule.Route) > 1 && total > 0 {
				needed = (size*backend.Weight + total - 1) / total
			}
			if ready := m.ready(backend); ready < needed {
				short = append(short, fmt.Sprintf("%+v has %d ready pods, and needs %d", backend, ready, needed))
			}
		}
	}
	return short
}

func (s *Scenario) meshObjects(ctx context.Context, resource string, options metav1.ListOptions) (map[string]meshObject, error) {
	list, err := s.Cluster.Dynamic.Resource(istioResource(resource)).Namespace(s.Namespace).List(ctx, options)
	if err != nil {
		return nil, err
	}
	objects := map[string]meshObject{}
	for _, item := range list.Items {
		var object meshObject
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &object); err != nil {
			return nil, err
		}
		objects[item.GetName()] = object
	}
	return objects, nil
}

func shortHost(host string) string {
	name, _, _ := strings.Cut(host, ".")
	return name
}

// ready counts the pods that both the backend's Service and its subset select.
func (m mesh) ready(b meshBackend) (ready int) {
	host := shortHost(b.Destination.Host)
	at := slices.IndexFunc(m.services, func(service corev1.Service) bool { return service.Name == host })
	subset, defined := labels.Set{}, b.Destination.Subset == ""
	for _, rule := range m.rules {
		for _, candidate := range rule.Spec.Subsets {
			if shortHost(rule.Spec.Host) == host && candidate.Name == b.Destination.Subset {
				subset, defined = candidate.Labels, true
			}
		}
	}
	if at < 0 || !defined {
		return 0
	}
	for _, pod := range m.pods {
		own := labels.Set(pod.Labels)
		selected := labels.SelectorFromSet(m.services[at].Spec.Selector).Matches(own) && subset.AsSelector().Matches(own)
		if selected && lab.IsServing(pod) {
			ready++
		}
	}
	return ready
}
