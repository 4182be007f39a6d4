package router

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// Gateway API's kinds.
const (
	KindHTTPRoute      model.Kind = "HTTPRoute"
	KindGRPCRoute      model.Kind = "GRPCRoute"
	KindTCPRoute       model.Kind = "TCPRoute"
	KindTLSRoute       model.Kind = "TLSRoute"
	KindReferenceGrant model.Kind = "ReferenceGrant"
	KindGateway        model.Kind = "Gateway"
)

const gatewayGroup = "gateway.networking.k8s.io"

var gatewayDriver = driver{
	providers: []string{"gatewayapi"},
	meter:     gatewayMeter,
	forCanary: func(c Canary) model.Router { return GatewayAPI{KindHTTPRoute, c.Namespace, c.Service} },
	resources: []decode.Resource{
		resource(KindHTTPRoute, gatewayGroup, "httproutes", decode.Custom(decodeGatewayRoute[httpMatch]), "v1", "v1beta1"),
		resource(KindGRPCRoute, gatewayGroup, "grpcroutes", decode.Custom(decodeGatewayRoute[grpcMatch]), "v1", "v1alpha2"),
		resource(KindTCPRoute, gatewayGroup, "tcproutes", decode.Custom(decodeGatewayRoute[httpMatch]), "v1", "v1alpha2"),
		resource(KindTLSRoute, gatewayGroup, "tlsroutes", decode.Custom(decodeGatewayRoute[httpMatch]), "v1", "v1alpha3", "v1alpha2"),
		resource(KindReferenceGrant, gatewayGroup, "referencegrants", decode.Custom(decodeReferenceGrant), "v1", "v1beta1"),
		bestEffort(resource(KindGateway, gatewayGroup, "gateways", decode.Custom(decodeGateway), "v1", "v1beta1")),
	},
	plugin:    "argoproj-labs/gatewayAPI",
	newPlugin: func() Plugin { return new(gatewayPlugin) },
	writer: &writer{
		kinds:   []model.Kind{KindHTTPRoute, KindGRPCRoute, KindTCPRoute, KindTLSRoute},
		targets: gatewayTargets, lists: gatewayLists, dropCanary: dropGatewayMirrors,
	},
}

// GatewayAPI routes by one of Gateway API's routes.
type GatewayAPI struct {
	Kind            model.Kind
	Namespace, Name string
}

// Split implements [model.Router].
func (g GatewayAPI) Split(read model.Reader) model.Split {
	return splitBy(read, []model.Ref{model.Ref(g)}, func(route *gatewayRoute) model.Split { return route.splitWithEntries(read) })
}

// GatewayAPISelection routes by all the routes of a kind that have some labels.
type GatewayAPISelection struct {
	Kind      model.Kind
	Namespace string
	Selector  *metav1.LabelSelector
}

// Split implements [model.Router].
func (g GatewayAPISelection) Split(read model.Reader) model.Split {
	selector, err := metav1.LabelSelectorAsSelector(g.Selector)
	if err != nil {
		return malformed(read, model.Ref{Kind: g.Kind, Namespace: g.Namespace, Name: "{selector}"}, err)
	}
	routes, known := model.List[*gatewayRoute](read, allIn(g.Kind, g.Namespace))
	split := model.Split{Partial: !known, Proxy: proxy{g.Kind}}
	for _, route := range routes {
		if selector.Matches(labels.Set(route.Labels)) {
			split.Rules = append(split.Rules, route.splitWithEntries(read).Rules...)
		}
	}
	if known && len(split.Rules) == 0 {
		split.Missing = model.Ref{Kind: g.Kind, Namespace: g.Namespace, Name: "{" + selector.String() + "}"}
	}
	return split
}

type gatewayRouteSpec[Match gatewayMatch] struct {
	ParentRefs []gatewayRef         `json:"parentRefs"`
	Hostnames  []string             `json:"hostnames"`
	Rules      []gatewayRule[Match] `json:"rules"`
}

type gatewayRule[Match gatewayMatch] struct {
	Name        string       `json:"name"`
	Matches     []Match      `json:"matches"`
	BackendRefs []gatewayRef `json:"backendRefs"`
	Filters     []struct {
		RequestMirror *requestMirror `json:"requestMirror"`
		Rewrite       *struct{}      `json:"urlRewrite"`
		Redirect      *struct{}      `json:"requestRedirect"`
		Extension     *gatewayRef    `json:"extensionRef"`
	} `json:"filters"`
}

type gatewayRef struct {
	Group       string             `json:"group"`
	Kind        string             `json:"kind"`
	Namespace   string             `json:"namespace"`
	Name        string             `json:"name"`
	SectionName string             `json:"sectionName"`
	Port        intstr.IntOrString `json:"port"`
	Weight      *uint32            `json:"weight"`
}

type requestMirror struct {
	BackendRef gatewayRef `json:"backendRef"`
	Percent    *uint32    `json:"percent"`
	Fraction   *struct {
		Numerator   uint32 `json:"numerator"`
		Denominator uint32 `json:"denominator"`
	} `json:"fraction"`
}

// gatewayRoute's rules lack what depends on its Gateways.
type gatewayRoute struct {
	table
	hosts   []string
	parents []parent
	stored  bool
}

// Tags implements [model.Object].
func (r *gatewayRoute) Tags() []model.Tag {
	rules := slices.Clone(r.rules)
	for i := range rules {
		rules[i].When = both(rules[i].When, onHosts(r.hosts))
	}
	return tagsOf(rules)
}

type gatewayMatch interface {
	describe() match
	condition() model.Match
}

func decodeGatewayRoute[Match gatewayMatch](meta model.Meta, doc *decode.Document[gatewayRouteSpec[Match], gatewayRouteStatus]) (model.Object, error) {
	route := &gatewayRoute{table: table{Meta: meta}, hosts: doc.Spec.Hostnames, stored: doc.Stored()}
	var says parent
	for _, ref := range doc.Spec.ParentRefs {
		p := doc.Status.of(ref.parent(meta.Namespace), meta.Namespace, doc.Generation)
		route.parents, says.controller = append(route.parents, p), cmp.Or(says.controller, p.controller)
		says.rejection, says.unresolved, says.partlyInvalid = cmp.Or(says.rejection, p.rejection), cmp.Or(says.unresolved, p.unresolved), cmp.Or(says.partlyInvalid, p.partlyInvalid)
	}
	writers, field := decode.Writers(doc, "spec", "rules"), WeightsField(KindHTTPRoute, doc.APIVersion)
	for i, written := range doc.Spec.Rules {
		rule := model.Rule{Name: written.Name, Writers: writers, Field: field, Rejected: says.rejection, ServedBy: says.controller,
			Targets: written.targets(meta.Namespace), Fault: written.fault(meta.Ref, says)}
		rule.Match, rule.Selective = describe(written.Matches)
		if rule.Selective && rule.Fault.Message == "" && slices.ContainsFunc(doc.Spec.Rules, written.lacksRewriteOf) {
			rule.Fault = model.Fault{
				Severity: model.Warning, Message: "requests with " + rule.Match + " reach the app under another path than the rest",
				Cause: "The rule that takes them lacks the URLRewrite filter of the main rule", Remedy: "Give it the same filters",
			}
		}
		if says.partlyInvalid != "" {
			rule.Unsupported = "something that its status calls PartiallyInvalid (" + says.partlyInvalid + ")"
		}
		// Among equal matches the older route wins, and then the earlier rule.
		rule.When = both(written.condition(), model.Condition{{Rank: model.Rank{6: age(&meta), 7: -i}}})
		route.add("rule", rule)
	}
	return route, nil
}

// lacksRewriteOf reports whether a rule takes some of main's requests to one of its backends, without its rewrite.
func (r gatewayRule[Match]) lacksRewriteOf(main gatewayRule[Match]) bool {
	sharesBackend := slices.ContainsFunc(r.BackendRefs, func(ours gatewayRef) bool {
		return slices.ContainsFunc(main.BackendRefs, func(theirs gatewayRef) bool { return ours.Name == theirs.Name })
	})
	return main.rewrites() && !r.rewrites() && sharesBackend && main.condition().Covers(r.condition())
}

func (r gatewayRule[Match]) rewrites() bool {
	for _, filter := range r.Filters {
		if filter.Rewrite != nil {
			return true
		}
	}
	return false
}

func (r gatewayRule[Match]) condition() (when model.Condition) {
	for _, m := range r.Matches {
		when = append(when, m.condition())
	}
	if when == nil {
		return model.Condition{{}}
	}
	return when
}

// fault finds a rule that answers every request with an error.
func (r gatewayRule[Match]) fault(route model.Ref, says parent) model.Fault {
	fault := model.Fault{Severity: model.Critical, Message: "a rule of " + route.String() + " answers its requests with an error"}
	// Traefik's status does not tell of a filter that it cannot load.
	answers, byTraefik := len(r.BackendRefs) > 0, says.controller == "traefik.io/gateway-controller"
	for _, filter := range r.Filters {
		switch extension := filter.Extension; {
		case extension != nil && says.unresolved != "":
			fault.Cause = fmt.Sprintf("It has the filter %s/%s, and its status says ResolvedRefs is False: %s", extension.Kind, extension.Name, says.unresolved)
			fault.Remedy = "Create that filter, or take it out of the rule"
		case byTraefik && extension != nil && extension.Kind != "Middleware":
			fault.Cause, fault.Remedy = "Traefik cannot load a filter of kind "+extension.Kind, "Take that filter out of the rule"
		case byTraefik && filter.RequestMirror != nil:
			fault.Cause = "Traefik, up to 3.7 at least, cannot load a RequestMirror filter"
			fault.Remedy = "Take it out of the rule; for a Canary, set spec.analysis.mirror: false"
		}
		if fault.Cause != "" {
			return fault
		}
		answers = answers || filter.Redirect != nil || filter.Extension != nil
	}
	if answers {
		return model.Fault{}
	}
	fault.Cause, fault.Remedy = "It has no backendRefs, and no filter that answers", "Put the app's Services in its backendRefs"
	return fault
}

func (r gatewayRule[Match]) targets(namespace string) (targets []model.Target) {
	for _, backend := range r.BackendRefs {
		targets = append(targets, backend.target(namespace, float64(ptr.Deref(backend.Weight, 1))))
	}
	for _, filter := range r.Filters {
		if mirror := filter.RequestMirror; mirror != nil {
			targets = append(targets, mirrored(mirror.BackendRef.target(namespace, mirror.percent())))
		}
	}
	return targets
}

func (r gatewayRef) target(namespace string, weight float64) model.Target {
	target := model.Target{Service: service(cmp.Or(r.Namespace, namespace), r.Name), Port: port(r.Port), Weight: weight}
	if kind := cmp.Or(r.Kind, "Service"); kind != "Service" || r.Group != "" && r.Group != "core" {
		target.Service.Kind, target.WhyExternal = model.Kind(kind+"."+r.Group), "is a "+kind+", whose readiness cannot be seen"
	}
	return target
}

func (m requestMirror) percent() float64 {
	if m.Fraction != nil {
		return 100 * float64(m.Fraction.Numerator) / float64(cmp.Or(m.Fraction.Denominator, 100))
	}
	return float64(ptr.Deref(m.Percent, 100))
}

func (r *gatewayRoute) splitWithEntries(read model.Reader) model.Split {
	split, others := splitOf(r.entryRules(read, everyRule)), proxy{r.Kind}
	split.Proxy = others
	for i, rule := range split.Rules {
		split.Rules[i].Shadowed = others.shadowOf(read, rule)
	}
	return split
}

// checkGrants checks each reference to another namespace. A route whose parents are Services needs no grant.
func (r *gatewayRoute) checkGrants(read model.Reader, targets []model.Target) {
	inMesh := len(r.parents) > 0 && !slices.ContainsFunc(r.parents, func(p parent) bool { return p.Kind != model.KindService })
	for at, target := range targets {
		if inMesh || target.WhyExternal != "" || target.Service.Namespace == r.Namespace {
			continue
		}
		grants, known := model.List[*referenceGrant](read, allIn(KindReferenceGrant, target.Service.Namespace))
		switch {
		case slices.ContainsFunc(grants, func(grant *referenceGrant) bool { return grant.allows(r.Ref, target.Service) }):
		case known:
			targets[at].Broken = "has no ReferenceGrant in " + target.Service.Namespace
		default:
			targets[at].WhyExternal = "needs a ReferenceGrant, which cannot be read"
		}
	}
}

type referenceGrantSpec struct {
	From []gatewayRef `json:"from"`
	To   []gatewayRef `json:"to"`
}

type referenceGrant struct {
	model.Meta
	referenceGrantSpec
}

func decodeReferenceGrant(meta model.Meta, doc *decode.Document[referenceGrantSpec, decode.NoStatus]) (model.Object, error) {
	return &referenceGrant{meta, doc.Spec}, nil
}

func (g *referenceGrant) allows(route, backend model.Ref) bool {
	return slices.ContainsFunc(g.From, func(from gatewayRef) bool {
		return from.Group == gatewayGroup && from.Kind == route.Kind.Short() && from.Namespace == route.Namespace
	}) && slices.ContainsFunc(g.To, func(to gatewayRef) bool {
		return to.Group == "" && to.Kind == "Service" && (to.Name == "" || to.Name == backend.Name)
	})
}

type gatewayValue struct {
	Type  string `json:"type"`
	Name  string `json:"name"`
	Value string `json:"value"`
}

func (v gatewayValue) pattern() pattern {
	if v.Type == "RegularExpression" {
		return matchesRegex(v.Value)
	}
	return equals(v.Value)
}

type httpMatch struct {
	Path        gatewayValue   `json:"path"`
	Method      string         `json:"method"`
	Headers     []gatewayValue `json:"headers"`
	QueryParams []gatewayValue `json:"queryParams"`
}

func (m httpMatch) describe() match {
	var described match
	described.add("method", m.Method)
	described.addPath(m.Path.Value, cmp.Or(m.Path.Type, "PathPrefix") == "PathPrefix")
	for _, header := range m.Headers {
		described.addSelective("header", header.Name, header.pattern())
	}
	for _, parameter := range m.QueryParams {
		described.addSelective("query", parameter.Name, parameter.pattern())
	}
	return described
}

type grpcMatch struct {
	Method struct {
		Service string `json:"service"`
		Method  string `json:"method"`
	} `json:"method"`
	Headers []gatewayValue `json:"headers"`
}

func (m grpcMatch) describe() match {
	return httpMatch{Method: strings.Trim(m.Method.Service+"/"+m.Method.Method, "/"), Headers: m.Headers}.describe()
}

type gatewayPlugin struct {
	Namespace         string                `json:"namespace"`
	HTTPRoute         string                `json:"httpRoute"`
	HTTPRoutes        []objectRef           `json:"httpRoutes"`
	HTTPRouteSelector *metav1.LabelSelector `json:"httpRouteSelector"`
	GRPCRoute         string                `json:"grpcRoute"`
	GRPCRoutes        []objectRef           `json:"grpcRoutes"`
	GRPCRouteSelector *metav1.LabelSelector `json:"grpcRouteSelector"`
	TCPRoute          string                `json:"tcpRoute"`
	TCPRoutes         []objectRef           `json:"tcpRoutes"`
	TCPRouteSelector  *metav1.LabelSelector `json:"tcpRouteSelector"`
	TLSRoute          string                `json:"tlsRoute"`
	TLSRoutes         []objectRef           `json:"tlsRoutes"`
	TLSRouteSelector  *metav1.LabelSelector `json:"tlsRouteSelector"`
}

// Routers implements [Plugin].
func (g *gatewayPlugin) Routers(ownNamespace string) []model.Router {
	namespace := cmp.Or(g.Namespace, ownNamespace)
	var routers []model.Router
	add := func(kind model.Kind, one string, several []objectRef, selector *metav1.LabelSelector) {
		if one != "" && !slices.Contains(several, objectRef{Name: one}) {
			several = append([]objectRef{{Name: one}}, several...)
		}
		for _, route := range several {
			routers = append(routers, GatewayAPI{Kind: kind, Namespace: namespace, Name: route.Name})
		}
		if selector != nil {
			routers = append(routers, GatewayAPISelection{Kind: kind, Namespace: namespace, Selector: selector})
		}
	}
	add(KindHTTPRoute, g.HTTPRoute, g.HTTPRoutes, g.HTTPRouteSelector)
	add(KindGRPCRoute, g.GRPCRoute, g.GRPCRoutes, g.GRPCRouteSelector)
	add(KindTCPRoute, g.TCPRoute, g.TCPRoutes, g.TCPRouteSelector)
	add(KindTLSRoute, g.TLSRoute, g.TLSRoutes, g.TLSRouteSelector)
	return routers
}

func gatewayTargets(object *unstructured.Unstructured) (targets []model.Target, err error) {
	spec, err := specOf[struct {
		Rules []struct {
			gatewayRule[httpMatch]
			// Matches differ by kind, and are of no interest here.
			Matches []struct{} `json:"matches"`
		} `json:"rules"`
	}](object)
	for _, rule := range spec.Rules {
		targets = append(targets, rule.targets(object.GetNamespace())...)
	}
	return slices.DeleteFunc(targets, func(target model.Target) bool { return target.WhyExternal != "" }), err
}

func gatewayLists(object *unstructured.Unstructured) (lists []backendList) {
	selective := isSelective[httpMatch]
	if model.Kind(object.GetKind()) == KindGRPCRoute {
		selective = isSelective[grpcMatch]
	}
	for _, rule := range specNode(object).items("rules") {
		lists = append(lists, backendList{
			parent: rule, field: "backendRefs", hostField: "name", defaultWeight: 1, namespace: object.GetNamespace(),
			selective: selective(rule.items("matches")),
		})
	}
	return lists
}

func dropGatewayMirrors(object *unstructured.Unstructured, canary string) {
	for _, rule := range specNode(object).items("rules") {
		rule.removeItems("filters", func(filter node) bool {
			return isHostOf(filter.child("requestMirror", "backendRef").text("name"), canary)
		})
	}
}
