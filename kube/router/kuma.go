package router

import (
	"strings"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// KindTrafficRoute is Kuma's route. It has no namespace.
const KindTrafficRoute model.Kind = "TrafficRoute"

var kumaDriver = driver{
	providers: []string{"kuma"},
	meter:     kumaMeter,
	forCanary: func(c Canary) model.Router { return SingleObject{Kind: KindTrafficRoute, Name: c.Service} },
	resources: []decode.Resource{{
		Kind: KindTrafficRoute, Group: "kuma.io", Plural: "trafficroutes", Versions: []string{"v1alpha1"}, ClusterScoped: true,
		Decoder: decode.Custom(decodeTrafficRoute),
	}},
}

type trafficRouteSpec struct {
	Conf struct {
		kumaSplit
		HTTP []struct {
			kumaSplit
			Match struct {
				Path    stringMatch            `json:"path"`
				Method  stringMatch            `json:"method"`
				Headers map[string]stringMatch `json:"headers"`
			} `json:"match"`
		} `json:"http"`
	} `json:"conf"`
}

type kumaSplit struct {
	Destination model.Labels `json:"destination"`
	Split       []struct {
		Destination model.Labels `json:"destination"`
		Weight      uint32       `json:"weight"`
	} `json:"split"`
}

func decodeTrafficRoute(meta model.Meta, doc *decode.Document[trafficRouteSpec, decode.NoStatus]) (model.Object, error) {
	t, writers := &table{Meta: meta}, decode.Writers(doc, "spec", "conf")
	for _, http := range doc.Spec.Conf.HTTP {
		rule := model.Rule{Writers: writers, Targets: http.targets()}
		rule.Match, rule.Selective = anyOf(istioMatch{URI: http.Match.Path, Method: http.Match.Method, Headers: http.Match.Headers}.describe())
		t.add("http", rule)
	}
	t.add("split", model.Rule{Writers: writers, Targets: doc.Spec.Conf.targets()})
	return t, nil
}

// targets reads an absent weight as 0.
func (s kumaSplit) targets() []model.Target {
	var targets []model.Target
	if len(s.Destination) > 0 {
		targets = append(targets, kumaTarget(s.Destination, 100))
	}
	for _, part := range s.Split {
		targets = append(targets, kumaTarget(part.Destination, float64(part.Weight)))
	}
	return targets
}

// kumaPlacementTags choose endpoints by where they run, which their pods' labels do not tell.
// Kuma copies the last three from the node.
var kumaPlacementTags = []string{
	"kuma.io/zone", "kuma.io/instance", "topology.kubernetes.io/zone", "topology.kubernetes.io/region", "kubernetes.io/hostname",
}

// kumaTarget reads a service tag such as "cart_shop_svc_80". Other tags that are not
// Kuma's own are the pods' labels.
func kumaTarget(tags model.Labels, weight float64) model.Target {
	name := tags["kuma.io/service"]
	parts := strings.Split(name, "_")
	if len(parts) != 4 || parts[2] != "svc" {
		return model.Target{Service: service("", name), Weight: weight, WhyExternal: "is not a Service of this cluster"}
	}
	target := model.Target{Service: service(parts[1], parts[0]), Port: parts[3], Weight: weight}
	for _, key := range kumaPlacementTags {
		if value := tags[key]; value != "" && value != "*" {
			target.WhyExternal = "is narrowed by the tag " + key + ", which cannot be followed"
			return target
		}
	}
	labels := model.Labels{}
	for key, value := range tags {
		if !strings.Contains(key, "kuma.io/") && value != "*" {
			labels[key] = value
		}
	}
	if len(labels) > 0 {
		target.Subset = &model.Subset{Name: labels.String(), Labels: labels}
	}
	return target
}

func kumaMeter(_ model.Route, b model.Backend) prometheus.Meter {
	return envoyMeter("envoy_cluster_name", exactly(b.Object.Name, "_", b.Object.Namespace, "_svc_")+prometheus.AnyOf(b.Ports()...), false)
}
