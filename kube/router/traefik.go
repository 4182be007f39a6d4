package router

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// TraefikService has two API groups. Flagger up to 1.41 writes the older.
const (
	KindTraefikService       model.Kind = "TraefikService"
	KindLegacyTraefikService model.Kind = "TraefikService.traefik.containo.us"
)

// maxTraefikDepth bounds the descent into nested TraefikServices.
const maxTraefikDepth = 4

var traefikDriver = driver{
	providers: []string{"traefik"},
	forCanary: func(c Canary) model.Router { return Traefik{c.Namespace, c.Service} },
	resources: []decode.Resource{
		resource(KindTraefikService, "traefik.io", "traefikservices", decode.Custom(decodeTraefikService), "v1alpha1"),
		resource(KindLegacyTraefikService, "traefik.containo.us", "traefikservices", decode.Custom(decodeTraefikService), "v1alpha1"),
	},
	// An IngressRoute is there for its targets. It has no list that a controller edits.
	writer: &writer{kinds: []model.Kind{KindTraefikService, "IngressRoute"}, targets: traefikTargets, lists: traefikLists, dropCanary: dropTraefikCanary},
}

// Traefik routes by a TraefikService.
type Traefik struct{ Namespace, Name string }

// Objects lists where the TraefikService may be. If both API groups have one,
// Traefik itself uses the first.
func (t Traefik) Objects() []model.Ref {
	return []model.Ref{
		{Kind: KindTraefikService, Namespace: t.Namespace, Name: t.Name},
		{Kind: KindLegacyTraefikService, Namespace: t.Namespace, Name: t.Name},
	}
}

// Split implements [model.Router].
func (t Traefik) Split(read model.Reader) model.Split {
	return splitBy(read, t.Objects(), func(service *traefikService) model.Split {
		rule := model.Rule{Object: &service.Meta, Writers: service.writers, Name: service.rule, Targets: service.targets(read, 100, nil)}
		partial := false
		for _, target := range rule.Targets {
			if target.WhyExternal == "" {
				// Traefik drops a whole TraefikService if one Service in it has no endpoints.
				rule.Required = append(rule.Required, target.Service)
			} else if _, known := model.Get[*traefikService](read, target.Service); !known {
				partial = true
			}
		}
		return model.Split{Rules: []model.Rule{rule}, Partial: partial}
	})
}

type traefikSpec struct {
	Weighted  *traefikBackends `json:"weighted"`
	Mirroring *struct {
		traefikBackend
		Mirrors []traefikBackend `json:"mirrors"`
	} `json:"mirroring"`
}

type traefikBackends struct {
	Services []traefikBackend `json:"services"`
}

type traefikBackend struct {
	Name      string             `json:"name"`
	Namespace string             `json:"namespace"`
	Kind      string             `json:"kind"`
	Port      intstr.IntOrString `json:"port"`
	Weight    *uint32            `json:"weight"`
	Percent   uint32             `json:"percent"`
}

type traefikService struct {
	model.Meta
	rule              string
	backends, mirrors []traefikBackend
	writers           model.Writers
}

func decodeTraefikService(meta model.Meta, doc *decode.Document[traefikSpec, decode.NoStatus]) (model.Object, error) {
	service := &traefikService{Meta: meta}
	switch spec := doc.Spec; {
	case spec.Weighted != nil:
		service.rule, service.backends = "weighted", spec.Weighted.Services
		service.writers = decode.Writers(doc, "spec", "weighted", "services")
	case spec.Mirroring != nil:
		main := spec.Mirroring.traefikBackend
		main.Weight = nil
		service.rule, service.backends, service.mirrors = "mirroring", []traefikBackend{main}, spec.Mirroring.Mirrors
		service.writers = decode.Writers(doc, "spec", "mirroring")
	default:
		return nil, errors.New("it has neither spec.weighted nor spec.mirroring")
	}
	return service, nil
}

// targets divides a share of the traffic, flattening nested TraefikServices.
func (t *traefikService) targets(read model.Reader, share float64, path []model.Ref) []model.Target {
	path = append(slices.Clip(path), t.Ref)
	total := 0.0
	for _, backend := range t.backends {
		total += backend.weight()
	}
	var targets []model.Target
	for _, backend := range t.backends {
		targets = append(targets, t.resolve(read, backend, share*backend.weight()/max(total, 1), path)...)
	}
	for _, mirror := range t.mirrors {
		for _, target := range t.resolve(read, mirror, share*float64(min(mirror.Percent, 100))/100, path) {
			target.Mirror = true
			targets = append(targets, target)
		}
	}
	return targets
}

func (t *traefikService) resolve(read model.Reader, backend traefikBackend, share float64, path []model.Ref) []model.Target {
	ref := model.Ref{Kind: model.KindService, Namespace: cmp.Or(backend.Namespace, t.Namespace), Name: backend.Name}
	if backend.Kind != KindTraefikService.Short() {
		return []model.Target{{Service: ref, Port: port(backend.Port), Weight: share}}
	}
	ref.Kind = t.Kind
	nested, _ := model.Get[*traefikService](read, ref)
	if nested != nil && len(path) <= maxTraefikDepth && !slices.Contains(path, ref) {
		return nested.targets(read, share, path)
	}
	return []model.Target{{Service: ref, Weight: share, WhyExternal: "is a Traefik service that cannot be followed"}}
}

// weight is 1 if absent, which is how Flagger's omitted 0 reaches Traefik.
func (b traefikBackend) weight() float64 { return float64(ptr.Deref(b.Weight, 1)) }

func traefikTargets(object *unstructured.Unstructured) (targets []model.Target, err error) {
	spec, err := specOf[struct {
		traefikSpec
		Routes []traefikBackends `json:"routes"`
	}](object)
	add := func(mirror bool, backends ...traefikBackend) {
		for _, b := range backends {
			if b.Kind != KindTraefikService.Short() {
				ref := service(cmp.Or(b.Namespace, object.GetNamespace()), b.Name)
				targets = append(targets, model.Target{Service: ref, Port: port(b.Port), Weight: b.weight(), Mirror: mirror})
			}
		}
	}
	for _, list := range append(spec.Routes, ptr.Deref(spec.Weighted, traefikBackends{})) {
		add(false, list.Services...)
	}
	if spec.Mirroring != nil {
		add(false, spec.Mirroring.traefikBackend)
		add(true, spec.Mirroring.Mirrors...)
	}
	return targets, err
}

func traefikLists(object *unstructured.Unstructured) []backendList {
	weighted := specNode(object).child("weighted")
	if weighted == nil {
		return nil
	}
	return []backendList{{parent: weighted, field: "services", hostField: "name", defaultWeight: 1, namespace: object.GetNamespace()}}
}

// dropTraefikCanary removes the canary's entry, since Traefik drops the whole list once one Service in it has no pods.
func dropTraefikCanary(object *unstructured.Unstructured, canary string) {
	for _, list := range traefikLists(object) {
		list.remove(func(b backend) bool { return isHostOf(b.host(), canary) })
	}
}
