package router

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// Istio's kinds.
const (
	KindVirtualService  model.Kind = "VirtualService"
	KindDestinationRule model.Kind = "DestinationRule"
	KindIstioGateway    model.Kind = "Gateway.networking.istio.io"
)

// istioRootNamespace is where Istio looks last for a DestinationRule, unless told otherwise.
const istioRootNamespace = "istio-system"

// clusterSuffix ends a Service's full name, unless the cluster has another domain.
const clusterSuffix = ".svc.cluster.local"

var istioDriver = driver{
	providers: []string{"istio"},
	meter:     istioMeter,
	forCanary: func(c Canary) model.Router { return Istio{Namespace: c.Namespace, Name: c.Service} },
	resources: []decode.Resource{
		resource(KindVirtualService, "networking.istio.io", "virtualservices", decode.Custom(decodeVirtualService), "v1", "v1beta1", "v1alpha3"),
		resource(KindDestinationRule, "networking.istio.io", "destinationrules", decode.Custom(decodeDestinationRule), "v1", "v1beta1", "v1alpha3"),
		bestEffort(resource(KindIstioGateway, "networking.istio.io", "gateways", decode.Custom(decodeIstioGateway), "v1", "v1beta1", "v1alpha3")),
	},
	writer: &writer{kinds: []model.Kind{KindVirtualService}, targets: istioTargets, lists: istioLists, dropCanary: dropIstioMirrors},
}

// Istio routes by a VirtualService.
type Istio struct {
	Namespace, Name string
	// DestinationRule is set if the release divides one host into subsets.
	DestinationRule model.Ref
}

// Split implements [model.Router].
func (i Istio) Split(read model.Reader) model.Split {
	ref := model.Ref{Kind: KindVirtualService, Namespace: i.Namespace, Name: i.Name}
	split := splitBy(read, []model.Ref{ref}, func(v *virtualService) model.Split {
		split := splitOf(v.ownRules(read, everyRule))
		if fault := v.refusedDelegation(read); fault.Message != "" {
			for at := range split.Rules {
				split.Rules[at].Fault = fault
			}
		}
		return split
	})
	own, known := model.Get[*destinationRule](read, i.DestinationRule)
	split.Partial, split.Proxy = split.Partial || !known, proxy{KindVirtualService}
	if own != nil {
		split.Rules = own.ownRules(split.Rules)
	}
	for at := range split.Rules {
		checkDestinations(read, &split.Rules[at])
	}
	return split
}

type virtualServiceSpec struct {
	ExportTo []string     `json:"exportTo"`
	Hosts    []string     `json:"hosts"`
	Gateways []string     `json:"gateways"`
	HTTP     []istioRoute `json:"http"`
	TLS      []istioRoute `json:"tls"`
	TCP      []istioRoute `json:"tcp"`
}

type virtualService struct {
	table
	// hosts is empty in a delegate.
	hosts, gateways, exportTo []string
}

type istioRoute struct {
	Name     string       `json:"name"`
	Match    []istioMatch `json:"match"`
	Delegate *objectRef   `json:"delegate"`
	Route    []struct {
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
	URI             stringMatch            `json:"uri"`
	Method          stringMatch            `json:"method"`
	Authority       stringMatch            `json:"authority"`
	Port            intstr.IntOrString     `json:"port"`
	SNIHosts        []string               `json:"sniHosts"`
	Gateways        []string               `json:"gateways"`
	Headers         map[string]stringMatch `json:"headers"`
	WithoutHeaders  map[string]stringMatch `json:"withoutHeaders"`
	QueryParams     map[string]stringMatch `json:"queryParams"`
	SourceLabels    model.Labels           `json:"sourceLabels"`
	SourceNamespace string                 `json:"sourceNamespace"`
	Scheme          stringMatch            `json:"scheme"`
	IgnoreURICase   bool                   `json:"ignoreUriCase"`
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
	t := &virtualService{table: table{Meta: meta}, hosts: doc.Spec.Hosts, gateways: doc.Spec.Gateways, exportTo: doc.Spec.ExportTo}
	if len(t.gateways) == 0 {
		t.gateways = []string{meshGateway}
	}
	add := func(section string, routes []istioRoute) {
		field := model.Field{APIVersion: doc.APIVersion, Path: []string{"spec", section}, InEach: "route"}
		writers, first := decode.Writers(doc, "spec", section), len(t.rules)
		for i, route := range routes {
			rule := model.Rule{Name: route.Name, Writers: writers, Field: field, Targets: route.targets(meta.Namespace)}
			rule.Match, rule.Selective = describe(route.Match)
			if section == "http" {
				rule.When = both(t.condition(), route.condition(i, len(t.hosts) == 0))
			}
			if route.Delegate != nil {
				rule.Through = []model.Ref{route.Delegate.resolve(KindVirtualService, meta.Namespace)}
			}
			t.addInOrder(section, first, rule)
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
		percent := ptr.Deref(r.MirrorPercentage, istioPercent{float64(ptr.Deref(r.MirrorPercent, 100))}).Value
		targets = append(targets, mirrored(r.Mirror.target(namespace, percent)))
	}
	for _, mirror := range r.Mirrors {
		targets = append(targets, mirrored(mirror.Destination.target(namespace, ptr.Deref(mirror.Percentage, istioPercent{100}).Value)))
	}
	return targets
}

func (d istioDestination) target(namespace string, weight float64) model.Target {
	ref, inCluster := istioHost(d.Host, namespace)
	target := model.Target{Service: ref, Port: port(d.Port.Number), Weight: weight}
	if !inCluster || strings.Contains(d.Host, ".") && !strings.HasSuffix(d.Host, clusterSuffix) {
		target.Name, target.WhyExternal = d.Host, "is neither a Service's short name nor its full one"
	}
	if d.Subset != "" {
		target.Subset = &model.Subset{Name: d.Subset}
	}
	return target
}

// istioHost finds the Service that a host stands for. Istio expands only a name with no dot. The
// controllers read "cart.shop" as a Service and Istio reads it as an outside host, so it gets a
// ref, but inCluster is false.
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
	described.add("host", cmp.Or(m.Authority.text(), strings.Join(m.SNIHosts, " ")))
	described.add("port", port(m.Port))
	described.add("gateway", strings.Join(m.Gateways, " "))
	described.add("method", m.Method.text())
	described.addPath(m.URI.text(), m.URI.Prefix != "")
	described.addSelectiveByName("header", m.Headers)
	described.addSelectiveByName("query", m.QueryParams)
	if len(m.SourceLabels) > 0 {
		described.add("from", m.SourceLabels.String())
		described.selective = true
	}
	// Excluding some users still matches the rest, so it does not make the rule selective.
	selective := described.selective
	described.addSelectiveByName("no header", m.WithoutHeaders)
	described.selective = selective
	return described
}

func istioTargets(object *unstructured.Unstructured) (targets []model.Target, err error) {
	spec, err := specOf[virtualServiceSpec](object)
	for _, route := range slices.Concat(spec.HTTP, spec.TLS, spec.TCP) {
		targets = append(targets, route.targets(object.GetNamespace())...)
	}
	return targets, err
}

func istioLists(object *unstructured.Unstructured) (lists []backendList) {
	for _, protocol := range []string{"http", "tcp", "tls"} {
		for _, route := range specNode(object).items(protocol) {
			var ports []int64
			var hosts []string
			for _, match := range route.items("match") {
				port, _ := match["port"].(int64)
				sniHosts, _, _ := unstructured.NestedStringSlice(match, "sniHosts")
				ports, hosts = append(ports, port), append(hosts, sniHosts...)
			}
			lists = append(lists, backendList{
				WeightedList: WeightedList{Protocol: protocol, Name: route.text("name"), Ports: sortedSet(ports), SNIHosts: sortedSet(hosts)},
				parent:       route, field: "route", within: []string{"destination"}, hostField: "host", namespace: object.GetNamespace(),
				selective: isSelective[istioMatch](route.items("match")),
			})
		}
	}
	return lists
}

func sortedSet[T cmp.Ordered](items []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

func dropIstioMirrors(object *unstructured.Unstructured, canary string) {
	for _, list := range istioLists(object) {
		if route := list.parent; isHostOf(route.child("mirror").text("host"), canary) {
			delete(route, "mirror")
			delete(route, "mirrorPercentage")
		}
	}
}

// istioMeter counts at the caller, who also sees the requests that reach no pod. Istio has no label
// for a subset, so those are counted at their pods.
func istioMeter(_ model.Route, b model.Backend) prometheus.Meter {
	family := prometheus.Family{
		Counter: "istio_requests_total", Histogram: "istio_request_duration_milliseconds", InMilliseconds: true, Status: "response_code",
		Fixed: `reporter=~"source|waypoint"`, Labels: []string{"destination_service_namespace", "destination_service_name"},
	}
	switch {
	case !b.IsSubset():
		return meterOf(family, exactly(b.Object.Namespace), exactly(b.Object.Name))
	case len(b.Groups) != 1:
		return unmeasured("Istio has no label for a subset, and " + b.Name + " is not the pods of one revision")
	}
	family.Fixed, family.Labels = `reporter="destination"`, []string{"destination_workload_namespace", "pod"}
	return meterOf(family, exactly(b.Object.Namespace), prometheus.PodsOf(b))
}
