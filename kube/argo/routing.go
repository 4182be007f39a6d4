package argo

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// TrafficRouting names the routers that a Rollout drives. There may be several.
type TrafficRouting struct {
	MaxTrafficWeight int                `json:"maxTrafficWeight"`
	Istio            *IstioRouting      `json:"istio"`
	Nginx            *NginxRouting      `json:"nginx"`
	Traefik          *TraefikRouting    `json:"traefik"`
	ALB              *albRouting        `json:"alb"`
	SMI              *smiRouting        `json:"smi"`
	Ambassador       *ambassadorRouting `json:"ambassador"`
	APISIX           *apisixRouting     `json:"apisix"`
	AppMesh          *appMeshRouting    `json:"appMesh"`
	ManagedRoutes    []NameRef          `json:"managedRoutes"`
	Plugins          plugins            `json:"plugins"`
}

// IstioRouting names one VirtualService or several, and a DestinationRule if the
// sides are subsets.
type IstioRouting struct {
	VirtualService  *IstioVirtualService  `json:"virtualService,omitempty"`
	VirtualServices []IstioVirtualService `json:"virtualServices,omitempty"`
	DestinationRule *IstioDestinationRule `json:"destinationRule,omitempty"`
}

// IstioVirtualService is named "name" or "name.namespace".
type IstioVirtualService struct {
	Name      string      `json:"name"`
	Routes    []string    `json:"routes,omitempty"`
	TCPRoutes []PortRoute `json:"tcpRoutes,omitempty"`
	TLSRoutes []PortRoute `json:"tlsRoutes,omitempty"`
}

// PortRoute picks TCP or TLS routes by what they match.
type PortRoute struct {
	Port     int64    `json:"port,omitempty"`
	SNIHosts []string `json:"sniHosts,omitempty"`
}

// IstioDestinationRule names the subsets that the controller pins.
type IstioDestinationRule struct {
	Name                  string   `json:"name"`
	StableSubsetName      string   `json:"stableSubsetName"`
	CanarySubsetName      string   `json:"canarySubsetName"`
	AdditionalSubsetNames []string `json:"additionalSubsetNames,omitempty"`
}

// NginxRouting names the Ingresses that the controller makes canary copies of.
type NginxRouting struct {
	StableIngress    string   `json:"stableIngress,omitempty"`
	StableIngresses  []string `json:"stableIngresses,omitempty"`
	AnnotationPrefix string   `json:"annotationPrefix,omitempty"`
}

// TraefikRouting names a weighted TraefikService.
type TraefikRouting struct {
	Name string `json:"weightedTraefikServiceName"`
}

type albRouting struct {
	Ingress          string   `json:"ingress"`
	Ingresses        []string `json:"ingresses"`
	RootService      string   `json:"rootService"`
	AnnotationPrefix string   `json:"annotationPrefix"`
}

type smiRouting struct {
	Name string `json:"trafficSplitName"`
}

type ambassadorRouting struct {
	Mappings []string `json:"mappings"`
}

type apisixRouting struct {
	Route NameRef `json:"route"`
}

type appMeshRouting struct {
	VirtualService NameRef `json:"virtualService"`
	Nodes          struct {
		Stable NameRef `json:"stableVirtualNodeRef"`
		Canary NameRef `json:"canaryVirtualNodeRef"`
	} `json:"virtualNodeGroup"`
}

// percent scales one of the Rollout's weights. t may be nil.
func (t *TrafficRouting) percent(weight int) float64 {
	if t == nil || t.MaxTrafficWeight <= 0 {
		return float64(weight)
	}
	return 100 * float64(weight) / float64(t.MaxTrafficWeight)
}

func (r *Rollout) fillRouting(out *model.ControllerStatus, routing *TrafficRouting) {
	var providers []string
	add := func(provider string, routers ...model.Router) {
		providers, out.Routers = append(providers, provider), append(out.Routers, routers...)
		if len(routers) == 0 {
			out.UnknownRouter = &model.Gap{Source: provider, Cause: model.CauseMalformed, Detail: "trafficRouting names no object for " + provider}
		}
	}
	if istio := routing.Istio; istio != nil {
		add("istio", r.istioRouters(istio)...)
		for _, service := range istio.AllVirtualServices() {
			out.NamedRoutes = append(out.NamedRoutes, service.Routes...)
		}
		if rule := istio.DestinationRule; rule != nil {
			out.Stable.Subset, out.Canary.Subset = rule.StableSubsetName, rule.CanarySubsetName
		}
	}
	if nginx := routing.Nginx; nginx != nil {
		add("nginx", mapSlice(nginx.Ingresses(), func(name string) model.Router {
			return router.Nginx{Namespace: r.Namespace, Ingress: name, CanaryIngress: r.CanaryIngress(name), Prefix: nginx.AnnotationPrefix}
		})...)
	}
	if routing.Traefik != nil {
		add("traefik", router.Traefik{Namespace: r.Namespace, Name: routing.Traefik.Name})
	}
	if alb := routing.ALB; alb != nil {
		action := cmp.Or(alb.RootService, r.Spec.Strategy.Canary.StableService)
		add("alb", mapSlice(oneOrMore(alb.Ingress, alb.Ingresses), func(name string) model.Router {
			return router.ALB{Namespace: r.Namespace, Ingress: name, Action: action, Prefix: alb.AnnotationPrefix}
		})...)
	}
	if routing.SMI != nil {
		add("smi", router.SingleObject{Kind: router.KindTrafficSplit, Namespace: r.Namespace, Name: cmp.Or(routing.SMI.Name, r.Name)})
	}
	if routing.Ambassador != nil {
		add("ambassador", mapSlice(routing.Ambassador.Mappings, func(name string) model.Router {
			return router.Ambassador{Namespace: r.Namespace, Mapping: name, CanaryMapping: canaryName(name)}
		})...)
	}
	if routing.APISIX != nil {
		managed := mapSlice(routing.ManagedRoutes, func(route NameRef) string { return route.Name })
		add("apisix", router.APISIX{Namespace: r.Namespace, Name: routing.APISIX.Route.Name, Transient: managed})
	}
	if mesh := routing.AppMesh; mesh != nil {
		add("appmesh", router.AppMesh{
			Object: r.Sibling(router.KindAppMeshService, mesh.VirtualService.Name), StableNode: mesh.Nodes.Stable.Name, CanaryNode: mesh.Nodes.Canary.Name,
		})
	}
	for _, plugin := range routing.Plugins.known {
		add(plugin.provider, plugin.settings.Routers(r.Namespace)...)
	}
	for _, name := range routing.Plugins.unsupported {
		providers = append(providers, name)
		out.UnknownRouter = &model.Gap{Source: name, Cause: model.CauseUnsupported, Detail: "router plugin " + name + " is unsupported"}
	}
	if len(providers) == 0 {
		out.UnknownRouter = &model.Gap{Source: "trafficRouting", Cause: model.CauseUnsupported, Detail: "trafficRouting names no supported router"}
	}
	out.Provider = strings.Join(providers, "+")
	out.HasRootService = routing.hasRootService()
}

// hasRootService reports whether a router may sit behind a Service that selects every revision.
func (t *TrafficRouting) hasRootService() bool {
	return t.Istio != nil || t.SMI != nil || t.AppMesh != nil || t.ALB != nil || len(t.Plugins.known) > 0
}

func (r *Rollout) istioRouters(istio *IstioRouting) []model.Router {
	var rule model.Ref
	if istio.DestinationRule != nil {
		rule = r.Sibling(router.KindDestinationRule, istio.DestinationRule.Name)
	}
	return mapSlice(istio.AllVirtualServices(), func(service IstioVirtualService) model.Router {
		name, rest, _ := strings.Cut(service.Name, ".")
		namespace, _, _ := strings.Cut(rest, ".")
		return router.Istio{Namespace: cmp.Or(namespace, r.Namespace), Name: name, DestinationRule: rule}
	})
}

func mapSlice[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// canaryName is what the controller calls its copy of an object.
func canaryName(base string) string {
	const suffix, longest = "-canary", 253
	return base[:min(len(base), longest-len(suffix))] + suffix
}

// oneOrMore joins a field for one name with the later field for several.
func oneOrMore(one string, several []string) []string {
	if one == "" || slices.Contains(several, one) {
		return several
	}
	return append([]string{one}, several...)
}

// plugins keeps only the names of unsupported plugins, whose settings may contain secrets.
type plugins struct {
	known       []plugin
	unsupported []string
}

type plugin struct {
	provider string
	settings router.Plugin
}

// UnmarshalJSON implements [json.Unmarshaler].
func (p *plugins) UnmarshalJSON(data []byte) error {
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(raw)) {
		provider, settings := router.NewPlugin(name)
		if settings == nil {
			p.unsupported = append(p.unsupported, name)
			continue
		}
		if err := json.Unmarshal(raw[name], &settings); err != nil {
			return err
		}
		if settings != nil { // JSON's null clears it
			p.known = append(p.known, plugin{provider, settings})
		}
	}
	return nil
}

// NameRef names a route or an object.
type NameRef struct {
	Name string `json:"name"`
}

// Manages reports whether a route is listed in managedRoutes. The controller deletes those
// whenever no release is under way.
func (t TrafficRouting) Manages(list router.WeightedList) bool {
	return list.Protocol == "http" && slices.Contains(t.ManagedRoutes, NameRef{list.Name})
}

// Ingresses names the app's own, which the controller copies.
func (n *NginxRouting) Ingresses() []string {
	return oneOrMore(n.StableIngress, n.StableIngresses)
}

// CanaryIngress is the name of the controller's copy of an Ingress.
func (r *Rollout) CanaryIngress(stable string) string { return canaryName(r.Name + "-" + stable) }

// AllVirtualServices reads whichever of the two fields is set. i may be nil.
func (i *IstioRouting) AllVirtualServices() []IstioVirtualService {
	switch {
	case i == nil:
		return nil
	case i.VirtualService != nil:
		return []IstioVirtualService{*i.VirtualService}
	default:
		return i.VirtualServices
	}
}
