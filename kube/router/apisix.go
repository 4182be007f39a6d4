package router

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// KindApisixRoute is APISIX's route.
const KindApisixRoute model.Kind = "ApisixRoute"

var apisixDriver = driver{
	providers: []string{"apisix"},
	forCanary: func(c Canary) model.Router {
		return APISIX{Namespace: c.Namespace, Name: c.Route + "-" + c.Service + "-canary"}
	},
	resources: []decode.Resource{resource(KindApisixRoute, "apisix.apache.org", "apisixroutes", decode.Custom(decodeApisixRoute), "v2")},
}

// APISIX routes by an ApisixRoute.
type APISIX struct {
	Namespace, Name string
	// Transient names further routes, which exist only during a run.
	Transient []string
}

// Split implements [model.Router].
func (a APISIX) Split(read model.Reader) model.Split {
	ref := model.Ref{Kind: KindApisixRoute, Namespace: a.Namespace, Name: a.Name}
	split := splitTable(read, ref)
	for _, name := range a.Transient {
		extra := splitTable(read, ref.Sibling(KindApisixRoute, name))
		split.Rules, split.Partial = append(extra.Rules, split.Rules...), split.Partial || extra.Partial
	}
	return split
}

type apisixRouteSpec struct {
	HTTP []struct {
		Name     string      `json:"name"`
		Match    apisixMatch `json:"match"`
		Backends []struct {
			ServiceName string             `json:"serviceName"`
			ServicePort intstr.IntOrString `json:"servicePort"`
			Weight      *uint32            `json:"weight"`
		} `json:"backends"`
		Upstreams []struct {
			Name   string  `json:"name"`
			Weight *uint32 `json:"weight"`
		} `json:"upstreams"`
	} `json:"http"`
}

type apisixMatch struct {
	Hosts []string `json:"hosts"`
	Paths []string `json:"paths"`
	Exprs []struct {
		Subject struct {
			Scope string `json:"scope"`
			Name  string `json:"name"`
		} `json:"subject"`
		Op    string   `json:"op"`
		Value string   `json:"value"`
		Set   []string `json:"set"`
	} `json:"exprs"`
}

// decodeApisixRoute reads an absent weight as 100.
func decodeApisixRoute(meta model.Meta, doc *decode.Document[apisixRouteSpec, decode.NoStatus]) (model.Object, error) {
	t, writers := &table{Meta: meta}, decode.Writers(doc, "spec", "http")
	weight := func(written *uint32) float64 { return float64(ptr.Deref(written, 100)) }
	for _, route := range doc.Spec.HTTP {
		rule := model.Rule{Name: route.Name, Writers: writers}
		rule.Match, rule.Selective = anyOf(route.Match.describe())
		for _, backend := range route.Backends {
			rule.Targets = append(rule.Targets, model.Target{
				Service: service(meta.Namespace, backend.ServiceName), Port: port(backend.ServicePort), Weight: weight(backend.Weight),
			})
		}
		for _, upstream := range route.Upstreams {
			rule.Targets = append(rule.Targets, model.Target{
				Service: meta.Sibling("ApisixUpstream", upstream.Name), Weight: weight(upstream.Weight), WhyExternal: "is not a Service",
			})
		}
		t.add("http", rule)
	}
	return t, nil
}

func (m apisixMatch) describe() match {
	var described match
	described.add("host", strings.Join(m.Hosts, " "))
	described.addPath(strings.TrimSuffix(strings.Join(m.Paths, " "), "*"), true)
	for _, test := range m.Exprs {
		value := pattern{" " + test.Op + " ", cmp.Or(test.Value, strings.Join(test.Set, "|"))}
		if test.Op == "Equal" {
			value = equals(test.Value)
		}
		if test.Subject.Scope == "Path" {
			described.add("path", strings.TrimLeft(value.String(), " ="))
		} else {
			described.addSelective(strings.ToLower(test.Subject.Scope), test.Subject.Name, value)
		}
	}
	return described
}
