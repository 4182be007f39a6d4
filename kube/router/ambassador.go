package router

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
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
		if canary == nil {
			return model.Split{Rules: []model.Rule{base.alone()}}
		}
		return base.splitWith(read, canary)
	})
}

// alone gives a Mapping all the requests that it matches, whatever its weight.
func (m *mapping) alone() model.Rule {
	rule := model.Rule{Object: &m.Meta, Name: "mapping", Targets: []model.Target{m.target}}
	rule.Match, rule.Selective = anyOf(m.match)
	rule.Targets[0].Weight = 100
	return rule
}

// splitWith checks that the two are still alike: Argo Rollouts copies the Mapping once, and
// afterwards writes only the copy's weight.
func (m *mapping) splitWith(read model.Reader, canary *mapping) model.Split {
	unknown := func(why string, rules ...model.Rule) model.Split {
		read.NoteGap(model.Gap{Source: canary.String(), Cause: model.CauseUnsupported, Detail: fmt.Sprintf("%s and %s %s", m.Ref, canary.Ref, why)})
		return model.Split{Rules: rules, Partial: true}
	}
	if field := m.differsIn(canary, mappingGroupFields); field != "" {
		return unknown("differ in " + field + ", so one may get no traffic")
	}
	if field := m.differsIn(canary, mappingMatchFields); field != "" {
		return unknown("differ in "+field+", so each gets all that it matches, whatever its weight", m.alone(), canary.alone())
	}
	rule := m.alone()
	rule.Object, rule.Writers, rule.Targets = &canary.Meta, canary.writers, append(rule.Targets, canary.target)
	rule.Targets[0].Weight, rule.Targets[1].Weight = m.weightAgainst(canary), canary.weightAgainst(m)
	// Weights are percentages, and are not scaled to their sum.
	switch rest := 100 - rule.Targets[0].Weight - rule.Targets[1].Weight; {
	case rest < 0:
		return malformed(read, canary.Ref, fmt.Errorf("its weight and that of %s add up to more than 100", m.Name))
	case rest > 0:
		rule.Targets = append(rule.Targets, model.Target{
			Service: service(m.Namespace, "the rest"), Weight: rest, WhyExternal: "goes to the next Mapping that matches, if there is one",
		})
	}
	return model.Split{Rules: []model.Rule{rule}}
}

func (m *mapping) differsIn(other *mapping, fields []string) string {
	for _, field := range fields {
		if m.digests[field] != other.digests[field] {
			return field
		}
	}
	return ""
}

// weightAgainst gives a Mapping with no weight what the other leaves of 100, or half.
func (m *mapping) weightAgainst(other *mapping) float64 {
	switch {
	case m.weight != nil:
		return float64(*m.weight)
	case other.weight != nil:
		return float64(100 - min(*other.weight, 100))
	default:
		return 50
	}
}

var (
	// Only Mappings that agree in these are a group, within which weights count.
	mappingMatchFields = []string{"prefix", "host", "hostname", "headers", "regex_headers", "query_parameters", "regex_query_parameters"}
	// A difference in these makes the group refuse a Mapping, or serves one before or apart from the other.
	mappingGroupFields = []string{
		"ambassador_id", "precedence", "shadow", "host_redirect", "method", "prefix_regex", "prefix_exact",
		"bypass_auth", "circuit_breakers", "keepalive", "labels", "load_balancer",
		"connect_timeout_ms", "cluster_idle_timeout_ms", "cluster_max_connection_lifetime_ms",
	}
)

// mappingDigests stand in for the values of fields, since a header's may be a credential.
type mappingDigests map[string][sha256.Size]byte

type mappingSpec struct {
	Host     string  `json:"host"`
	Hostname string  `json:"hostname"`
	Prefix   string  `json:"prefix"`
	Service  string  `json:"service"`
	Weight   *uint32 `json:"weight"`

	digests mappingDigests
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *mappingSpec) UnmarshalJSON(data []byte) error {
	type plain mappingSpec
	var fields map[string]any
	if err := cmp.Or(json.Unmarshal(data, (*plain)(s)), json.Unmarshal(data, &fields)); err != nil {
		return err
	}
	s.digests = mappingDigests{}
	for _, field := range slices.Concat(mappingMatchFields, mappingGroupFields) {
		if value := fields[field]; value != nil {
			s.digests[field] = sha256.Sum256(fmt.Append(nil, value))
		}
	}
	return nil
}

type mapping struct {
	model.Meta
	match   match
	target  model.Target
	weight  *uint32
	digests mappingDigests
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
	m := &mapping{Meta: meta, weight: doc.Spec.Weight, digests: doc.Spec.digests, writers: decode.Writers(doc, "spec", "weight")}
	m.match.add("host", strings.Trim(cmp.Or(doc.Spec.Hostname, doc.Spec.Host), "*"))
	m.match.addPath(doc.Spec.Prefix, true)
	ref, inCluster := dnsHost(parsed.Hostname(), meta.Namespace)
	m.target = model.Target{Service: ref, Port: parsed.Port()}
	if !inCluster {
		m.target.Name, m.target.WhyExternal = parsed.Hostname(), "may be outside this cluster"
	}
	return m, nil
}
