package demo

import (
	"hash/crc32"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

const (
	traefikCounter = "traefik_service_requests_total"
	istioCounter   = "istio_requests_total"

	// The percentages of requests that an ordinary image and a faulty one fail.
	usualFailures, faultyFailures = 0.1, 8.6
	// retention is how long a level is kept after it has ended.
	retention = 2 * time.Hour
)

// flow is the requests that a proxy counts under one set of labels.
type flow struct {
	counter string
	labels  labels.Set
	seed    uint32
	levels  []level // oldest first; each lasts until the next
}

// level is so many requests and errors a second.
type level struct {
	since time.Time
	tally
}

type tally struct{ requests, errors float64 }

// FailRequests makes the pods that run an image fail a percentage of their requests from now on. They stay ready.
func (c *Cluster) FailRequests(image string, percent float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failures[image] = percent
	c.recordTraffic()
}

// failurePercent is how many of a hundred requests a pod fails.
func (c *Cluster) failurePercent(spec corev1.PodSpec) float64 {
	for _, container := range spec.Containers {
		if percent, set := c.failures[container.Image]; set {
			return percent
		}
	}
	if runsImage(spec, imageFaulty) {
		return faultyFailures
	}
	return usualFailures
}

// appRate is the requests a second that an app gets, which is made up from its name.
func appRate(name string) float64 { return float64(120 + crc32.ChecksumIEEE([]byte(name))%160) }

// recordTraffic notes where requests go now, if there is a Prometheus to count them.
// As in Traefik and at Istio's destination, a request that reaches no pod is not counted.
func (c *Cluster) recordTraffic() {
	if c.flows == nil {
		return
	}
	rates := map[*flow]tally{}
	send := func(rate float64, pods []*corev1.Pod, counter string, labelsOf func(*corev1.Pod) labels.Set) {
		for _, pod := range pods {
			f, each := c.flow(counter, labelsOf(pod)), rate/float64(len(pods))
			rates[f] = tally{rates[f].requests + each, rates[f].errors + each*c.failurePercent(pod.Spec)/100}
		}
	}
	for _, router := range c.routers.all() {
		total := int32(0)
		for _, b := range router.Spec.Weighted.Services {
			total += ptr.Deref(b.Weight, 0)
		}
		for _, b := range router.Spec.Weighted.Services {
			share := float64(ptr.Deref(b.Weight, 0)) / float64(max(total, 1))
			send(appRate(router.Name)*share, c.serving(router.Namespace, b.Name, nil), traefikCounter, func(*corev1.Pod) labels.Set {
				return labels.Set{"service": router.Namespace + "-" + b.Name + "-" + b.Port.String() + "@kubernetescrd"}
			})
		}
	}
	for _, router := range c.virtualServices.all() {
		for _, route := range router.Spec.HTTP {
			for _, to := range route.Route {
				host, _, _ := strings.Cut(to.Destination.Host, ".")
				pods := c.serving(router.Namespace, host, c.subsetLabels(router.Namespace, to.Destination))
				send(appRate(router.Name)*float64(to.Weight)/100, pods, istioCounter, func(pod *corev1.Pod) labels.Set {
					return labels.Set{"reporter": "destination", "destination_workload_namespace": pod.Namespace, "pod": pod.Name}
				})
			}
		}
	}
	now := c.now()
	for key, f := range c.flows {
		if !f.record(now, rates[f]) {
			delete(c.flows, key)
		}
	}
}

func (c *Cluster) flow(counter string, set labels.Set) *flow {
	key := counter + set.String()
	if c.flows[key] == nil {
		c.flows[key] = &flow{counter: counter, labels: set, seed: crc32.ChecksumIEEE([]byte(key))}
	}
	return c.flows[key]
}

// serving returns the ready pods behind a Service that have some labels.
func (c *Cluster) serving(namespace, name string, subset labels.Set) []*corev1.Pod {
	service := c.services.get(namespace, name)
	if service == nil {
		return nil
	}
	return slices.DeleteFunc(c.selected(service), func(pod *corev1.Pod) bool {
		return !isReady(pod) || !labels.ValidatedSetSelector(subset).Matches(labels.Set(pod.Labels))
	})
}

func (c *Cluster) subsetLabels(namespace string, to destination) labels.Set {
	for _, rule := range c.destinationRules.all() {
		for _, s := range rule.Spec.Subsets {
			if rule.Namespace == namespace && rule.Spec.Host == to.Host && s.Name == to.Subset {
				return s.Labels
			}
		}
	}
	return nil
}

// record reports whether the flow has had a request within the retention.
func (f *flow) record(now time.Time, rate tally) bool {
	if len(f.levels) == 0 && rate.requests > 0 || len(f.levels) > 0 && f.levels[len(f.levels)-1].tally != rate {
		f.levels = append(f.levels, level{now, rate})
	}
	for len(f.levels) > 1 && now.Sub(f.levels[1].since) > retention {
		f.levels = f.levels[1:]
	}
	return len(f.levels) > 1 || rate.requests > 0
}

// count is the whole requests in the time before end. It wavers as real counts do, but is the same whenever it is asked.
func (f *flow) count(end time.Time, length time.Duration) (sum tally) {
	start, until := end.Add(-length), end
	for _, l := range slices.Backward(f.levels) {
		if span := min(until.Sub(l.since), until.Sub(start)).Seconds(); span > 0 {
			sum, until = tally{sum.requests + l.requests*span, sum.errors + l.errors*span}, l.since
		}
	}
	requests := math.Round(sum.requests * (0.97 + 0.06*f.noise(end, 0)))
	return tally{requests, min(requests, math.Floor(sum.errors*(0.9+0.2*f.noise(end, 1))+f.noise(end, 2)))}
}

// noise is from 0 up to 1, and depends only on the flow, the second and the salt.
func (f *flow) noise(at time.Time, salt uint64) float64 {
	return rand.New(rand.NewPCG(uint64(f.seed)<<8|salt, uint64(at.Unix()))).Float64()
}

// latency is the median, or else the 99th percentile, in milliseconds over the minute before end. Failing pods are slow.
func (f *flow) latency(end time.Time, median bool) float64 {
	counted := f.count(end, time.Minute)
	failing := counted.errors / counted.requests // NaN with no requests, as in Prometheus
	if median {
		return 22 + 3*f.noise(end, 3) + 30*failing
	}
	return 78 + 6*f.noise(end, 4) + 1150*failing
}
