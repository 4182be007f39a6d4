package demo

import (
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

const (
	// incidentLength is long enough to read the hazard.
	incidentLength = 30 * time.Second
	incidentGap    = 10 * time.Second
	firstNodePort  = 31517
)

// prepareIncidents adds the apps that have the incidents, and returns the events that play them one after another.
// The simulated controllers do not have these bugs, so the script makes the old versions' writes under their names.
// Incident 4 of docs/hazards.md, a canary with traffic and no pods, is played by shop/cart.
func (c *Cluster) prepareIncidents() []scriptEvent {
	return slices.Concat(c.earlyScaleDown(), c.earlySelector(), c.earlySubset(), c.movingNodePort())
}

// earlyScaleDown is Flagger 1.31, which scales the original Deployment to 0 before it repoints the Service.
func (c *Cluster) earlyScaleDown() []scriptEvent {
	spec := Canary{Namespace: "shop", Name: "wishlist", Interval: incidentLength}
	c.addApp(App{spec.Namespace, spec.Name, registry + "shop/wishlist:2.0.0", 2})
	return []scriptEvent{
		{nil, incidentGap, func() { c.canaries.create(byGitOps, spec.object()) }},
		{nil, podStartup, func() {
			c.deployments.edit(byFlagger, c.deployments.get(spec.Namespace, spec.Name), func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32) })
		}},
		{nil, incidentLength, func() {}},
	}
}

// earlySelector is Argo Rollouts 1.1, which pins the stable Service to a first ReplicaSet that has no ready pod.
func (c *Cluster) earlySelector() []scriptEvent {
	spec := Rollout{Namespace: "web", Name: "profile", Strategy: ByServices, Image: registry + "web/profile:3.4.0"}
	c.addAppBefore(spec)
	spec.Image += "-" + imageSlow
	return []scriptEvent{
		c.adopt(spec, func(ro *rollout, hash string) {
			if service := c.services.get(ro.Namespace, ro.Name); service != nil {
				c.switchService(ro, service, hash)
			}
		}),
		{nil, slowStartup, func() { c.scale(spec.Namespace, spec.Name, 0) }},
	}
}

// earlySubset is Argo Rollouts 1.2, which pins the subsets at once. A Rollout that is created paused has no pods, so
// the outage lasts until someone resumes it.
func (c *Cluster) earlySubset() []scriptEvent {
	spec := Rollout{Namespace: "web", Name: "sessions", Strategy: IstioSubsets, Image: registry + "web/sessions:1.6.0", WorkloadRef: true, Paused: true}
	c.addAppBefore(spec)
	return []scriptEvent{
		c.adopt(spec, func(ro *rollout, hash string) {
			c.pinSubset(ro, "stable", hash)
			c.pinSubset(ro, "canary", hash)
		}),
		{nil, incidentLength, func() {
			c.rollouts.edit(byGitOps, c.rollouts.get(spec.Namespace, spec.Name), func(ro *rollout) { ro.Spec.Paused = false })
		}},
		{nil, podStartup, func() { c.scale(spec.Namespace, spec.Name, 0) }},
	}
}

// adopt creates a Rollout beside its running app, and lets the faulty controller act on its first hash.
func (c *Cluster) adopt(spec Rollout, fault func(ro *rollout, hash string)) scriptEvent {
	return scriptEvent{nil, incidentGap, func() {
		c.rollouts.create(byGitOps, spec.object())
		if ro := c.rollouts.get(spec.Namespace, spec.Name); ro != nil {
			fault(ro, rolloutHash(&spec.deployment().Spec.Template))
		}
	}}
}

// movingNodePort is Flagger 1.0, which rewrites a LoadBalancer Service at every tick without its nodePort, so that the
// API server allocates another.
func (c *Cluster) movingNodePort() []scriptEvent {
	allocate := func(manager string, port int32) {
		if service := c.services.get("pay", "invoices"); service != nil && len(service.Spec.Ports) > 0 {
			c.services.edit(manager, service, func(s *corev1.Service) {
				s.Spec.Type, s.Spec.Ports[0].NodePort = corev1.ServiceTypeLoadBalancer, port
			})
		}
	}
	allocate(byGitOps, firstNodePort)
	events := []scriptEvent{{nil, incidentGap, func() {}}}
	for tick := range int32(incidentLength / tickInterval) {
		events = append(events, scriptEvent{nil, tickInterval, func() { allocate(byFlagger, 30000+(tick+1)*709%2768) }})
	}
	return events
}
