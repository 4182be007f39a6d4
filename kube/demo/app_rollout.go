package demo

import (
	"cmp"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"
)

const argoNamespace = "argo-rollouts"

// Strategy is how a [Rollout] shifts traffic.
type Strategy int

// The strategies. All but BlueGreen are canaries.
const (
	NoRouter     Strategy = iota // by pod count, behind the Service NAME
	ByServices                   // as NoRouter, but NAME is its stable Service and NAME-canary the other
	Traefik                      // a TraefikService over NAME and NAME-canary
	IstioSubsets                 // a VirtualService over the subsets stable and canary of NAME
	BlueGreen                    // NAME is active and NAME-preview the preview; it waits to be promoted
)

// Rollout is an Argo Rollout with the pods of the [App] of the same name.
type Rollout struct {
	Namespace, Name string
	Image           string // registry.example/NAMESPACE/NAME:1.0.0 if empty
	Replicas        int32  // 2 if zero
	Strategy        Strategy
	Steps           []Step // if empty, a weight of 50 and a pause until approved
	WorkloadRef     bool   // take the template from the Deployment NAME
	Paused          bool
}

// YAML returns the Rollout's manifest.
func (spec Rollout) YAML() []byte {
	manifest, _ := yaml.Marshal(spec.object()) // strings and numbers always encode
	return manifest
}

func (spec Rollout) deployment() *appsv1.Deployment {
	return App{spec.Namespace, spec.Name, spec.Image, spec.Replicas}.deployment()
}

func (spec Rollout) object() *rollout {
	d := spec.deployment()
	ro := &rollout{
		TypeMeta:   metav1.TypeMeta{APIVersion: "argoproj.io/v1alpha1", Kind: "Rollout"},
		ObjectMeta: metav1.ObjectMeta{Namespace: spec.Namespace, Name: spec.Name},
		Spec:       rolloutSpec{Replicas: d.Spec.Replicas, Selector: d.Spec.Selector, Template: &d.Spec.Template, Paused: spec.Paused},
	}
	if spec.WorkloadRef {
		ro.Spec.Template, ro.Spec.WorkloadRef = nil, &targetRef{APIVersion: "apps/v1", Kind: "Deployment", Name: spec.Name}
	}
	if spec.Strategy == BlueGreen {
		ro.Spec.Strategy.BlueGreen = &blueGreenStrategy{ActiveService: spec.Name, PreviewService: spec.Name + "-preview", AutoPromotionEnabled: new(false)}
		return ro
	}
	canary := &canaryStrategy{Steps: spec.Steps}
	if len(spec.Steps) == 0 {
		canary.Steps = []Step{SetWeight(50), Pause(0)}
	}
	if spec.Strategy == ByServices || spec.Strategy == Traefik {
		canary.StableService, canary.CanaryService = spec.Name, spec.Name+"-canary"
	}
	if routing := &canary.TrafficRouting; spec.Strategy == Traefik {
		routing.Traefik.Name = spec.Name
	} else if spec.Strategy == IstioSubsets {
		routing.Istio.VirtualService.Name, routing.Istio.DestinationRule = spec.Name, subsetNames{spec.Name, "stable", "canary"}
	}
	ro.Spec.Strategy.Canary = canary
	return ro
}

// AddRollout creates a Rollout, with the Services and router objects that it needs. A Deployment that it refers to
// has no pods.
func (c *Cluster) AddRollout(spec Rollout) error { return c.apply(func() { c.addRollout(spec) }) }

// AddAppBefore runs a Rollout's app as a plain Deployment, behind the Services and router objects that the Rollout
// needs. It does not create the Rollout.
func (c *Cluster) AddAppBefore(spec Rollout) error { return c.apply(func() { c.addAppBefore(spec) }) }

// SetRolloutImage changes the image of a Rollout, or of the Deployment that it refers to.
func (c *Cluster) SetRolloutImage(namespace, name, image string) error {
	return c.apply(func() { c.setRolloutImage(namespace, name, image) })
}

func (c *Cluster) rolloutStatus(namespace, name string) rolloutStatus {
	return cmp.Or(c.rollouts.get(namespace, name), &rollout{}).Status
}

func (c *Cluster) addArgo() {
	c.addDeployment(newDeployment(argoNamespace, "argo-rollouts", "app.kubernetes.io/name", registry+"argoproj/argo-rollouts:v1.9.0", 1))
}

func (c *Cluster) addRollout(spec Rollout) {
	c.addRouting(spec)
	if d := spec.deployment(); spec.WorkloadRef {
		d.Spec.Replicas = new(int32)
		c.addDeployment(d)
	}
	c.rollouts.create(byGitOps, spec.object())
}

func (c *Cluster) addAppBefore(spec Rollout) {
	c.addRouting(spec)
	c.addDeployment(spec.deployment())
}

func (c *Cluster) addRouting(spec Rollout) {
	d := spec.deployment()
	c.addNamespace(d.Namespace)
	c.expose(d)
	for _, name := range spec.object().services() {
		if second := *d; name != d.Name {
			second.Name = name
			c.expose(&second)
		}
	}
	if port := intstr.FromInt32(servicePort); spec.Strategy == Traefik {
		c.routers.create(byKubectl, newTraefikService(d.ObjectMeta,
			backend{Name: d.Name, Port: port, Weight: new(int32(100))}, backend{Name: d.Name + "-canary", Port: port, Weight: new(int32)}))
		c.addEntry(d.Namespace, d.Name)
	} else if spec.Strategy == IstioSubsets {
		router, rule := &virtualService{ObjectMeta: d.ObjectMeta}, &destinationRule{ObjectMeta: d.ObjectMeta}
		router.Spec.Hosts = []string{d.Name}
		router.Spec.HTTP = []httpRoute{{"primary", []weightedDestination{{destination{d.Name, "stable"}, 100}, {destination{d.Name, "canary"}, 0}}}}
		rule.Spec.Host, rule.Spec.Subsets = d.Name, []subset{{"stable", d.Labels}, {"canary", d.Labels}}
		c.virtualServices.create(byKubectl, router)
		c.destinationRules.create(byKubectl, rule)
	}
}

func (c *Cluster) setRolloutImage(namespace, name, image string) {
	switch ro := c.rollouts.get(namespace, name); {
	case ro == nil:
		c.writer.failed(fmt.Errorf("edit Rollout %s/%s: not found", namespace, name))
	case ro.Spec.WorkloadRef != nil:
		c.setImage(namespace, ro.Spec.WorkloadRef.Name, image)
	case ro.Spec.Template != nil && len(ro.Spec.Template.Spec.Containers) > 0:
		c.rollouts.edit(byGitOps, ro, func(ro *rollout) { ro.Spec.Template.Spec.Containers[0].Image = image })
	}
}
