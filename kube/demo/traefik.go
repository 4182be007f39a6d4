package demo

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// traefikService is a weighted traefik.io/v1alpha1 TraefikService.
type traefikService struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Weighted struct {
			Services []backend `json:"services"`
		} `json:"weighted"`
	} `json:"spec"`
}

type backend struct {
	Name      string             `json:"name"`
	Namespace string             `json:"namespace,omitempty"`
	Port      intstr.IntOrString `json:"port"`
	Weight    *int32             `json:"weight,omitempty"`
}

func newTraefikService(meta metav1.ObjectMeta, backends ...backend) *traefikService {
	router := &traefikService{ObjectMeta: meta}
	router.Spec.Weighted.Services = backends
	return router
}

// ingressRoute is a traefik.io/v1alpha1 IngressRoute.
type ingressRoute struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Routes []ingressRule `json:"routes"`
	} `json:"spec"`
}

type ingressRule struct {
	Match    string         `json:"match"`
	Services []namedService `json:"services"`
}

type namedService struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// addEntry leads NAMESPACE.example.com/NAME to an app's TraefikService.
func (c *Cluster) addEntry(namespace, name string) {
	entry := &ingressRoute{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	entry.Spec.Routes = []ingressRule{{"Host(`" + namespace + ".example.com`) && PathPrefix(`/" + name + "`)", []namedService{{"TraefikService", name}}}}
	c.entries.create(byKubectl, entry)
}

func (t *tick) backend(suffix string, weight int) backend {
	b := backend{Name: t.cd.apex() + suffix, Namespace: t.cd.Namespace, Port: intstr.FromInt32(t.cd.Spec.Service.Port)}
	if weight != 0 { // Flagger omits a 0, where Argo Rollouts writes it
		b.Weight = new(int32(weight))
	}
	return b
}

// syncRouter creates the TraefikService, or overwrites one that differs in more than its weights.
func (t *tick) syncRouter() {
	wanted := []backend{t.backend("-primary", 100)}
	router := t.router()
	if router == nil {
		t.routers.create(byFlagger, newTraefikService(t.canaries.child(t.cd, t.cd.apex(), nil), wanted...))
		return
	}
	existing := router.Spec.Weighted.Services
	if len(existing) == 2 { // Flagger takes any two backends for a release under way
		wanted = append(wanted, t.backend("-canary", 100))
	}
	sameButForWeight := func(a, b backend) bool {
		a.Weight = b.Weight
		return a == b
	}
	if !slices.EqualFunc(existing, wanted, sameButForWeight) {
		t.setBackends(wanted)
	}
}

// route sends a share of the traffic to the canary. At 0 the canary's entry is dropped.
func (t *tick) route(weight int) {
	backends := []backend{t.backend("-primary", 100-weight)}
	if weight > 0 {
		backends = append(backends, t.backend("-canary", weight))
	}
	t.setBackends(backends)
}

func (t *tick) router() *traefikService { return t.routers.get(t.cd.Namespace, t.cd.apex()) }

func (t *tick) setBackends(backends []backend) {
	t.routers.edit(byFlagger, t.router(), func(r *traefikService) { r.Spec.Weighted.Services = backends })
}

// routedWeight is the canary's weight as Flagger reads it: whatever the primary does not have.
func (t *tick) routedWeight() int {
	if router := t.router(); router != nil {
		for _, b := range router.Spec.Weighted.Services {
			if b.Name == t.cd.apex()+"-primary" {
				return 100 - int(ptr.Deref(b.Weight, 0))
			}
		}
	}
	return 0
}
