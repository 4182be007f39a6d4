package router

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/signalbox-console/signalbox/model"
)

// The bounds of the descent into nested TraefikServices.
const (
	maxTraefikDepth   = 5
	maxTraefikTargets = 256
)

// traefikWalk gives a rule the Services at the ends of nested TraefikServices. Traefik drops the
// whole rule if it cannot load any one of them.
type traefikWalk struct {
	read model.Reader
	rule *model.Rule
	// partial is set if a TraefikService cannot be read.
	partial bool
}

// share is a part of a rule's requests, or of their copies.
type share struct {
	percent float64
	mirror  bool
}

func (w *traefikWalk) follow(service *traefikService, whole share, path []model.Ref) {
	if service.unsupported {
		w.rule.Unsupported = "spec." + service.rule + " of " + service.String()
	}
	path = append(slices.Clip(path), service.Ref)
	w.divide(service.Ref, service.backends, whole, path)
	for _, mirror := range service.mirrors {
		w.add(service.Ref, mirror, share{whole.percent * float64(min(mirror.Percent, 100)) / 100, true}, path)
	}
}

func (w *traefikWalk) divide(from model.Ref, backends []traefikBackend, whole share, path []model.Ref) {
	total := 0.0
	for _, backend := range backends {
		total += backend.weight()
	}
	if total == 0 && len(backends) > 0 && whole.percent < 100 {
		w.rule.Targets = append(w.rule.Targets, model.Target{Service: from, Weight: whole.percent, Mirror: whole.mirror, Broken: "has every weight at 0"})
	}
	for _, backend := range backends {
		w.add(from, backend, share{whole.percent * backend.weight() / max(total, 1), whole.mirror}, path)
	}
}

func (w *traefikWalk) add(from model.Ref, backend traefikBackend, part share, path []model.Ref) {
	target := model.Target{Service: backend.ref(from), Weight: part.percent, Mirror: part.mirror, DropsRule: true}
	if target.Service.Kind == model.KindService {
		target.Port, target.Broken = port(backend.Port), w.whyNoPort(target.Service, backend.Port)
		w.rule.Targets, w.rule.Required = append(w.rule.Targets, target), append(w.rule.Required, target.Service)
		return
	}
	nested, known := w.nested(target.Service)
	switch {
	case strings.Contains(target.Service.Name, "@"), len(path) > maxTraefikDepth, len(w.rule.Targets) > maxTraefikTargets:
		target.WhyExternal = "is a Traefik service that cannot be followed"
	case !known:
		target.WhyExternal, w.partial = "is a Traefik service that cannot be read", true
	case nested == nil:
		target.Broken = "does not exist"
	case slices.Contains(path, nested.Ref):
		target.Broken = "leads back to itself"
	default:
		w.rule.Through = append(w.rule.Through, nested.Ref)
		w.follow(nested, part, path)
		return
	}
	w.rule.Targets = append(w.rule.Targets, target)
}

// nested looks in the other API group too, since Traefik 2.10 and 2.11 read both.
func (w *traefikWalk) nested(ref model.Ref) (*traefikService, bool) {
	found, known := model.Get[*traefikService](w.read, ref)
	for _, other := range (Traefik{ref.Namespace, ref.Name}).Objects() {
		if found == nil {
			found, _ = model.Get[*traefikService](w.read.Optional(), other)
		}
	}
	return found, known || found != nil
}

// whyNoPort is for the ports that Traefik reads more strictly than Kubernetes does.
func (w *traefikWalk) whyNoPort(ref model.Ref, written intstr.IntOrString) string {
	service, _ := model.Get[*model.Service](w.read.Optional(), ref)
	switch {
	case service == nil, service.ExternalName != "":
		return ""
	case port(written) == "":
		return "is given no port"
	case written.Type == intstr.String && written.IntValue() > 0:
		return "has no port named " + written.StrVal + ": in quotes, a port is a name"
	default:
		return ""
	}
}
