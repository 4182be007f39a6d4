package flagger

import (
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// The providers that other packages tell apart.
const (
	ProviderKubernetes = "kubernetes"
	ProviderTraefik    = "traefik"
)

// routing names the objects that Flagger writes for a provider.
func (c *Canary) routing(provider string) ([]model.Router, *model.Gap) {
	switch provider {
	case ProviderKubernetes:
		return nil, nil
	case ProviderTraefik:
		return []model.Router{router.Traefik{Namespace: c.Namespace, Name: c.Service("").Name}}, nil
	case "":
		return nil, &model.Gap{
			Source: "provider", Cause: model.CauseMissing,
			Detail: "spec.provider is not set, and Flagger's own Deployment cannot be read",
		}
	default:
		return nil, &model.Gap{Source: provider, Cause: model.CauseUnsupported, Detail: "router " + provider + " is unsupported"}
	}
}
