package argo

import (
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// TrafficRouting names the routers that a Rollout drives. There may be several.
type TrafficRouting struct {
	MaxTrafficWeight int `json:"maxTrafficWeight"`
	Traefik          *struct {
		Name string `json:"weightedTraefikServiceName"`
	} `json:"traefik"`
}

// percent scales one of the Rollout's weights. t may be nil.
func (t *TrafficRouting) percent(weight int) float64 {
	if t == nil || t.MaxTrafficWeight <= 0 {
		return float64(weight)
	}
	return 100 * float64(weight) / float64(t.MaxTrafficWeight)
}

func (r *Rollout) claimRouting(claim *model.Claim, routing *TrafficRouting) {
	if routing.Traefik == nil {
		claim.Unrouted = &model.Gap{Source: "trafficRouting", Cause: model.CauseUnsupported, Detail: "its router is unsupported"}
		return
	}
	claim.Provider = "traefik"
	claim.Routers = append(claim.Routers, router.Traefik{Namespace: r.Namespace, Name: routing.Traefik.Name})
}
