package router

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// Ambassador's kinds. Emissary 2.0 alone used the second.
const (
	KindMapping           model.Kind = "Mapping"
	KindAmbassadorMapping model.Kind = "AmbassadorMapping"
)

var ambassadorDriver = driver{
	providers: []string{"ambassador"},
	resources: []decode.Resource{
		resource(KindMapping, "getambassador.io", "mappings", decode.Custom(decodeMapping), "v3alpha1", "v2"),
		resource(KindAmbassadorMapping, "x.getambassador.io", "ambassadormappings", decode.Custom(decodeMapping), "v3alpha1"),
	},
}

// Ambassador routes by two Mappings of the same requests. The canary one exists
// only while it has a weight.
type Ambassador struct{ Namespace, Mapping, CanaryMapping string }

// Split implements [model.Router].
func (a Ambassador) Split(read model.Reader) model.Split {
	candidates := []model.Ref{
		{Kind: KindMapping, Namespace: a.Namespace, Name: a.Mapping},
		{Kind: KindAmbassadorMapping, Namespace: a.Namespace, Name: a.Mapping},
	}
	return splitBy(read, candidates, func(base *mapping) model.Split {
		canary, known := model.Get[*mapping](read, base.Sibling(base.Kind, a.CanaryMapping))
		if !known {
			return model.Split{Partial: true}
		}
		rule := model.Rule{Object: &base.Meta, Name: "mapping", Targets: []model.Target{base.target}}
		rule.Match, rule.Selective = anyOf(base.match)
		rule.Targets[0].Weight = 100
		if canary != nil {
			rule.Object, rule.Writers, rule.Targets = &canary.Meta, canary.writers, append(rule.Targets, canary.target)
			rule.Targets[0].Weight, rule.Targets[1].Weight = base.weightAgainst(canary), canary.weightAgainst(base)
		}
		return model.Split{Rules: []model.Rule{rule}}
	})
}

// weightAgainst gives a Mapping with no weight what the other leaves of 100, or half.
func (m *mapping) weightAgainst(other *mapping) float64 {
	switch {
	case m.weight != nil:
		return float64(min(*m.weight, 100))
	case other.weight != nil:
		return float64(100 - min(*other.weight, 100))
	default:
		return 50
	}
}

type mappingSpec struct {
	Host     string  `json:"host"`
	Hostname string  `json:"hostname"`
	Prefix   string  `json:"prefix"`
	Service  string  `json:"service"`
	Weight   *uint32 `json:"weight"`
}

type mapping struct {
	model.Meta
	match   match
	target  model.Target
	weight  *uint32
	writers model.Writers
}

func decodeMapping(meta model.Meta, doc *decode.Document[mappingSpec, decode.NoStatus]) (model.Object, error) {
	address := doc.Spec.Service
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Hostname() == "" {
		return nil, errors.New("spec.service is not an address")
	}
	m := &mapping{Meta: meta, weight: doc.Spec.Weight, writers: decode.Writers(doc, "spec", "weight")}
	m.match.add("host", strings.Trim(cmp.Or(doc.Spec.Hostname, doc.Spec.Host), "*"))
	m.match.addPath(doc.Spec.Prefix, true)
	ref, inCluster := dnsHost(parsed.Hostname(), meta.Namespace)
	m.target = model.Target{Service: ref, Port: parsed.Port()}
	if !inCluster {
		m.target.Name, m.target.WhyExternal = parsed.Hostname(), "may be outside this cluster"
	}
	return m, nil
}
