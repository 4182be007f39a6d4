package model

import (
	"fmt"
	"slices"
	"strings"
)

// bypassingServices finds Services that the release does not name, and that select its pods.
func bypassingServices(e *evidence) []finding {
	if e.read.view.SkipNamespaceLists || e.status.Lifecycle == Terminating || e.status.ScaledElsewhere || isFirstInstall(e) {
		return nil
	}
	var found []finding
	pods := e.release.Template.Labels
	stable := e.workload(RoleStable)
	for _, service := range otherServices(e, pods) {
		switch {
		case e.status.OwnsReplicaSets:
			if splitsTraffic(e) && !e.status.HasRootService {
				found = append(found, bypassesSplit(e, service))
			}
		case stable == nil:
		case service.Selector.Selects(stable.Template.Labels):
			found = append(found, bypassesSplit(e, service))
		default:
			found = append(found, missesStablePods(e, service, e.status.Canary.Workload))
		}
	}
	for _, original := range e.status.ReplacedWorkloads {
		if !original.active() {
			continue
		}
		for _, service := range otherServices(e, original.Template.Labels) {
			if !service.Selector.Selects(pods) {
				found = append(found, missesStablePods(e, service, original.Ref))
			}
		}
	}
	return found
}

// splitsTraffic reports whether something other than pod counts keeps traffic from new pods.
func splitsTraffic(e *evidence) bool {
	return e.status.Strategy == StrategyBlueGreen || (len(e.status.Routers) > 0 && e.release.Share.known)
}

// otherServices lists the Services that send users to pods with these labels, and are not the release's.
func otherServices(e *evidence, pods Labels) []*Service {
	services, _ := ServicesSelecting(e.read.Optional(), e.release.Namespace, pods)
	return slices.DeleteFunc(services, func(s *Service) bool {
		return isReleaseService(e, s.Ref) || s.Headless || s.ExternalName != "" || isPreview(s) || isForMetrics(s)
	})
}

// isReleaseService reports whether the release or its router names a Service.
func isReleaseService(e *evidence, service Ref) bool {
	status := &e.status
	return service == status.AppService || service == status.Stable.Service || service == status.Canary.Service || slices.Contains(status.Previews, service) ||
		slices.ContainsFunc(e.backends, func(b Backend) bool { return b.Object == service }) ||
		slices.ContainsFunc(e.release.Routes, func(r Route) bool { return slices.Contains(r.source.Required, service) })
}

func isForMetrics(service *Service) bool {
	return suggestsMetrics(service.Name) ||
		len(service.Ports) > 0 && !slices.ContainsFunc(service.Ports, func(port ServicePort) bool { return !suggestsMetrics(port.Name) })
}

func suggestsMetrics(name string) bool {
	return slices.ContainsFunc([]string{"metrics", "prometheus", "monitor", "exporter"}, func(word string) bool { return strings.Contains(name, word) })
}

func bypassesSplit(e *evidence, service *Service) finding {
	return finding{Hazard: Hazard{
		Code: Bypass, Severity: Warning, Object: service.Ref,
		Message: service.String() + " reaches new pods around the split, whatever the weight",
		Brief:   service.Name + " bypasses the split",
		Cause:   fmt.Sprintf("Its selector %s matches both stable and new pods", service.Selector),
		Remedy:  redirectRemedy(e, service),
	}}
}

func missesStablePods(e *evidence, service *Service, workload Ref) finding {
	return finding{Hazard: Hazard{
		Code: Bypass, Severity: Warning, Object: service.Ref,
		Message: fmt.Sprintf("%s selects only the pods of %s, which has none while the release is idle", service.Ref, workload),
		Brief:   service.Name + " misses the stable pods",
		Cause:   fmt.Sprintf("Its selector %s does not match the stable pods", service.Selector),
		Remedy:  redirectRemedy(e, service),
	}}
}

func redirectRemedy(e *evidence, service *Service) string {
	if e.status.AppService.IsZero() {
		return "Send the clients of " + service.String() + " through the router"
	}
	return fmt.Sprintf("Send the clients of %s through the router or to %s", service.Ref, e.status.AppService)
}
