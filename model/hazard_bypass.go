package model

import (
	"fmt"
	"slices"
	"strings"
)

// bypasses finds Services that the release knows nothing of, and that select its pods.
func (j *join) bypasses() []finding {
	if j.read.world.frugal || j.claim.Lifecycle == Terminating || j.claim.ScaledElsewhere || j.firstInstall() {
		return nil
	}
	var found []finding
	pods := j.release.Template.Labels
	stable := j.pool(RoleStable)
	for _, service := range j.strangers(pods) {
		switch {
		case j.claim.OwnsReplicaSets:
			if j.divides() && !j.claim.HasRootService {
				found = append(found, j.aroundTheSplit(service))
			}
		case stable == nil:
		case service.Selector.Selects(stable.Template.Labels):
			found = append(found, j.aroundTheSplit(service))
		default:
			found = append(found, j.aboutToEmpty(service, j.claim.Canary.Workload))
		}
	}
	for _, original := range j.claim.ReplacedWorkloads {
		if !original.active() {
			continue
		}
		for _, service := range j.strangers(original.Template.Labels) {
			if !service.Selector.Selects(pods) {
				found = append(found, j.aboutToEmpty(service, original.Ref))
			}
		}
	}
	return found
}

// divides reports whether something other than pod counts keeps traffic from new pods.
func (j *join) divides() bool {
	return j.claim.Strategy == StrategyBlueGreen || (len(j.claim.Routers) > 0 && j.release.Share.known)
}

// strangers lists the Services that carry users to such pods, and are not the release's.
func (j *join) strangers(pods Labels) []*Service {
	services, _ := ServicesSelecting(j.read.Optional(), j.release.Namespace, pods)
	return slices.DeleteFunc(services, func(s *Service) bool {
		return j.isClaimed(s.Ref) || s.Headless || s.ExternalName != "" || isPreview(s) || isForMetrics(s) ||
			slices.ContainsFunc(j.resolved, func(b Backend) bool { return b.Object == s.Ref })
	})
}

func (j *join) isClaimed(service Ref) bool {
	claim := &j.claim
	return service == claim.Entry || service == claim.Stable.Service || service == claim.Canary.Service || slices.Contains(claim.Previews, service)
}

func isForMetrics(service *Service) bool {
	return suggestsMetrics(service.Name) ||
		len(service.Ports) > 0 && !slices.ContainsFunc(service.Ports, func(port ServicePort) bool { return !suggestsMetrics(port.Name) })
}

func suggestsMetrics(name string) bool {
	return slices.ContainsFunc([]string{"metrics", "prometheus", "monitor", "exporter"}, func(word string) bool { return strings.Contains(name, word) })
}

func (j *join) aroundTheSplit(service *Service) finding {
	return finding{Hazard: Hazard{
		Code: Bypass, Severity: Warning, Object: service.Ref,
		Message: service.String() + " reaches new pods around the split, whatever the weight",
		Brief:   service.Name + " bypasses the split",
		Cause:   fmt.Sprintf("Its selector %s matches both stable and new pods", service.Selector),
		Remedy:  j.redirect(service),
	}}
}

func (j *join) aboutToEmpty(service *Service, workload Ref) finding {
	return finding{Hazard: Hazard{
		Code: Bypass, Severity: Warning, Object: service.Ref,
		Message: fmt.Sprintf("%s selects only the pods of %s, which has none while the release is idle", service.Ref, workload),
		Brief:   service.Name + " misses the stable pods",
		Cause:   fmt.Sprintf("Its selector %s does not match the stable pods", service.Selector),
		Remedy:  j.redirect(service),
	}}
}

func (j *join) redirect(service *Service) string {
	if j.claim.Entry.IsZero() {
		return "Send the clients of " + service.String() + " through the router"
	}
	return fmt.Sprintf("Send the clients of %s through the router or to %s", service.Ref, j.claim.Entry)
}
