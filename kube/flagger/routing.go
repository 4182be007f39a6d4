package flagger

import (
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// The providers that other packages tell apart.
const (
	ProviderKubernetes = "kubernetes"
	ProviderTraefik    = "traefik"
	ProviderIstio      = "istio"
	ProviderNginx      = "nginx"
)

// routing names the objects that Flagger writes for a provider.
func (c *Canary) routing(provider string, controller *model.Controller) ([]model.Router, *model.Gap) {
	switch provider {
	case ProviderKubernetes:
		return nil, nil
	case ProviderTraefik:
		return []model.Router{router.Traefik{Namespace: c.Namespace, Name: c.Service("").Name}}, nil
	case ProviderIstio:
		return []model.Router{router.Istio{Namespace: c.Namespace, Name: c.Service("").Name}}, nil
	case "gatewayapi:v1", "gatewayapi:v1beta1":
		return []model.Router{router.GatewayAPI{Kind: router.KindHTTPRoute, Namespace: c.Namespace, Name: c.Service("").Name}}, nil
	case ProviderNginx:
		nginx := router.Nginx{Namespace: c.Namespace, Ingress: c.Spec.IngressRef.Name, CanaryIngress: c.Spec.IngressRef.Name + CanarySuffix}
		if controller != nil {
			nginx.Prefix = controller.IngressPrefix
		}
		return []model.Router{nginx}, nil
	case "":
		return nil, &model.Gap{
			Source: "provider", Cause: model.CauseMissing,
			Detail: "spec.provider is not set, and Flagger's own Deployment cannot be read",
		}
	default:
		return nil, &model.Gap{Source: provider, Cause: model.CauseUnsupported, Detail: "router " + provider + " is unsupported"}
	}
}
