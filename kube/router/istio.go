package router

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// Istio's kinds.
const (
	KindVirtualService  model.Kind = "VirtualService"
	KindDestinationRule model.Kind = "DestinationRule"
)

// istioRoot is where Istio looks last for a DestinationRule, unless told otherwise.
const istioRoot = "istio-system"

// Istio routes by a VirtualService.
type Istio struct {
	Namespace, Name string
	// DestinationRule is set if the release divides one host into subsets.
	DestinationRule model.Ref
}

// Split implements [model.Router].
func (i Istio) Split(read model.Reader) model.Split {
	ref := model.Ref{Kind: KindVirtualService, Namespace: i.Namespace, Name: i.Name}
	split := splitTable(read, ref)
	own, known := model.Get[*destinationRule](read, i.DestinationRule)
	split.Partial = split.Partial || !known
	if own != nil {
		split.Rules = own.narrow(split.Rules)
	}
	for _, rule := range split.Rules {
		for at := range rule.Targets {
			if target := &rule.Targets[at]; target.Subset != nil && target.Outside == "" {
				i.defineSubset(read, target, own)
			}
		}
	}
	return split
}

// narrow drops the rules of other hosts, whose subsets may bear the same names.
func (d *destinationRule) narrow(rules []model.Rule) []model.Rule {
	var kept []model.Rule
	for _, rule := range rules {
		for at, target := range rule.Targets {
			if target.Subset != nil && target.Service != d.host {
				rule.Targets[at].Role = model.RoleOther
			}
		}
		if slices.ContainsFunc(rule.Targets, func(target model.Target) bool { return target.Service == d.host }) {
			kept = append(kept, rule)
		}
	}
	if len(kept) == 0 {
		return rules
	}
	return kept
}

// defineSubset finds the labels of a subset that a target only names.
func (i Istio) defineSubset(read model.Reader, target *model.Target, own *destinationRule) {
	if own != nil && own.define(target) {
		return
	}
	namespaces := []string{i.Namespace, target.Service.Namespace}
	if i.DestinationRule.IsZero() || own != nil && own.host != target.Service {
		namespaces = append(namespaces, istioRoot)
	}
	certain := true
	for _, namespace := range namespaces {
		rules, known := model.List[*destinationRule](read, within(KindDestinationRule, namespace))
		for _, rule := range rules {
			if rule.define(target) {
				return
			}
		}
		certain = certain && known
	}
	if certain {
		target.Broken = "has no subset " + target.Subset.Name
	} else {
		target.Outside = "is a subset whose DestinationRule cannot be read"
	}
}

func (d *destinationRule) define(target *model.Target) bool {
	for _, subset := range d.subsets {
		if d.host == target.Service && subset.Name == target.Subset.Name {
			target.Subset = &subset
			return true
		}
	}
	return false
}

func istioResources() []decode.Resource {
	const group = "networking.istio.io"
	versions := []string{"v1", "v1beta1", "v1alpha3"}
	return []decode.Resource{
		{Kind: KindVirtualService, Group: group, Plural: "virtualservices", Versions: versions, Decoder: decode.Custom(decodeVirtualService)},
		{Kind: KindDestinationRule, Group: group, Plural: "destinationrules", Versions: versions, Decoder: decode.Custom(decodeDestinationRule)},
	}
}

type virtualServiceSpec struct {
	HTTP []istioRoute `json:"http"`
	TLS  []istioRoute `json:"tls"`
	TCP  []istioRoute `json:"tcp"`
}

type istioRoute struct {
	Name  string       `json:"name"`
	Match []istioMatch `json:"match"`
	Route []struct {
		Destination istioDestination `json:"destination"`
		Weight      uint32           `json:"weight"`
	} `json:"route"`
	Mirror           *istioDestination `json:"mirror"`
	MirrorPercentage *istioPercent     `json:"mirrorPercentage"`
	MirrorPercent    *uint32           `json:"mirrorPercent"`
	Mirrors          []struct {
		Destination istioDestination `json:"destination"`
		Percentage  *istioPercent    `json:"percentage"`
	} `json:"mirrors"`
}

type istioMatch struct {
	URI            stringMatch            `json:"uri"`
	Method         stringMatch            `json:"method"`
	Authority      stringMatch            `json:"authority"`
	Port           intstr.IntOrString     `json:"port"`
	SNIHosts       []string               `json:"sniHosts"`
	Gateways       []string               `json:"gateways"`
	Headers        map[string]stringMatch `json:"headers"`
	WithoutHeaders map[string]stringMatch `json:"withoutHeaders"`
	QueryParams    map[string]stringMatch `json:"queryParams"`
	SourceLabels   model.Labels           `json:"sourceLabels"`
}

type istioDestination struct {
	Host   string `json:"host"`
	Subset string `json:"subset"`
	Port   struct {
		Number intstr.IntOrString `json:"number"`
	} `json:"port"`
}

type istioPercent struct {
	Value float64 `json:"value"`
}

func decodeVirtualService(meta model.Meta, doc *decode.Document[virtualServiceSpec, decode.NoStatus]) (model.Object, error) {
	t := &table{Meta: meta}
	add := func(section string, routes []istioRoute) {
		writers := decode.Writers(doc, "spec", section)
		for _, route := range routes {
			rule := model.Rule{Name: route.Name, Writers: writers, Targets: route.targets(meta.Namespace)}
			rule.Match, rule.Selective = describe(route.Match)
			t.add(section, rule)
		}
	}
	add("http", doc.Spec.HTTP)
	add("tls", doc.Spec.TLS)
	add("tcp", doc.Spec.TCP)
	return t, nil
}

// targets reads an absent weight as 0, except that a lone destination gets everything.
func (r istioRoute) targets(namespace string) []model.Target {
	var targets []model.Target
	for _, route := range r.Route {
		targets = append(targets, route.Destination.target(namespace, float64(route.Weight)))
	}
	if len(targets) == 1 {
		targets[0].Weight = 100
	}
	if r.Mirror != nil {
		percent := r.MirrorPercentage.or(float64(ptr.Deref(r.MirrorPercent, 100)))
		targets = append(targets, mirrored(r.Mirror.target(namespace, percent)))
	}
	for _, mirror := range r.Mirrors {
		targets = append(targets, mirrored(mirror.Destination.target(namespace, mirror.Percentage.or(100))))
	}
	return targets
}

func (p *istioPercent) or(absent float64) float64 {
	if p == nil {
		return absent
	}
	return p.Value
}

func (d istioDestination) target(namespace string, weight float64) model.Target {
	target := model.Target{Port: port(d.Port.Number), Weight: weight}
	var inCluster bool
	if target.Service, inCluster = istioHost(d.Host, namespace); !inCluster {
		target.Name, target.Outside = d.Host, "is neither a Service's short name nor its full one"
	}
	if d.Subset != "" {
		target.Subset = &model.Subset{Name: d.Subset}
	}
	return target
}

// istioHost finds the Service that a host stands for. Istio completes only a name
// with no dot. It takes "cart.shop" for an outside host, though the controllers
// take it for a Service, so that one is named but not vouched for.
func istioHost(host, namespace string) (ref model.Ref, inCluster bool) {
	switch labels := strings.Split(host, "."); {
	case len(labels) == 1:
		return service(namespace, host), host != "" && host != "*"
	case len(labels) == 2, labels[2] == "svc":
		return service(labels[1], labels[0]), len(labels) > 3 && labels[0] != "*" && !strings.HasSuffix(host, ".clusterset.local")
	default:
		return service(namespace, host), false
	}
}

func (m istioMatch) describe() match {
	var described match
	described.part("host", cmp.Or(m.Authority.text(), strings.Join(m.SNIHosts, " ")))
	described.part("port", port(m.Port))
	described.part("gateway", strings.Join(m.Gateways, " "))
	described.part("method", m.Method.text())
	described.path(m.URI.text(), m.URI.Prefix != "")
	described.usersByName("header", m.Headers)
	described.usersByName("query", m.QueryParams)
	if len(m.SourceLabels) > 0 {
		described.part("from", m.SourceLabels.String())
		described.selective = true
	}
	// Leaving some users out still takes in the rest.
	selective := described.selective
	described.usersByName("no header", m.WithoutHeaders)
	described.selective = selective
	return described
}

type destinationRuleSpec struct {
	Host    string `json:"host"`
	Subsets []struct {
		Name   string       `json:"name"`
		Labels model.Labels `json:"labels"`
	} `json:"subsets"`
}

type destinationRule struct {
	model.Meta
	host    model.Ref
	subsets []model.Subset
}

func decodeDestinationRule(meta model.Meta, doc *decode.Document[destinationRuleSpec, decode.NoStatus]) (model.Object, error) {
	rule := &destinationRule{Meta: meta}
	rule.host, _ = istioHost(doc.Spec.Host, meta.Namespace)
	writers := decode.Writers(doc, "spec", "subsets")
	for _, subset := range doc.Spec.Subsets {
		rule.subsets = append(rule.subsets, model.Subset{Name: subset.Name, Labels: subset.Labels, Object: &rule.Meta, Writers: writers})
	}
	return rule, nil
}
