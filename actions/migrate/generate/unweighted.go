package generate

import (
	"context"
	"fmt"

	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// whyUnweighted says why a release of some kind gets no weighted split, and how to get one.
func (a liveApp) whyUnweighted(ctx context.Context, release model.Kind) (why, how string) {
	name := a.service.Name
	for _, kind := range []model.Kind{
		router.KindTraefikService, router.KindLegacyTraefikService, router.KindVirtualService, router.KindHTTPRoute,
		router.KindIngressRoute, router.KindLegacyIngressRoute, router.KindIngress,
	} {
		// A kind that cannot be read only makes the advice more general.
		objects, _ := a.List(ctx, kind)
		for _, object := range objects {
			if !router.Mentions(&object, name) {
				continue
			}
			route := kind.Short() + " " + object.GetName()
			switch {
			case kind == router.KindIngressRoute, kind == router.KindLegacyIngressRoute:
				return fmt.Sprintf("%s leads straight to Service %s", route, name),
					fmt.Sprintf("create a weighted TraefikService %s with Service %s as its one backend, point %s at it (kind: TraefikService)", name, name, route)
			case kind == router.KindIngress:
				return fmt.Sprintf("%s leads straight to Service %s, and not by a rule of class nginx", route, name), anyRouter(name, release)
			case release == model.KindCanary && object.GetName() != name:
				return fmt.Sprintf("Flagger drives only the %s that is named as the Service is, and not %s", kind.Short(), route), "name it " + name
			default:
				return fmt.Sprintf("%s has no weights for Service %s that the controller can set", route, name), anyRouter(name, release)
			}
		}
	}
	return "no router that can split traffic leads to Service " + name, anyRouter(name, release)
}

func anyRouter(service string, release model.Kind) string {
	if release == model.KindRollout {
		return fmt.Sprintf("route to Service %s through a weighted TraefikService, a VirtualService or an Ingress of class nginx", service)
	}
	return fmt.Sprintf("route to the Service through a weighted TraefikService, a VirtualService or an HTTPRoute named %s, or an Ingress of class nginx", service)
}

// explainUnweighted returns the comments for a manifest with no router.
func (a liveApp) explainUnweighted(ctx context.Context, release model.Kind) []string {
	choice := "This is blue/green, which switches all traffic at once"
	if release == model.KindRollout {
		choice = "The weights are only approximated by pod count"
	}
	if a.service == nil {
		return []string{choice + ", because no Service selects the app's pods."}
	}
	why, how := a.whyUnweighted(ctx, release)
	return []string{fmt.Sprintf("%s, because %s.", choice, why), fmt.Sprintf("For a weighted split, %s, and generate again.", how)}
}
