// Package router reads and edits the objects that divide traffic. Each router has files of its own,
// with its kinds, what its weights mean (absent ones included), and how it is edited.
package router

import (
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/prometheus"
	"github.com/signalbox-console/signalbox/model"
)

// drivers is the one list of routers.
var drivers = []driver{
	albDriver,
	ambassadorDriver,
	apisixDriver,
	appMeshDriver,
	contourDriver,
	gatewayDriver,
	glooDriver,
	istioDriver,
	knativeDriver,
	kumaDriver,
	nginxDriver,
	skipperDriver,
	smiDriver,
	traefikDriver,
}

// A driver is how one router's objects are found, read, measured and edited.
type driver struct {
	// providers are its names, as in a Canary's spec.provider. The first is the usual one.
	providers []string
	resources []decode.Resource
	// forCanary names the objects that Flagger writes. It is nil if Flagger lacks this router.
	forCanary func(Canary) model.Router
	// plugin is its name among a Rollout's trafficRouting.plugins, if it is one.
	plugin    string
	newPlugin func() Plugin
	// meter says which series count a backend's requests. It is nil if signalbox has no queries for this router.
	meter func(model.Route, model.Backend) prometheus.Meter
	// writer is nil if signalbox only reads this router.
	writer *writer
}

func resource(kind model.Kind, group, plural string, decoder decode.Decoder, versions ...string) decode.Resource {
	return decode.Resource{Kind: kind, Group: group, Plural: plural, Versions: versions, Decoder: decoder}
}

// bestEffort marks a kind that roles and dumps may lack.
func bestEffort(r decode.Resource) decode.Resource {
	r.BestEffort = true
	return r
}

// Resources lists every kind that some router needs.
func Resources() (all []decode.Resource) {
	for _, d := range drivers {
		for _, r := range d.resources {
			if !slices.ContainsFunc(all, func(listed decode.Resource) bool { return listed.Kind == r.Kind }) {
				all = append(all, r)
			}
		}
	}
	return all
}

// Canary has the names from which Flagger derives those of a router's objects.
type Canary struct {
	Namespace, Service, Target, Route string
	// Ingress is the app's own, and CanaryIngress is Flagger's copy of it.
	Ingress, CanaryIngress, IngressPrefix string
	// variant follows a colon in the provider. It is an API version, a mesh or a namespace.
	variant string
}

// Router is nil for an unknown provider. Flagger 1.44 treats that as Istio, but a later
// version may have a router of that name.
func (c Canary) Router(provider string) model.Router {
	provider, c.variant, _ = strings.Cut(provider, ":")
	for _, d := range drivers {
		if d.forCanary != nil && slices.Contains(d.providers, provider) {
			return d.forCanary(c)
		}
	}
	return nil
}

// A Plugin is the settings of a traffic router plugin of Argo Rollouts, decoded from JSON.
type Plugin interface {
	// Routers names the objects that the plugin writes for a Rollout in a namespace.
	Routers(namespace string) []model.Router
}

// NewPlugin returns empty settings to decode into, or nil for an unknown plugin.
func NewPlugin(name string) (provider string, settings Plugin) {
	for _, d := range drivers {
		if d.newPlugin != nil && d.plugin == name {
			return d.providers[0], d.newPlugin()
		}
	}
	return "", nil
}
