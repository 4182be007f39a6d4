package router

import (
	"cmp"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// KindHTTPProxy is Contour's route.
const KindHTTPProxy model.Kind = "HTTPProxy"

var contourDriver = driver{
	providers: []string{"contour"},
	forCanary: func(c Canary) model.Router { return Object{KindHTTPProxy, c.Namespace, c.Service} },
	resources: []decode.Resource{resource(KindHTTPProxy, "projectcontour.io", "httpproxies", decode.Custom(decodeHTTPProxy), "v1")},
}

type httpProxySpec struct {
	Routes   []contourRoute `json:"routes"`
	TCPProxy contourRoute   `json:"tcpproxy"`
}

type httpProxyStatus struct {
	CurrentStatus string `json:"currentStatus"`
	Description   string `json:"description"`
}

type contourRoute struct {
	Conditions []struct {
		stringMatch
		Header         *contourCondition `json:"header"`
		QueryParameter *contourCondition `json:"queryParameter"`
	} `json:"conditions"`
	Services []struct {
		Name   string             `json:"name"`
		Port   intstr.IntOrString `json:"port"`
		Weight uint32             `json:"weight"`
		Mirror bool               `json:"mirror"`
	} `json:"services"`
}

type contourCondition struct {
	stringMatch
	Name     string `json:"name"`
	Contains string `json:"contains"`
	Present  bool   `json:"present"`
}

func decodeHTTPProxy(meta model.Meta, doc *decode.Document[httpProxySpec, httpProxyStatus]) (model.Object, error) {
	t := &table{Meta: meta}
	add := func(section, field string, routes ...contourRoute) {
		writers := decode.Writers(doc, "spec", field)
		for _, route := range routes {
			rule := model.Rule{Writers: writers, Targets: route.targets(meta.Namespace), Rejected: doc.Status.rejection()}
			rule.Match, rule.Selective = anyOf(route.describe())
			t.add(section, rule)
		}
	}
	add("route", "routes", doc.Spec.Routes...)
	add("tcp", "tcpproxy", doc.Spec.TCPProxy)
	return t, nil
}

func (s httpProxyStatus) rejection() string {
	if s.CurrentStatus != "invalid" && s.CurrentStatus != "orphaned" {
		return ""
	}
	return s.CurrentStatus + " (" + decode.Message(s.Description) + ")"
}

// targets reads an absent weight as 0, unless no Service has one.
func (r contourRoute) targets(namespace string) []model.Target {
	var targets []model.Target
	for _, backend := range r.Services {
		target := model.Target{Service: service(namespace, backend.Name), Port: port(backend.Port), Weight: float64(backend.Weight)}
		if backend.Mirror {
			target.Weight = cmp.Or(target.Weight, 100)
			target = mirrored(target)
		}
		targets = append(targets, target)
	}
	evenIfUnweighted(targets)
	return targets
}

func (r contourRoute) describe() match {
	var described match
	for _, condition := range r.Conditions {
		described.addPath(condition.text(), condition.Prefix != "")
		condition.Header.addTo(&described, "header")
		condition.QueryParameter.addTo(&described, "query")
	}
	return described
}

func (c *contourCondition) addTo(described *match, what string) {
	switch {
	case c == nil:
	case c.Contains != "":
		described.addSelective(what, c.Name, equals("*"+c.Contains+"*"))
	case c.Present || c.text() != "":
		described.addSelective(what, c.Name, c.pattern())
	default:
		// The rest are negations, which match most users and so are not selective.
		described.add("by "+what, c.Name)
	}
}
