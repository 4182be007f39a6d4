package router

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// KindHTTPProxy is Contour's route.
const KindHTTPProxy model.Kind = "HTTPProxy"

var contourDriver = driver{
	providers: []string{"contour"},
	meter:     contourMeter,
	forCanary: func(c Canary) model.Router { return Contour{c.Namespace, c.Service} },
	resources: []decode.Resource{resource(KindHTTPProxy, "projectcontour.io", "httpproxies", decode.Custom(decodeHTTPProxy), "v1")},
}

// Contour routes by an HTTPProxy, which has a host or is included by one that has.
type Contour struct{ Namespace, Name string }

// Split implements [model.Router].
func (c Contour) Split(read model.Reader) model.Split {
	return splitBy(read, []model.Ref{{Kind: KindHTTPProxy, Namespace: c.Namespace, Name: c.Name}}, func(p *httpProxy) model.Split {
		split := p.split()
		entries, noEntry := p.entries(read.Optional(), nil)
		for i, rule := range split.Rules {
			split.Rules[i].Entries, split.Rules[i].NoEntry = withMatch(entries, rule.Match), noEntry
		}
		return split
	})
}

type httpProxy struct {
	table
	host     string
	includes []model.Ref
	// lacks has the messages about includes that Contour does not find.
	lacks []string
}

// Tags implements [model.Object].
func (p *httpProxy) Tags() []model.Tag { return tagsOf([]model.Rule{{Through: p.includes}}) }

// entries follows the proxies that include this one. Contour reports one that none includes by itself.
func (p *httpProxy) entries(read model.Reader, path []model.Ref) (entries []model.Entry, why model.Fault) {
	const maxDepth = 4
	if p.host != "" {
		return []model.Entry{{Object: p.Ref, Hosts: []string{p.host}}}, why
	}
	if len(path) > maxDepth || slices.Contains(path, p.Ref) {
		return nil, why
	}
	parents, _ := model.List[*httpProxy](read, model.Ref{Namespace: read.AllIfWatched(p.Namespace)}.QueryInNamespace(KindHTTPProxy, model.LeadsTo(p.Ref)))
	for _, parent := range parents {
		if slices.Contains(parent.lacks, "include "+p.Path()+" not found") {
			why = model.Fault{
				Severity: model.Critical, Cause: "HTTPProxy " + parent.Path() + " includes it and reports IncludeNotFound, so Contour does not see it",
				Remedy: "Give " + p.String() + " the ingress class of that proxy, and put it in a namespace that Contour watches",
			}
		} else {
			above, _ := parent.entries(read, append(slices.Clip(path), p.Ref))
			entries = append(entries, above...)
		}
	}
	if len(entries) > 0 {
		return entries, model.Fault{}
	}
	return nil, why
}

type httpProxySpec struct {
	VirtualHost struct {
		FQDN string `json:"fqdn"`
	} `json:"virtualhost"`
	Includes []objectRef    `json:"includes"`
	Routes   []contourRoute `json:"routes"`
	TCPProxy contourRoute   `json:"tcpproxy"`
}

type httpProxyStatus struct {
	CurrentStatus string `json:"currentStatus"`
	Description   string `json:"description"`
	Conditions    []struct {
		Errors []struct {
			Reason  string `json:"reason"`
			Message string `json:"message"`
		} `json:"errors"`
	} `json:"conditions"`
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
	t := &httpProxy{table: table{Meta: meta}, host: doc.Spec.VirtualHost.FQDN}
	for _, include := range doc.Spec.Includes {
		t.includes = append(t.includes, include.resolve(KindHTTPProxy, meta.Namespace))
	}
	for _, condition := range doc.Status.Conditions {
		for _, problem := range condition.Errors {
			if problem.Reason == "IncludeNotFound" {
				t.lacks = append(t.lacks, problem.Message)
			}
		}
	}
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
	var reasons []string
	for _, condition := range s.Conditions {
		for _, problem := range condition.Errors {
			reasons = append(reasons, problem.Reason)
		}
	}
	// Contour skips a Service that it cannot resolve, and serves the rest.
	served := slices.Equal(sortedSet(reasons), []string{"ServiceUnresolvedReference"})
	if served || s.CurrentStatus != "invalid" && s.CurrentStatus != "orphaned" {
		return ""
	}
	return s.CurrentStatus + " (" + decode.Message(s.Description) + ")"
}

// targets reads an absent weight as 0, unless no Service has one.
func (r contourRoute) targets(namespace string) []model.Target {
	var targets []model.Target
	for _, backend := range r.Services {
		target := model.Target{Service: service(namespace, backend.Name), Port: port(backend.Port), Weight: float64(backend.Weight), SkipIfMissing: true}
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

func contourMeter(_ model.Route, b model.Backend) prometheus.Meter {
	return envoyMeter("envoy_cluster_name", exactly(b.Object.Namespace, "_", b.Object.Name, "_")+prometheus.AnyOf(b.Ports()...), true)
}
