package router

import "github.com/signalbox-console/signalbox/model"

// WeightsField is where a router object's backends and weights are. It is zero for a kind with no weighted list, such as an Ingress.
func WeightsField(kind model.Kind, apiVersion string) model.Field {
	field := model.Field{APIVersion: apiVersion}
	switch kind {
	case KindTraefikService, KindLegacyTraefikService:
		field.Path = []string{"spec", "weighted", "services"}
	case KindVirtualService:
		field.Path, field.InEach = []string{"spec", "http"}, "route"
	case KindHTTPRoute:
		field.Path, field.InEach = []string{"spec", "rules"}, "backendRefs"
	case KindDestinationRule:
		field.Path = []string{"spec", "subsets"}
	default:
		return model.Field{}
	}
	return field
}
