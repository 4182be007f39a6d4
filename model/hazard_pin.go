package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// stalePins finds selectors and subsets that hold on to a revision of the past.
func (j *join) stalePins() []finding {
	if j.claim.Stable.Pin == "" {
		return nil
	}
	var found []finding
	consider := func(b Backend, routed bool) {
		if j.holdsStalePin(b, routed) {
			found = append(found, j.stalePin(b, routed))
		}
	}
	if j.entry != nil {
		consider(*j.entry, true)
	}
	for _, route := range j.release.Routes {
		for _, b := range route.Backends {
			consider(b, b.Share.IsPositive() && !b.Mirror)
		}
	}
	for _, ref := range append([]Ref{j.claim.Stable.Service, j.claim.Canary.Service}, j.claim.Previews...) {
		if service, _ := Get[*Service](j.read.Optional(), ref); service != nil {
			consider(Backend{Name: ref.Name, Object: ref, service: service, selector: service.Selector}, false)
		}
	}
	return found
}

func (j *join) holdsStalePin(b Backend, routed bool) bool {
	claim := j.claim
	pin := b.selector[claim.PinLabel]
	// The controller repoints what has no traffic only once the new pods are ready.
	if pin == "" || pin == claim.Stable.Pin || pin == claim.Canary.Pin || !j.pins(b) || (!routed && claim.Lifecycle.InFlight()) {
		return false
	}
	if !j.release.Stable.Desired.known {
		return false
	}
	at := slices.IndexFunc(j.release.History, func(set *Workload) bool { return set.Labels[claim.PinLabel] == pin })
	if at < 0 {
		return true
	}
	set := j.release.History[at]
	// The newest ReplicaSet exists before the status names it.
	return at > 0 && (!set.Ready.IsPositive() || (!set.AwaitsScaleDown && !claim.Lifecycle.InFlight()))
}

// pins reports whether the backend's hash is this release's to set, and not an
// experiment's or another release's.
func (j *join) pins(b Backend) bool {
	return b.Object == j.claim.Entry && b.subset == nil || slices.Contains(j.claim.Previews, b.Object) ||
		j.namedRole(Target{Service: b.Object, Subset: b.subset}) != ""
}

func (j *join) stalePin(b Backend, routed bool) finding {
	pin := b.selector[j.claim.PinLabel]
	holder, writers, what := &b.service.Meta, b.service.SelectorBy, b.Object.String()
	if subset := b.subset; subset != nil && subset.Object != nil && subset.Labels[j.claim.PinLabel] == pin {
		holder, writers, what = subset.Object, subset.Writers, fmt.Sprintf("subset %s of %s", subset.Name, subset.Object.Ref)
	}
	f := finding{Hazard: Hazard{
		Code: StalePin, Severity: Critical, Object: holder.Ref,
		Message: fmt.Sprintf("%s selects revision %s, which is neither stable nor current", what, pin),
		Brief:   "pinned to an old revision",
		Cause:   fmt.Sprintf("Its %s was set%s, and the stable revision is %s", j.claim.PinLabel, by(" by ", writers), j.claim.Stable.Pin),
		Remedy:  fmt.Sprintf("Remove %s from %s and from its manifest, and let the controller set it", j.claim.PinLabel, what),
	}}
	if !routed {
		f.Severity, f.after = Warning, 2*j.claim.Interval
	}
	f.explains = []hazardID{{EmptyBackend, b.Object}, {ThinBackend, b.Object}, {EmptySibling, b.Object}, {SecondWriter, holder.Ref}}
	return f
}

// outlivedPins finds whether a Service still holds the hash of a Rollout that is gone.
func (j *join) outlivedPins(service *Service) []finding {
	// An experiment's Service has an owner, and goes with it.
	if service.PinLabel == "" || !service.Owner.IsZero() || service.Deleting {
		return nil
	}
	owner, query := "a Rollout", service.Beside(KindRollout, Tag{})
	if !service.PinnedFor.IsZero() {
		owner, query = service.PinnedFor.String(), service.PinnedFor.Query()
	}
	if rollouts, known := List[Object](j.read, query); len(rollouts) > 0 || !known {
		return nil
	}
	f := finding{Hazard: Hazard{
		Code: StalePin, Severity: Warning, Object: service.Ref,
		Message: fmt.Sprintf("%s selects revision %s of %s that no longer exists", service.Ref, service.Selector[service.PinLabel], owner),
		Brief:   "pinned to a deleted Rollout",
		Cause:   "Only a running controller takes its hash out of a selector, and none did",
		Remedy:  fmt.Sprintf("Remove %s from the selector of %s", service.PinLabel, service.Ref),
	}}
	if cutOff := j.cutOff(service); cutOff != nil {
		f.Severity = Critical
		f.Message += fmt.Sprintf(", and so misses the ready pods of %s", cutOff.Ref)
	}
	return []finding{f}
}

// cutOff finds the Deployment that an empty Service would reach but for its hash.
// With no release to name a router, that stands in for the Service being routed.
func (j *join) cutOff(service *Service) *Workload {
	parts, known := List[*EndpointSlice](j.read, service.Beside(KindEndpointSlice, EndpointsOf(service.Name)))
	if !known || len(service.ReadyEndpoints(parts, nil)) > 0 || isPreview(service) {
		return nil
	}
	selector := maps.Clone(service.Selector)
	delete(selector, service.PinLabel)
	deployments, _ := List[*Workload](j.read, service.Beside(KindDeployment, Tag{}))
	for _, deployment := range deployments {
		if deployment.Ready.IsPositive() && selector.Selects(deployment.Template.Labels) {
			return deployment
		}
	}
	return nil
}

func isPreview(service *Service) bool {
	return strings.HasSuffix(service.Name, "-preview") || strings.HasSuffix(service.Name, "-canary")
}

// leftPins finds the selectors that a migration narrowed, and stopped before it could widen again.
func (j *join) leftPins() []finding {
	var found []finding
	for _, risk := range j.claim.Risks {
		found = append(found, finding{Hazard: Hazard{
			Code: StalePin, Severity: Warning, Object: risk.Object, Brief: "pinned by a stopped migration",
			Message: risk.Message, Cause: "signalbox pinned it for a migration, which stopped before it could take the pin away", Remedy: risk.Fix,
		}})
	}
	return found
}
