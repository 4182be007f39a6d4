package projection

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/flagger"
)

// livePolicy is the traffic policy that requests to the app get now.
type livePolicy struct {
	// rule names its DestinationRule, and is "" if the app has none.
	rule    string
	policy  trafficPolicy
	dropped []string
}

// CompareTrafficPolicy compares the policy of the app's host with the one that Flagger gives its
// own two hosts, to which it routes instead. routes is the app's VirtualService, or nil.
func (p *Projection) CompareTrafficPolicy(rules []unstructured.Unstructured, routes *unstructured.Unstructured) ([]Difference, error) {
	live, err := p.findPolicy(rules, routes)
	if err != nil {
		return nil, err
	}
	lines := live.diff(p.Manifest.Service.TrafficPolicy)
	if len(lines) == 0 {
		return nil, nil
	}
	primary := p.Canary.Service(flagger.PrimarySuffix).Name
	if live.rule == "" {
		return difference(Notice, "traffic-policy", "", lines, "requests to Service %s will get a trafficPolicy that those to %s have not", primary, p.Entry.Name), nil
	}
	fix := p.generateFix("trafficPolicy")
	if len(live.diff(&live.policy)) > 0 {
		fix = "A Canary cannot express all of this. Change DestinationRule " + live.rule + " first to what Flagger can write, and copy that to spec.service.trafficPolicy"
	}
	return difference(Loss, "traffic-policy", fix, lines,
		"Flagger would route to Service %s, to which the trafficPolicy of DestinationRule %s does not apply", primary, live.rule), nil
}

// ImportTrafficPolicy sets the manifest's policy to the live one, as far as a Canary can express it.
func (p *Projection) ImportTrafficPolicy(rules []unstructured.Unstructured, routes *unstructured.Unstructured) error {
	live, err := p.findPolicy(rules, routes)
	if live.policy != (trafficPolicy{}) {
		p.Manifest.Service.TrafficPolicy = &live.policy
	}
	return err
}

func (l livePolicy) diff(requested *trafficPolicy) []string {
	next := ptr.Deref(requested, trafficPolicy{})
	// Flagger omits enabled: false, and Istio then uses the mesh's setting.
	if balancer := ptr.Deref(next.LoadBalancer, loadBalancer{}); !ptr.Deref(balancer.Locality.Enabled, true) {
		balancer.Locality.Enabled = nil
		next.LoadBalancer = &balancer
	}
	lines := diff(destinationRule{TrafficPolicy: &l.policy}, destinationRule{TrafficPolicy: &next}, l.dropped)
	// Flagger writes a missing ttl as "", which is no duration.
	if hash := ptr.Deref(next.LoadBalancer, loadBalancer{}).ConsistentHash; hash != nil && hash.Cookie != nil && hash.Cookie.TTL == "" {
		lines = append(lines, `+ trafficPolicy.loadBalancer.consistentHash.httpCookie.ttl: ""`)
	}
	return lines
}

// findPolicy does as Istio does: the oldest rule with a policy counts, and each part of
// the routed subset's policy replaces the host's.
func (p *Projection) findPolicy(rules []unstructured.Unstructured, routes *unstructured.Unstructured) (livePolicy, error) {
	subset, err := routedSubset(routes)
	if err != nil {
		return livePolicy{}, err
	}
	rules = slices.SortedStableFunc(slices.Values(rules), func(a, b unstructured.Unstructured) int {
		return a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time)
	})
	var live livePolicy
	for _, object := range rules {
		if host, _, _ := unstructured.NestedString(object.Object, "spec", "host"); !p.isEntryHost(host) {
			continue
		}
		rule, unknown, err := decode.StrictSpec[destinationRule](&object)
		if err != nil {
			return livePolicy{}, err
		}
		live = livePolicy{rule: object.GetName(), policy: ptr.Deref(rule.TrafficPolicy, trafficPolicy{}), dropped: withPrefix(unknown, "trafficPolicy.")}
		for i, candidate := range rule.Subsets {
			if own := candidate.TrafficPolicy; candidate.Name == subset && own != nil {
				live.policy = trafficPolicy{
					LoadBalancer: cmp.Or(own.LoadBalancer, live.policy.LoadBalancer), ConnectionPool: cmp.Or(own.ConnectionPool, live.policy.ConnectionPool),
					OutlierDetection: cmp.Or(own.OutlierDetection, live.policy.OutlierDetection), TLS: cmp.Or(own.TLS, live.policy.TLS),
				}
				live.dropped = append(live.dropped, withPrefix(unknown, fmt.Sprintf("subsets[%d].trafficPolicy.", i))...)
			}
		}
		if live.policy != (trafficPolicy{}) || len(live.dropped) > 0 {
			break
		}
	}
	return live, nil
}

func withPrefix(paths []string, prefix string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !strings.HasPrefix(path, prefix) })
}

// routedSubset is the first that a VirtualService leads to, or "". routes may be nil.
func routedSubset(routes *unstructured.Unstructured) (string, error) {
	if routes == nil {
		return "", nil
	}
	live, _, err := decode.StrictSpec[virtualService](routes)
	for _, route := range slices.Concat(live.HTTP, live.TCP) {
		for _, backend := range route.Route {
			if backend.Destination.Subset != "" {
				return backend.Destination.Subset, err
			}
		}
	}
	return "", err
}
