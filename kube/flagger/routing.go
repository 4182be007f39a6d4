package flagger

import (
	"slices"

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

// routing names the objects that Flagger writes for a provider.
func (c *Canary) routing(provider string, controller *model.Controller) ([]model.Router, *model.Gap) {
	switch provider {
	case ProviderKubernetes:
		return nil, nil
	case "":
		return nil, &model.Gap{
			Source: "provider", Cause: model.CauseMissing,
			Detail: "spec.provider is not set, Flagger's own Deployment cannot be read, and no router object that it wrote was found",
		}
	}
	if controller != nil && controller.RemoteMesh {
		return nil, &model.Gap{
			Source: provider, Cause: model.CauseExternal, Detail: "Flagger runs with -kubeconfig-service-mesh, so its router is in another cluster",
		}
	}
	found := c.routerNames(controller).Router(provider)
	if found == nil {
		return nil, &model.Gap{Source: provider, Cause: model.CauseUnsupported, Detail: "router " + provider + " is unsupported"}
	}
	return []model.Router{found}, nil
}

// routerNames accepts a nil controller.
func (c *Canary) routerNames(controller *model.Controller) router.Canary {
	names := router.Canary{
		Namespace: c.Namespace, Service: c.Service("").Name, Target: c.Spec.TargetRef.Name, Route: c.Spec.RouteRef.Name,
		Ingress: c.Spec.IngressRef.Name, CanaryIngress: c.Spec.IngressRef.Name + CanarySuffix,
	}
	if controller != nil {
		names.IngressPrefix = controller.IngressPrefix
	}
	return names
}

// inferProvider is for users who may not read the controller. It looks for the router that leads
// to Flagger's Services, since an object with the right name could be the user's own route. It
// returns "" if there is none.
func (c *Canary) inferProvider(read model.Reader) string {
	// The search starts a watch on every kind of router, so wait until the controller is known to be
	// unreadable.
	if read.AwaitsController() {
		return ""
	}
	primary, canary := c.Service(PrimarySuffix), c.Service(CanarySuffix)
	// Flagger creates this Service before any router object.
	if service, _ := model.Get[*model.Service](read, primary); service == nil {
		return ""
	}
	names := c.routerNames(nil)
	candidates := []string{ProviderIstio, "gatewayapi:v1", ProviderTraefik, "smi", "contour", "gloo", "appmesh:v1beta2", "appmesh", "kuma"}
	if names.Route != "" {
		candidates = slices.Insert(candidates, 0, "apisix")
	}
	if names.Ingress != "" {
		skipper := router.Skipper{Namespace: names.Namespace, Ingress: names.Ingress, CanaryIngress: names.CanaryIngress}
		if skipper.InUse(read) {
			return "skipper"
		}
		candidates = slices.Insert(candidates, 0, ProviderNginx)
	}
	for _, provider := range candidates {
		for _, rule := range names.Router(provider).Split(read).Rules {
			if slices.ContainsFunc(rule.Targets, func(t model.Target) bool { return t.Service == primary || t.Service == canary }) {
				return provider
			}
		}
	}
	return ""
}
