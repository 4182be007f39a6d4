package flagger

import (
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// The providers that other packages tell apart.
const (
	ProviderKubernetes = "kubernetes"
	ProviderTraefik    = "traefik"
	ProviderIstio      = "istio"
	ProviderNginx      = "nginx"
	ProviderGateway    = "gatewayapi"
)

const (
	providerKnative = "knative"
	providerSkipper = "skipper"
	providerAPISIX  = "apisix"
)

// routing names the objects that Flagger writes for a provider.
func (c *Canary) routing(provider string, controller *model.Controller) ([]model.Router, *model.Gap) {
	switch provider {
	case ProviderKubernetes:
		return nil, nil
	case "":
		return nil, &model.Gap{
			Source: "provider", Cause: model.CauseMissing,
			Detail: "spec.provider is not set, Flagger's own Deployment cannot be read, and no router of its making was found",
		}
	}
	found := c.router(provider, controller)
	if found == nil {
		return nil, &model.Gap{Source: provider, Cause: model.CauseUnsupported, Detail: "router " + provider + " is unsupported"}
	}
	return []model.Router{found}, nil
}

// router is nil for an unknown provider. Flagger 1.44 takes that for Istio, but a
// later version may know better.
func (c *Canary) router(provider string, controller *model.Controller) model.Router {
	namespace, name, ingress := c.Namespace, c.Service("").Name, c.Spec.IngressRef.Name
	// What follows a colon is an API version, a mesh or a namespace.
	switch family, variant, _ := strings.Cut(provider, ":"); family {
	case ProviderIstio:
		return router.Istio{Namespace: namespace, Name: name}
	case ProviderGateway:
		return router.GatewayAPI{Kind: router.KindHTTPRoute, Namespace: namespace, Name: name}
	case ProviderTraefik:
		return router.Traefik{Namespace: namespace, Name: name}
	case ProviderNginx:
		nginx := router.Nginx{Namespace: namespace, Ingress: ingress, CanaryIngress: ingress + CanarySuffix}
		if controller != nil {
			nginx.Prefix = controller.IngressPrefix
		}
		return nginx
	case providerSkipper:
		return c.skipper()
	case "contour":
		return router.Contour{Namespace: namespace, Name: name}
	case "gloo":
		return router.Gloo{Namespace: namespace, Name: name}
	case "kuma":
		return router.Kuma{Name: name}
	case providerAPISIX:
		return router.APISIX{Namespace: namespace, Name: c.Spec.RouteRef.Name + "-" + name + CanarySuffix}
	case "smi", "linkerd", "osm":
		return router.SMI{Namespace: namespace, Name: name}
	case "appmesh":
		if variant == "" {
			return router.AppMesh{Object: c.Sibling(router.KindAppMeshService, name+"."+namespace)}
		}
		return router.AppMesh{Object: c.Sibling(router.KindVirtualRouter, name)}
	case providerKnative:
		return router.Knative{Namespace: namespace, Name: c.Spec.TargetRef.Name}
	default:
		return nil
	}
}

func (c *Canary) skipper() router.Skipper {
	ingress := c.Spec.IngressRef.Name
	return router.Skipper{Namespace: c.Namespace, Ingress: ingress, CanaryIngress: ingress + CanarySuffix}
}

// inferProvider is for users who may not read the controller. It looks for the
// router that leads to Flagger's Services: a name alone could be the user's own
// route to the app. It returns "" if there is none.
func (c *Canary) inferProvider(read model.Reader) string {
	// Seeking starts a watch on every kind of router, so it is the last resort.
	if read.AwaitsController() {
		return ""
	}
	primary, canary := c.Service(PrimarySuffix), c.Service(CanarySuffix)
	// Flagger makes this Service before any router, so until then there is none to seek.
	if service, _ := model.Get[*model.Service](read, primary); service == nil {
		return ""
	}
	candidates := []string{ProviderIstio, "gatewayapi:v1", ProviderTraefik, "smi", "contour", "gloo", "appmesh:v1beta2", "appmesh", "kuma"}
	if c.Spec.RouteRef.Name != "" {
		candidates = slices.Insert(candidates, 0, providerAPISIX)
	}
	if c.Spec.IngressRef.Name != "" {
		if c.skipper().InUse(read) {
			return providerSkipper
		}
		candidates = slices.Insert(candidates, 0, ProviderNginx)
	}
	for _, provider := range candidates {
		for _, rule := range c.router(provider, nil).Split(read).Rules {
			if slices.ContainsFunc(rule.Targets, func(t model.Target) bool { return t.Service == primary || t.Service == canary }) {
				return provider
			}
		}
	}
	return ""
}
