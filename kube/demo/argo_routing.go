package demo

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const managedByAnnotation = "argo-rollouts.argoproj.io/managed-by-rollouts"

// virtualService is an Istio VirtualService with plain HTTP routes.
type virtualService struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Hosts []string    `json:"hosts"`
		HTTP  []httpRoute `json:"http"`
	} `json:"spec"`
}

type httpRoute struct {
	Name  string                `json:"name,omitempty"`
	Route []weightedDestination `json:"route"`
}

type weightedDestination struct {
	Destination destination `json:"destination"`
	Weight      int32       `json:"weight"`
}

type destination struct {
	Host   string `json:"host"`
	Subset string `json:"subset,omitempty"`
}

type destinationRule struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Host    string   `json:"host"`
		Subsets []subset `json:"subsets"`
	} `json:"spec"`
}

type subset struct {
	Name   string     `json:"name"`
	Labels labels.Set `json:"labels"`
}

// syncTraffic points Services and subsets at the two sides, and moves the weight once the canary is scaled for it.
func (p *rolloutSync) syncTraffic(weight int32, scaled bool) {
	strategy, was := p.ro.Spec.Strategy.Canary, p.status.Canary.Weights
	canary := p.current
	if p.status.Abort {
		canary = p.stable
	}
	// Only a first switch waits for every pod.
	ready := func(rs *appsv1.ReplicaSet) bool { return p.isAvailable(rs) || p.updating() && availablePods(rs) > 0 }
	p.pinService(strategy.StableService, p.stable, ready(p.stable))
	if !p.ro.routed() || !ready(p.stable) {
		p.pinService(strategy.CanaryService, canary, ready(canary))
		return
	}
	p.pinSubset(p.ro, strategy.TrafficRouting.Istio.DestinationRule.Stable, p.status.StableRS)
	if !scaled {
		weight = 0
		if was.Canary.Hash == p.status.CurrentPodHash {
			weight = was.Canary.Weight
		}
	}
	if weight == 0 {
		p.setWeight(0) // before the canary side changes pods
	}
	if ready(canary) {
		p.pinService(strategy.CanaryService, canary, true)
		p.pinSubset(p.ro, strategy.TrafficRouting.Istio.DestinationRule.Canary, canary.Labels[pinLabel])
	}
	p.setWeight(weight)
	p.status.Canary.Weights = trafficWeights{weightedPods{weight, p.status.CurrentPodHash}, weightedPods{100 - weight, p.status.StableRS}}
	if weight != was.Canary.Weight {
		p.info("TrafficWeightUpdated", "Traffic weight updated from %d to %d", was.Canary.Weight, weight)
	}
}

// pinService narrows a Service to the pods of rs if they are ready for it, and returns the hash that it then selects.
func (p *rolloutSync) pinService(name string, rs *appsv1.ReplicaSet, ready bool) string {
	service := p.services.get(p.ro.Namespace, name)
	if service == nil {
		return ""
	}
	was, hash := service.Spec.Selector[pinLabel], rs.Labels[pinLabel]
	if !ready || was == hash {
		return was
	}
	p.switchService(p.ro, service, hash)
	return hash
}

func (c *Cluster) switchService(ro *rollout, service *corev1.Service, hash string) {
	c.services.edit(byArgo, service, func(s *corev1.Service) {
		s.Spec.Selector = labels.Merge(s.Spec.Selector, labels.Set{pinLabel: hash})
		metav1.SetMetaDataAnnotation(&s.ObjectMeta, managedByAnnotation, ro.Name)
	})
	(&rolloutSync{Cluster: c, ro: ro}).info("SwitchService", "Switched selector for service '%s' from '%s' to '%s'", service.Name, service.Spec.Selector[pinLabel], hash)
}

func (c *Cluster) pinSubset(ro *rollout, name, hash string) {
	rule := c.destinationRules.get(ro.Namespace, ro.routing().Istio.DestinationRule.Name)
	c.destinationRules.edit(byArgo, rule, func(rule *destinationRule) {
		metav1.SetMetaDataAnnotation(&rule.ObjectMeta, managedByAnnotation, ro.Name)
		if i := slices.IndexFunc(rule.Spec.Subsets, func(s subset) bool { return s.Name == name }); i >= 0 {
			rule.Spec.Subsets[i].Labels = labels.Merge(rule.Spec.Subsets[i].Labels, labels.Set{pinLabel: hash})
		}
	})
}

func (p *rolloutSync) setWeight(weight int32) {
	strategy, routing := p.ro.Spec.Strategy.Canary, p.ro.routing()
	subsets := routing.Istio.DestinationRule
	weights := map[string]int32{
		cmp.Or(subsets.Stable, strategy.StableService): 100 - weight, cmp.Or(subsets.Canary, strategy.CanaryService): weight,
	}
	p.routers.edit(byArgo, p.routers.get(p.ro.Namespace, routing.Traefik.Name), func(router *traefikService) {
		for i, b := range router.Spec.Weighted.Services {
			if weight, driven := weights[b.Name]; driven {
				router.Spec.Weighted.Services[i].Weight = &weight
			}
		}
	})
	p.virtualServices.edit(byArgo, p.virtualServices.get(p.ro.Namespace, routing.Istio.VirtualService.Name), func(router *virtualService) {
		for _, route := range router.Spec.HTTP {
			for i, to := range route.Route {
				host, _, _ := strings.Cut(to.Destination.Host, ".")
				route.Route[i].Weight = weights[cmp.Or(to.Destination.Subset, host)]
			}
		}
	})
}

// unpinService unpins a Service whose Rollout is gone, or no longer names it.
func (c *Cluster) unpinService(service *corev1.Service) {
	owner, managed := service.Annotations[managedByAnnotation]
	if ro := c.rollouts.get(service.Namespace, owner); managed && (ro == nil || !slices.Contains(ro.services(), service.Name)) {
		c.services.edit(byArgo, service, func(s *corev1.Service) {
			delete(s.Annotations, managedByAnnotation)
			delete(s.Spec.Selector, pinLabel)
		})
	}
}

// unpinSubsets unpins a DestinationRule whose Rollout is gone, or no longer names it.
func (c *Cluster) unpinSubsets(rule *destinationRule) {
	owner, managed := rule.Annotations[managedByAnnotation]
	if ro := c.rollouts.get(rule.Namespace, owner); managed && (ro == nil || ro.routing().Istio.DestinationRule.Name != rule.Name) {
		c.destinationRules.edit(byArgo, rule, func(rule *destinationRule) {
			delete(rule.Annotations, managedByAnnotation)
			for _, s := range rule.Spec.Subsets {
				delete(s.Labels, pinLabel)
			}
		})
	}
}
