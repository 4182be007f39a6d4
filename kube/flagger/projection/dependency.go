package projection

import (
	"cmp"
	"net/url"
	"strconv"

	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// Dependency is an object that a Canary needs at its first release, and not before.
type Dependency struct {
	model.Ref
	// User is the part of the Canary that needs it, as in "webhook load-test".
	User string
	// Port is the one that a webhook calls, if the object is its Service.
	Port int32
	// MayBeExternal is set for a host such as "example.com", which is a Service only if
	// there is a namespace of that name.
	MayBeExternal bool
}

// Dependencies lists the Canary's metric templates and alert providers, and the Services of its
// webhooks, except those that Flagger creates.
func (p *Projection) Dependencies() []Dependency {
	var needed []Dependency
	add := func(kind model.Kind, ref namespacedRef, user string) {
		if ref.Name != "" {
			needed = append(needed, Dependency{Ref: model.Ref{Kind: kind, Namespace: cmp.Or(ref.Namespace, p.Canary.Namespace), Name: ref.Name}, User: user})
		}
	}
	for _, metric := range p.Manifest.Analysis.Metrics {
		add(flagger.KindMetricTemplate, metric.TemplateRef, "metric "+metric.Name)
	}
	for _, alert := range p.Manifest.Analysis.Alerts {
		add(flagger.KindAlertProvider, alert.ProviderRef, "alert "+alert.Name)
	}
	for _, hook := range p.Manifest.Analysis.Webhooks {
		address, err := url.Parse(hook.URL)
		if err != nil {
			continue
		}
		service := flagger.ServiceAt(address.Hostname(), p.controller)
		if service.Namespace == "" || service == p.Canary.Service(flagger.PrimarySuffix) || service == p.Canary.Service(flagger.CanarySuffix) {
			continue
		}
		needed = append(needed, Dependency{
			Ref: service, User: "webhook " + hook.Name, Port: portOf(address),
			MayBeExternal: service.Namespace != p.Canary.Namespace && address.Hostname() == service.Name+"."+service.Namespace,
		})
	}
	return needed
}

func portOf(address *url.URL) int32 {
	if port, err := strconv.ParseInt(address.Port(), 10, 32); err == nil {
		return int32(port)
	}
	if address.Scheme == "https" {
		return 443
	}
	return 80
}
