package router

import (
	"fmt"
	"strings"

	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// gatewayMeter goes by the controller that has accepted the route.
func gatewayMeter(route model.Route, b model.Backend) prometheus.Meter {
	switch domain, _, _ := strings.Cut(route.ServedBy(), "/"); domain {
	case "traefik.io":
		// Traefik has named these services in three ways: to 3.1, to 3.7.5, and since.
		return traefikServiceMeter(fmt.Sprintf("(?:%[1]s-(?:http-)?%[2]s|httproute-.*-svc-%[1]s-[0-9]+)@kubernetesgateway", traefikName(b), prometheus.AnyOf(b.Ports()...)))
	case "istio.io":
		return istioMeter(route, b)
	case "linkerd.io":
		return linkerdMeter(route, b)
	case "projectcontour.io":
		return contourMeter(route, b)
	case "gateway.envoyproxy.io":
		return unmeasured("Envoy Gateway counts a whole rule, so the sides cannot be told apart")
	case "":
		return unmeasured("no controller has accepted " + route.Object.String())
	default:
		return unmeasured("signalbox has no queries for " + route.ServedBy() + "; give your own under prometheus in the config file")
	}
}
