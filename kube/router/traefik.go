package router

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// Traefik has two API groups. Flagger up to 1.41 writes the older.
const (
	KindTraefikService       model.Kind = "TraefikService"
	KindLegacyTraefikService model.Kind = "TraefikService.traefik.containo.us"
	KindIngressRoute         model.Kind = "IngressRoute"
	KindLegacyIngressRoute   model.Kind = "IngressRoute.traefik.containo.us"
)

var traefikDriver = driver{
	providers: []string{"traefik"},
	meter:     traefikMeter,
	forCanary: func(c Canary) model.Router { return Traefik{c.Namespace, c.Service} },
	resources: []decode.Resource{
		resource(KindTraefikService, "traefik.io", "traefikservices", decode.Custom(decodeTraefikService), "v1alpha1"),
		resource(KindLegacyTraefikService, "traefik.containo.us", "traefikservices", decode.Custom(decodeTraefikService), "v1alpha1"),
		bestEffort(resource(KindIngressRoute, "traefik.io", "ingressroutes", decode.Custom(decodeIngressRoute), "v1alpha1")),
		bestEffort(resource(KindLegacyIngressRoute, "traefik.containo.us", "ingressroutes", decode.Custom(decodeIngressRoute), "v1alpha1")),
	},
	// kinds has IngressRoute only so that its targets can be read. It has no list that a controller edits.
	writer: &writer{kinds: []model.Kind{KindTraefikService, KindIngressRoute}, targets: traefikTargets, lists: traefikLists, dropCanary: dropTraefikCanary},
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
		rule := model.Rule{Object: &service.Meta, Writers: service.writers, Field: service.field, Name: service.rule}
		walk := traefikWalk{read: read, rule: &rule}
		walk.follow(service, share{percent: 100}, nil)
		proxy := newTraefikProxy(service.Kind)
		split := model.Split{Rules: []model.Rule{rule}, Partial: walk.partial, Proxy: proxy}
		proxy.addEntries(read, &split)
		return split
	})
}

type traefikSpec struct {
	Weighted  *traefikBackends `json:"weighted"`
	Mirroring *struct {
		traefikBackend
		Mirrors []traefikBackend `json:"mirrors"`
	} `json:"mirroring"`
	Failover            *struct{} `json:"failover"`
	HighestRandomWeight *struct{} `json:"highestRandomWeight"`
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
	field             model.Field
	// unsupported is set if rule is a kind of service that is not followed.
	unsupported bool
}

// Tags implements [model.Object].
func (t *traefikService) Tags() (tags []model.Tag) {
	for _, backend := range slices.Concat(t.backends, t.mirrors) {
		tags = append(tags, model.LeadsTo(backend.ref(t.Ref)))
	}
	return tags
}

func decodeTraefikService(meta model.Meta, doc *decode.Document[traefikSpec, decode.NoStatus]) (model.Object, error) {
	service := &traefikService{Meta: meta}
	switch spec := doc.Spec; {
	case spec.Weighted != nil:
		service.rule, service.backends = "weighted", spec.Weighted.Services
		service.field = WeightsField(meta.Kind, doc.APIVersion)
		service.writers = decode.Writers(doc, service.field.Path...)
	case spec.Mirroring != nil:
		main := spec.Mirroring.traefikBackend
		main.Weight = nil
		service.rule, service.backends, service.mirrors = "mirroring", []traefikBackend{main}, spec.Mirroring.Mirrors
		service.writers = decode.Writers(doc, "spec", "mirroring")
	case spec.Failover != nil:
		service.rule, service.unsupported = "failover", true
	case spec.HighestRandomWeight != nil:
		service.rule, service.unsupported = "highestRandomWeight", true
	default:
		return nil, errors.New("it has neither spec.weighted nor spec.mirroring")
	}
	return service, nil
}

// ref is the object that a backend names. A TraefikService in the same namespace may also be written
// NAMESPACE-NAME@kubernetescrd.
func (b traefikBackend) ref(from model.Ref) model.Ref {
	ref := service(cmp.Or(b.Namespace, from.Namespace), b.Name)
	if b.Kind != KindTraefikService.Short() {
		return ref
	}
	ref.Kind = KindTraefikService
	if from.Kind == KindLegacyTraefikService || from.Kind == KindLegacyIngressRoute {
		ref.Kind = KindLegacyTraefikService
	}
	if name, is := strings.CutSuffix(b.Name, "@kubernetescrd"); is && strings.HasPrefix(name, from.Namespace+"-") {
		ref.Namespace, ref.Name = from.Namespace, name[len(from.Namespace)+1:]
	}
	return ref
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

// traefikSeparators are the characters that Traefik turns into a dash in a service's name.
var traefikSeparators = regexp.MustCompile(`[^a-zA-Z0-9]+`)

func traefikMeter(route model.Route, b model.Backend) prometheus.Meter {
	if route.ReplacesSplit {
		return unmeasured("Traefik names the service of an IngressRoute by a hash of its rule")
	}
	return traefikServiceMeter(traefikName(b) + "-" + prometheus.AnyOf(b.Ports()...) + "@kubernetescrd")
}

func traefikName(b model.Backend) string {
	return exactly(traefikSeparators.ReplaceAllString(b.Object.Path(), "-"))
}

func traefikServiceMeter(name string) prometheus.Meter {
	return meterOf(prometheus.Family{
		Counter: "traefik_service_requests_total", Histogram: "traefik_service_request_duration_seconds", Status: "code", Labels: []string{"service"}, AtSplit: true,
	}, name)
}
