package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// stalePins finds selectors and subsets that still select an old revision.
func stalePins(e *evidence) []finding {
	if e.status.Stable.Hash == "" {
		return nil
	}
	var found []finding
	consider := func(b Backend, routed bool) {
		if hasStalePin(e, b, routed) {
			found = append(found, stalePin(e, b, routed))
		}
	}
	if e.appService != nil {
		consider(*e.appService, true)
	}
	for _, route := range e.release.Routes {
		for _, b := range route.Backends {
			consider(b, b.Share.IsPositive() && !b.Mirror)
		}
	}
	for _, ref := range append([]Ref{e.status.Stable.Service, e.status.Canary.Service}, e.status.Previews...) {
		if service, _ := Get[*Service](e.read.Optional(), ref); service != nil {
			consider(Backend{Name: ref.Name, Object: ref, service: service, selector: service.Selector}, false)
		}
	}
	return found
}

func hasStalePin(e *evidence, b Backend, routed bool) bool {
	status := &e.status
	pin := b.selector[status.PinLabel]
	// The controller repoints what has no traffic only once the new pods are ready.
	if pin == "" || pin == status.Stable.Hash || pin == status.Canary.Hash || !isPinnedByRelease(e, b) || (!routed && status.Lifecycle.InFlight()) {
		return false
	}
	if !e.release.Stable.Desired.known {
		return false
	}
	at := slices.IndexFunc(e.release.ReplicaSets, func(set *Workload) bool { return set.Labels[status.PinLabel] == pin })
	if at < 0 {
		return true
	}
	set := e.release.ReplicaSets[at]
	// The controller moves its Services a moment after it has declared a revision stable.
	if set.Ready.IsPositive() && e.isBefore(status.Since.Add(2*status.Interval)) {
		return false
	}
	// The newest ReplicaSet exists before the status names it.
	return at > 0 && (!set.Ready.IsPositive() || (!set.AwaitsScaleDown && !status.Lifecycle.InFlight()))
}

// isPinnedByRelease reports whether the backend's hash is this release's to set, and not an
// experiment's or another release's.
func isPinnedByRelease(e *evidence, b Backend) bool {
	return b.Object == e.status.AppService && b.subset == nil || slices.Contains(e.status.Previews, b.Object) ||
		e.namedRole(Target{Service: b.Object, Subset: b.subset}) != ""
}

func stalePin(e *evidence, b Backend, routed bool) finding {
	pin := b.selector[e.status.PinLabel]
	object, writers, what := &b.service.Meta, b.service.SelectorBy, b.Object.String()
	if subset := b.subset; subset != nil && subset.Object != nil && subset.Labels[e.status.PinLabel] == pin {
		object, writers, what = subset.Object, subset.Writers, fmt.Sprintf("subset %s of %s", subset.Name, subset.Object.Ref)
	}
	f := finding{Hazard: Hazard{
		Code: StalePin, Severity: Critical, Object: object.Ref,
		Message: fmt.Sprintf("%s selects revision %s, which is neither stable nor current", what, pin),
		Brief:   "pinned to an old revision",
		Cause:   fmt.Sprintf("Its %s was set%s, and the stable revision is %s", e.status.PinLabel, by(" by ", writers), e.status.Stable.Hash),
		Remedy:  fmt.Sprintf("Remove %s from %s and from its manifest, and let the controller set it", e.status.PinLabel, what),
		Repair:  repairPin(e, b, object != &b.service.Meta),
	}}
	if !routed {
		f.Severity, f.after = Warning, 2*e.status.Interval
	}
	f.explains = []hazardID{{EmptyBackend, b.Object}, {ThinBackend, b.Object}, {EmptySibling, b.Object}, {SecondWriter, object.Ref}}
	return f
}

// orphanedPin finds whether a Service still selects the hash of a Rollout that is gone.
func orphanedPin(e *evidence, ref Ref) []finding {
	service, _ := Get[*Service](e.read, ref)
	// An experiment's Service has an owner, and goes with it.
	if service == nil || service.PinLabel == "" || !service.Owner.IsZero() || service.Deleting {
		return nil
	}
	owner, query := "a Rollout", service.QueryInNamespace(KindRollout, Tag{})
	if !service.PinnedFor.IsZero() {
		owner, query = service.PinnedFor.String(), service.PinnedFor.Query()
	}
	if rollouts, known := List[Object](e.read, query); len(rollouts) > 0 || !known {
		return nil
	}
	f := finding{Hazard: Hazard{
		Code: StalePin, Severity: Warning, Object: service.Ref,
		Message: fmt.Sprintf("%s selects revision %s of %s that no longer exists", service.Ref, service.Selector[service.PinLabel], owner),
		Brief:   "pinned to a deleted Rollout",
		Cause:   "Only a running controller takes its hash out of a selector, and none did",
		Remedy:  fmt.Sprintf("Remove %s from the selector of %s", service.PinLabel, service.Ref),
	}}
	missed := missedDeployment(e, service)
	f.Repair = repairOrphanedPin(e, service, missed)
	if missed != nil {
		f.Severity = Critical
		f.Message += fmt.Sprintf(", and so misses the ready pods of %s", missed.Ref)
	}
	return []finding{f}
}

// missedDeployment finds the Deployment that an empty Service would reach but for its hash.
// With the Rollout gone its router is unknown, so this is the only sign that the Service has traffic.
func missedDeployment(e *evidence, service *Service) *Workload {
	parts, known := endpointSlices(e.read, service.Ref)
	if !known || len(service.ReadyEndpoints(parts, nil)) > 0 || isPreview(service) {
		return nil
	}
	selector := maps.Clone(service.Selector)
	delete(selector, service.PinLabel)
	deployments, _ := List[*Workload](e.read, service.QueryInNamespace(KindDeployment, Tag{}))
	missed, _ := find(deployments, func(d *Workload) bool { return d.Ready.IsPositive() && selector.Selects(d.Template.Labels) })
	return missed
}

func isPreview(service *Service) bool {
	return strings.HasSuffix(service.Name, "-preview") || strings.HasSuffix(service.Name, "-canary")
}

// migrationPins finds the selectors that a migration pinned, and stopped before it could unpin.
func migrationPins(e *evidence) []finding {
	var found []finding
	for _, risk := range e.status.Risks {
		found = append(found, finding{Hazard: Hazard{
			Code: StalePin, Severity: Warning, Object: risk.Object, Brief: "pinned by a stopped migration",
			Message: risk.Message, Cause: "signalbox pinned it for a migration, which stopped before it could take the pin away", Remedy: risk.Fix,
		}})
	}
	return found
}
