package projection

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// traefikService has the fields that Flagger writes, and those that are often spelled
// out at their defaults. Flagger drops any other.
type traefikService struct {
	Weighted *struct {
		Services []traefikBackend `json:"services"`
	} `json:"weighted"`
}

type traefikBackend struct {
	Kind           string             `json:"kind"`
	Namespace      string             `json:"namespace"`
	Name           string             `json:"name"`
	Port           intstr.IntOrString `json:"port"`
	Weight         int                `json:"weight"`
	PassHostHeader *bool              `json:"passHostHeader"`
	Scheme         string             `json:"scheme"`
}

// checkTraefikService finds the shapes that Flagger cannot take over at all.
func (p *Projection) checkTraefikService(ref model.Ref, object *unstructured.Unstructured) []Difference {
	if ref.Kind != router.KindTraefikService {
		return nil
	}
	switch live, _, err := decode.StrictSpec[traefikService](object); {
	case err != nil:
		return nil
	case live.Weighted == nil:
		return difference(Outage, "traefik-not-weighted", "List Service "+p.Entry.Name+" in spec.weighted.services", nil,
			"%s is not weighted, which crashes Flagger", ref)
	case len(live.Weighted.Services) == 2:
		return []Difference{{Impact: Outage, Risk: flagger.TwoBackendsRisk(ref, p.Entry.Name)}}
	case slices.ContainsFunc(live.Weighted.Services, func(backend traefikBackend) bool { return backend.Port.Type == intstr.String }):
		return invalidSpec("Write its port as a number, without quotes, first",
			"%s gives its port as a string, which Flagger cannot read: it would scale the app down and then fail", ref)
	default:
		return nil
	}
}

func (p *Projection) compareTraefikService(object *unstructured.Unstructured) (routeChange, error) {
	live, dropped, err := decode.StrictSpec[traefikService](object)
	if err != nil || live.Weighted == nil {
		return routeChange{}, err
	}
	var change routeChange
	for _, backend := range live.Weighted.Services {
		if backend.Name != p.Entry.Name || cmp.Or(backend.Namespace, p.Canary.Namespace) != p.Canary.Namespace || cmp.Or(backend.Kind, "Service") != "Service" {
			change.others = append(change.others, strings.TrimPrefix(backend.Namespace+"/"+backend.Name, "/"))
		}
		change.notePortChange(backend.Port.IntVal, p.Manifest.Service.Port)
		if !ptr.Deref(backend.PassHostHeader, true) {
			dropped = append(dropped, "weighted.services.passHostHeader: false")
		}
		if cmp.Or(backend.Scheme, p.traefikScheme()) != p.traefikScheme() {
			dropped = append(dropped, "weighted.services.scheme: "+backend.Scheme)
		}
	}
	change.diff = removedLines(dropped)
	return change, nil
}

// traefikScheme is the one that Traefik infers from the Canary's port.
func (p *Projection) traefikScheme() string {
	if port := p.Ports()[0]; port.Port == 443 || strings.HasPrefix(port.Name, "https") {
		return "https"
	}
	return "http"
}
