// Package projection works out what Flagger would write when it takes an app over, and how
// that differs from the live objects. The conformance suite checks it against the real controller.
package projection

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// Projection compares a live app with what Flagger will write for a manifest.
type Projection struct {
	*Adoption
	Manifest Manifest
	// Entry is the app's Service.
	Entry *corev1.Service
}

// New projects a manifest that is not a Canary in the cluster yet. It fails as [Adopt] does.
func New(canary model.Ref, manifest Manifest, target *appsv1.Deployment, entry *corev1.Service, controller *model.Controller) (*Projection, error) {
	spec := flagger.Spec{Provider: manifest.Provider, TargetRef: manifest.TargetRef, Service: manifest.Service.ServiceSpec}
	adoption, err := Adopt(&flagger.Canary{Meta: model.Meta{Ref: canary}, Spec: spec}, target, controller)
	if err != nil {
		return nil, err
	}
	return &Projection{Adoption: adoption, Manifest: manifest, Entry: entry}, nil
}

// Impact says what a [Difference] means for a migration.
type Impact int

// The impacts.
const (
	// Notice is a change that costs no request.
	Notice Impact = iota
	// Loss is a change that a person may accept.
	Loss
	// Outage is a change that breaks the app, or that Flagger cannot make.
	Outage
)

// Difference is one way in which Flagger would change a live app.
type Difference struct {
	model.Risk
	Impact Impact
	// Diff has a line for each removed or added value.
	Diff []string
}

func difference(impact Impact, name, fix string, diff []string, format string, args ...any) []Difference {
	return []Difference{{Impact: impact, Diff: diff, Risk: model.Risk{Name: name, Fix: fix, Message: fmt.Sprintf(format, args...)}}}
}

// routeChange is how Flagger would change the spec of a router object.
type routeChange struct {
	// others are the backends that are not the app's Service.
	others []string
	// ports are those that routes lead to now, and would not.
	ports []int32
	diff  []string
}

// notePortChange records a route that would lead to another port. It returns the port to diff by,
// so that the change is reported once. A port of 0 is whichever the client addressed.
func (c *routeChange) notePortChange(live, next int32) int32 {
	if live == 0 || next == 0 || live == next {
		return live
	}
	c.ports = append(c.ports, live)
	return next
}

func (p *Projection) compareRoutes(object *unstructured.Unstructured) (routeChange, error) {
	switch model.Kind(object.GetKind()) {
	case router.KindVirtualService:
		return p.compareVirtualService(object)
	case router.KindHTTPRoute:
		return p.compareHTTPRoute(object)
	default:
		return p.compareTraefikService(object)
	}
}

// CompareRouter compares the VirtualService, HTTPRoute or TraefikService that Flagger overwrites.
func (p *Projection) CompareRouter(object *unstructured.Unstructured) ([]Difference, error) {
	ref := p.Canary.Sibling(model.Kind(object.GetKind()), object.GetName())
	if found := p.checkTraefikService(ref, object); len(found) > 0 {
		return found, nil
	}
	change, err := p.compareRoutes(object)
	if err != nil {
		return nil, err
	}
	if len(change.others) > 0 {
		return difference(Outage, "lost-backends", "Move those routes to an object of another name", nil,
			"%s also leads to %s, and Flagger would send all its traffic to %s", ref, strings.Join(change.others, ", "), p.Entry.Name), nil
	}
	var found []Difference
	if len(change.ports) > 0 {
		found = difference(Outage, "port-mismatch",
			fmt.Sprintf("Set spec.service.port: %d, with that port's name and targetPort. Move routes to other ports to an object of another name", change.ports[0]), nil,
			"%s leads to port %d, and Flagger would send that traffic to port %d", ref, change.ports[0], p.Manifest.Service.Port)
	}
	if len(change.diff) > 0 {
		found = append(found, difference(Loss, "lost-routes", p.routesFix(ref, object), change.diff, "Flagger would overwrite %s with other routes", ref)...)
	}
	return slices.Concat(found, p.routerMetadata(ref, object), p.serviceOptions(ref)), nil
}

// routesFix suggests the generated spec only if that would keep the routes.
func (p *Projection) routesFix(ref model.Ref, object *unstructured.Unstructured) string {
	imported := *p
	if err := imported.ImportRouter(object); err == nil {
		if change, err := imported.compareRoutes(object); err == nil && len(change.diff) == 0 {
			return p.generateFix(changedFields(p.Manifest.Service.routeSpec, imported.Manifest.Service.routeSpec)...)
		}
	}
	return fmt.Sprintf("This Canary cannot keep them all. Change %s first, or move those routes to an object of another name", ref)
}

func (p *Projection) generateFix(fields ...string) string {
	return fmt.Sprintf("Set spec.service.%s as `signalbox generate %s -n %s --kind canary --force` prints it",
		strings.Join(fields, ", spec.service."), p.Target.Name, p.Canary.Namespace)
}

// ImportRouter sets the manifest's routes and apex metadata to those of a live router object, as
// far as a Canary can express them.
func (p *Projection) ImportRouter(object *unstructured.Unstructured) (err error) {
	service := &p.Manifest.Service
	service.Apex = nil
	apex := flagger.Metadata{Labels: withoutToolKeys(object.GetLabels()), Annotations: withoutToolKeys(object.GetAnnotations())}
	if len(apex.Labels)+len(apex.Annotations) > 0 {
		service.Apex = &apex
	}
	switch model.Kind(object.GetKind()) {
	case router.KindVirtualService:
		service.routeSpec, err = p.importVirtualService(object)
	case router.KindHTTPRoute:
		service.routeSpec, err = p.importHTTPRoute(object)
	default:
	}
	return err
}

// routerMetadata finds the labels and annotations that Flagger replaces by spec.service.apex.
func (p *Projection) routerMetadata(ref model.Ref, object *unstructured.Unstructured) []Difference {
	var next flagger.Metadata
	if apex := p.Manifest.Service.Apex; apex != nil {
		// Flagger has added its own label to these by the time it gets to the router.
		next = p.serviceMetadata(apex, p.Entry.Name)
	}
	return slices.Concat(p.routerLabels(ref, object.GetLabels(), next.Labels), p.routerAnnotations(ref, object.GetAnnotations(), next.Annotations))
}

func (p *Projection) routerLabels(ref model.Ref, live, next map[string]string) []Difference {
	const fix = "List them in spec.service.apex.labels"
	lost := lostKeys(live, next)
	// A router serves many apps, so it does not select by a label that names one.
	namesApp := func(key string) bool {
		return slices.Contains([]string{p.Label, "app.kubernetes.io/name", "app.kubernetes.io/instance", "app.kubernetes.io/version"}, key)
	}
	switch {
	case len(lost) == 0:
		return nil
	case slices.ContainsFunc(lost, func(key string) bool { return !namesApp(key) }):
		return difference(Loss, "lost-labels", fix, removedLines(lost), "Flagger would drop or change labels of %s, by which a router may select it", ref)
	default:
		return difference(Notice, "lost-labels", "", removedLines(lost), "Flagger will drop or change labels of %s that name the app", ref)
	}
}

func (p *Projection) routerAnnotations(ref model.Ref, live, next map[string]string) []Difference {
	const fix = "List them in spec.service.apex.annotations"
	lost := lostKeys(live, next)
	var merged []string
	if ref.Kind == router.KindHTTPRoute && !p.olderThan(mergedAnnotationsSince) {
		isListed := func(key string) bool { _, listed := next[key]; return listed }
		merged = slices.DeleteFunc(slices.Clone(lost), isListed)
		lost = slices.DeleteFunc(lost, func(key string) bool { return !isListed(key) })
	}
	switch {
	case len(lost) > 0:
		return difference(Loss, "lost-annotations", fix, removedLines(lost), "Flagger would drop or change annotations of %s", ref)
	case len(merged) > 0 && p.version() == nil:
		return difference(Notice, "lost-annotations", fix, removedLines(merged), "Flagger before 1.40 would drop annotations of %s", ref)
	default:
		return nil
	}
}

// lostKeys names each entry that would go or change.
func lostKeys(live, next map[string]string) []string {
	var lost []string
	for _, key := range slices.Sorted(maps.Keys(withoutToolKeys(live))) {
		if value, kept := next[key]; !kept || value != live[key] {
			lost = append(lost, key)
		}
	}
	return lost
}

// withoutToolKeys drops the labels or annotations that deployment tools set for their own use.
func withoutToolKeys(entries map[string]string) map[string]string {
	toolKeys := []string{
		"kubectl.kubernetes.io/", "helm.sh/", "toolkit.fluxcd.io/", "argocd.argoproj.io/", "app.kubernetes.io/managed-by", "flagger.kubernetes.io/",
	}
	kept := maps.Clone(entries)
	maps.DeleteFunc(kept, func(key, _ string) bool {
		return slices.ContainsFunc(toolKeys, func(toolKey string) bool { return strings.Contains(key, toolKey) })
	})
	return kept
}

// serviceOptions finds what a router reads from the app's Service, and would not find on
// the primary's, to which it then leads.
func (p *Projection) serviceOptions(routes model.Ref) []Difference {
	live, next := p.Entry.Spec, p.PrimaryService().Spec
	var lost, fixes []string
	if live.ClusterIP == corev1.ClusterIPNone && next.ClusterIP != corev1.ClusterIPNone {
		lost, fixes = append(lost, "- clusterIP: None"), append(fixes, "spec.service.headless: true")
	}
	if wanted := live.TrafficDistribution; wanted != nil && (next.TrafficDistribution == nil || *next.TrafficDistribution != *wanted) {
		lost, fixes = append(lost, "- trafficDistribution: "+*wanted), append(fixes, "spec.service.trafficDistribution: "+*wanted)
	}
	if len(lost) == 0 {
		return nil
	}
	fix := "Set " + strings.Join(fixes, " and ")
	if p.olderThan(trafficDistributionSince) {
		fix += ", on Flagger 1.42 or later"
	}
	return difference(Loss, "lost-routes", fix, lost, "%s would lead to Service %s, which lacks options of Service %s",
		routes, p.Canary.Service(flagger.PrimarySuffix).Name, p.Entry.Name)
}
