package router

import (
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// Meter says which series count the requests of one of a release's backends, or why none do.
func Meter(r *model.Release, route model.Route, b model.Backend) prometheus.Meter {
	meter := unmeasured("signalbox has no queries for " + r.Provider + "; give your own under prometheus in the config file")
	for provider := range strings.SplitSeq(r.Provider, "+") {
		family, _, _ := strings.Cut(provider, ":")
		for _, d := range drivers {
			reads := slices.ContainsFunc(d.resources, func(r decode.Resource) bool { return r.Kind == route.Object.Kind })
			if d.meter != nil && reads && slices.Contains(d.providers, family) {
				meter = d.meter(route, b)
			}
		}
	}
	if route.Object.Kind == model.KindService || route.Object == r.Ref {
		meter = unmeasured("with no router, only the pods' own metrics tell the sides apart; give them under prometheus in the config file")
	}
	meter.Backend = b.Name
	return meter
}

func unmeasured(why string) prometheus.Meter { return prometheus.Meter{WhyNot: why} }

func meterOf(family prometheus.Family, patterns ...string) prometheus.Meter {
	return prometheus.Meter{Family: &family, Patterns: patterns}
}

// exactly is an expression for one text.
func exactly(parts ...string) string { return prometheus.AnyOf(strings.Join(parts, "")) }

// envoyMeter is for the proxies built on Envoy, which name a cluster for each backend.
func envoyMeter(label, pattern string, atSplit bool) prometheus.Meter {
	return meterOf(prometheus.Family{
		Counter: "envoy_cluster_upstream_rq", Histogram: "envoy_cluster_upstream_rq_time", InMilliseconds: true,
		Status: "envoy_response_code", Labels: []string{label}, AtSplit: atSplit,
	}, pattern)
}
