package router

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// Gloo's kinds. A RouteTable leads to Upstreams, and those lead to Services.
const (
	KindRouteTable model.Kind = "RouteTable"
	KindUpstream   model.Kind = "Upstream"
)

var glooDriver = driver{
	providers: []string{"gloo"},
	meter:     glooMeter,
	forCanary: func(c Canary) model.Router { return SingleObject{KindRouteTable, c.Namespace, c.Service} },
	resources: []decode.Resource{
		resource(KindRouteTable, "gateway.solo.io", "routetables", decode.Custom(decodeRouteTable), "v1"),
		resource(KindUpstream, "gloo.solo.io", "upstreams", decode.Custom(decodeUpstream), "v1"),
	},
}

type routeTableSpec struct {
	Routes []struct {
		Name        string        `json:"name"`
		Matchers    []glooMatcher `json:"matchers"`
		Delegate    *struct{}     `json:"delegateAction"`
		RouteAction struct {
			UpstreamGroup *struct{}        `json:"upstreamGroup"`
			ClusterHeader string           `json:"clusterHeader"`
			Single        *glooDestination `json:"single"`
			Multi         struct {
				Destinations []struct {
					Destination glooDestination `json:"destination"`
					Weight      uint32          `json:"weight"`
				} `json:"destinations"`
			} `json:"multi"`
		} `json:"routeAction"`
	} `json:"routes"`
}

// routeTableStatus has an entry for each installation of Gloo. Old versions write a single one, inline.
type routeTableStatus struct {
	glooStatus
	Statuses map[string]glooStatus `json:"statuses"`
}

type glooStatus struct {
	// State is written as a name or as a number.
	State  intstr.IntOrString `json:"state"`
	Reason string             `json:"reason"`
}

// rejection is empty if some installation serves the table, as one with only a warning may.
func (s routeTableStatus) rejection() (why string) {
	statuses := []glooStatus{s.glooStatus}
	for _, installation := range slices.Sorted(maps.Keys(s.Statuses)) {
		statuses = append(statuses, s.Statuses[installation])
	}
	for _, status := range statuses {
		switch status.State.String() {
		case "Accepted", "1", "Warning", "3":
			return ""
		case "Rejected", "2":
			why = decode.Message(cmp.Or(strings.Join(strings.Fields(status.Reason), " "), "Rejected"))
		}
	}
	return why
}

type glooDestination struct {
	Upstream objectRef `json:"upstream"`
	Kube     *struct {
		Ref  objectRef          `json:"ref"`
		Port intstr.IntOrString `json:"port"`
	} `json:"kube"`
}

type glooMatcher struct {
	stringMatch
	Methods         []string    `json:"methods"`
	Headers         []glooValue `json:"headers"`
	QueryParameters []glooValue `json:"queryParameters"`
}

type glooValue struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Regex  bool   `json:"regex"`
	Invert bool   `json:"invertMatch"`
}

// decodeRouteTable reads an absent weight as 0.
func decodeRouteTable(meta model.Meta, doc *decode.Document[routeTableSpec, routeTableStatus]) (model.Object, error) {
	t, writers := &table{Meta: meta}, decode.Writers(doc, "spec", "routes")
	for _, route := range doc.Spec.Routes {
		rule := model.Rule{Name: route.Name, Writers: writers, Rejected: doc.Status.rejection()}
		rule.Match, rule.Selective = describe(route.Matchers)
		if single := route.RouteAction.Single; single != nil {
			rule.Targets = append(rule.Targets, single.target(meta.Namespace, 100))
		}
		for _, weighted := range route.RouteAction.Multi.Destinations {
			rule.Targets = append(rule.Targets, weighted.Destination.target(meta.Namespace, float64(weighted.Weight)))
		}
		switch {
		case route.Delegate != nil:
			rule.Unsupported = "delegateAction"
		case route.RouteAction.UpstreamGroup != nil:
			rule.Unsupported = "upstreamGroup"
		case route.RouteAction.ClusterHeader != "":
			rule.Unsupported = "clusterHeader"
		}
		t.add("route", rule)
	}
	return t, nil
}

func (d glooDestination) target(namespace string, weight float64) model.Target {
	if d.Kube != nil {
		return model.Target{Service: d.Kube.Ref.resolve(model.KindService, namespace), Port: port(d.Kube.Port), Weight: weight}
	}
	return model.Target{Service: d.Upstream.resolve(KindUpstream, namespace), Weight: weight}
}

func (m glooMatcher) describe() match {
	var described match
	described.add("method", strings.Join(m.Methods, " "))
	described.addPath(m.text(), m.Prefix != "")
	for _, header := range m.Headers {
		if header.Invert {
			// A negation matches most users, and so is not selective.
			described.add("by header", header.Name)
		} else {
			described.addSelective("header", header.Name, header.pattern())
		}
	}
	for _, parameter := range m.QueryParameters {
		described.addSelective("query", parameter.Name, parameter.pattern())
	}
	return described
}

func (v glooValue) pattern() pattern {
	if v.Regex {
		return matchesRegex(v.Value)
	}
	return stringMatch{Exact: v.Value}.pattern()
}

type upstreamSpec struct {
	Kube *struct {
		ServiceName      string             `json:"serviceName"`
		ServiceNamespace string             `json:"serviceNamespace"`
		ServicePort      intstr.IntOrString `json:"servicePort"`
	} `json:"kube"`
}

func decodeUpstream(meta model.Meta, doc *decode.Document[upstreamSpec, decode.NoStatus]) (model.Object, error) {
	kube := doc.Spec.Kube
	if kube == nil {
		return &alias{Meta: meta}, nil
	}
	return &alias{meta, service(cmp.Or(kube.ServiceNamespace, meta.Namespace), kube.ServiceName), port(kube.ServicePort)}, nil
}

// glooMeter knows the Upstreams by Flagger's names for them.
func glooMeter(_ model.Route, b model.Backend) prometheus.Meter {
	return envoyMeter("envoy_cluster_name", exactly(b.Object.Namespace, "-", b.Object.Name, "upstream-")+"[0-9]+_.+", true)
}
