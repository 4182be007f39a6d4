// Package router reads the objects that divide traffic, a file for each router.
// Every file holds that router's own meaning of a weight, absent ones included.
package router

import (
	"slices"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// Resources lists every kind that some router needs.
func Resources() []decode.Resource {
	return slices.Concat(
		ambassadorResources(), apisixResources(), appMeshResources(), contourResources(), gatewayResources(), glooResources(),
		ingressResources(), istioResources(), knativeResources(), kumaResources(), smiResources(), traefikResources(),
	)
}

// splitBy splits by the first of the candidates that exists. One that cannot be
// read matters only if no other exists.
func splitBy[T model.Object](read model.Reader, candidates []model.Ref, split func(T) model.Split) model.Split {
	for _, ref := range candidates {
		if found, _ := model.List[T](read.Optional(), ref.Query()); len(found) > 0 {
			// Reading it again notes if it is stale.
			model.Get[T](read, ref)
			return split(found[0])
		}
	}
	for _, ref := range candidates {
		if _, known := model.Get[T](read, ref); !known {
			return model.Split{Partial: true}
		}
	}
	return model.Split{Missing: candidates[0]}
}
