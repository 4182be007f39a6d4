package router

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// KindApisixRoute is APISIX's route.
const KindApisixRoute model.Kind = "ApisixRoute"

var apisixDriver = driver{
	providers: []string{"apisix"},
	meter: func(model.Route, model.Backend) prometheus.Meter {
		return unmeasured("APISIX counts a whole route, so the sides cannot be told apart")
	},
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
	HTTP []apisixRule `json:"http"`
}

type apisixRouteStatus struct {
	Conditions []metav1.Condition `json:"conditions"`
}

type apisixRule struct {
	Name     string      `json:"name"`
	Match    apisixMatch `json:"match"`
	Backends []struct {
		ServiceName string             `json:"serviceName"`
		ServicePort intstr.IntOrString `json:"servicePort"`
		Subset      string             `json:"subset"`
		Weight      *uint32            `json:"weight"`
	} `json:"backends"`
	Upstreams []struct {
		Name   string  `json:"name"`
		Weight *uint32 `json:"weight"`
	} `json:"upstreams"`
	Plugins []struct {
		Name   string `json:"name"`
		Enable *bool  `json:"enable"`
	} `json:"plugins"`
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

func decodeApisixRoute(meta model.Meta, doc *decode.Document[apisixRouteSpec, apisixRouteStatus]) (model.Object, error) {
	route, writers := &table{Meta: meta}, decode.Writers(doc, "spec", "http")
	for _, written := range doc.Spec.HTTP {
		rule := model.Rule{Name: written.Name, Writers: writers, Targets: written.targets(meta.Ref), Rejected: doc.Status.rejection(doc.Generation)}
		rule.Match, rule.Selective = anyOf(written.Match.describe())
		rule.Unsupported = written.unsupported()
		route.add("http", rule)
	}
	return route, nil
}

// rejection reads Accepted, from version 2 of the controller, and ResourcesAvailable, from version 1.
// That one is written only when it flips, so its generation says nothing.
func (s apisixRouteStatus) rejection(generation int64) string {
	conditions := s.Conditions
	if at := slices.IndexFunc(conditions, func(c metav1.Condition) bool { return c.Type == "Accepted" }); at >= 0 {
		conditions = conditions[at : at+1]
	}
	for _, c := range conditions {
		if c.Status == metav1.ConditionFalse && (c.Type == "ResourcesAvailable" || c.Type == "Accepted" && c.ObservedGeneration == generation) {
			return decode.Message(cmp.Or(c.Message, c.Reason))
		}
	}
	return ""
}

// targets reads an absent weight as 100. If all are 0, APISIX takes the backends in turn.
func (r apisixRule) targets(route model.Ref) (targets []model.Target) {
	weight := func(written *uint32) float64 { return float64(ptr.Deref(written, 100)) }
	for _, backend := range r.Backends {
		targets = append(targets, model.Target{
			Service: service(route.Namespace, backend.ServiceName), Port: port(backend.ServicePort), Weight: weight(backend.Weight),
		})
	}
	for _, upstream := range r.Upstreams {
		targets = append(targets, model.Target{
			Service: route.Sibling("ApisixUpstream", upstream.Name), Weight: weight(upstream.Weight), WhyExternal: "is not a Service",
		})
	}
	evenIfUnweighted(targets)
	return targets
}

// unsupported names a setting that changes where the rule's traffic goes.
func (r apisixRule) unsupported() string {
	// With several backends, the controller writes its own traffic-split over the rule's.
	if len(r.Backends)+len(r.Upstreams) > 1 {
		for _, backend := range r.Backends {
			if backend.Subset != "" {
				return "subset " + backend.Subset
			}
		}
		return ""
	}
	for _, plugin := range r.Plugins {
		if plugin.Name == "traffic-split" && ptr.Deref(plugin.Enable, true) {
			return "plugin traffic-split"
		}
	}
	return ""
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
		switch scope := strings.ToLower(test.Subject.Scope); {
		case scope == "path":
			described.add("path", strings.TrimLeft(value.String(), " ="))
		case strings.Contains(test.Op, "Not"):
			// A negation matches most users, and so is not selective.
			described.add("by "+scope, test.Subject.Name)
		default:
			described.addSelective(scope, test.Subject.Name, value)
		}
	}
	return described
}
