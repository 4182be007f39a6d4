package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// Serves is the guard that the app's Service has ready endpoints, and that each of its
// routes leads to a ready pod. An app with no Service needs only a ready pod.
func (a *App) Serves(ctx context.Context) (GuardResult, error) {
	t, err := a.Topology(ctx)
	if err != nil {
		return GuardResult{}, err
	}
	if a.Journal.Service == "" {
		serves := slices.ContainsFunc(t.Pods, func(pods model.PodClass) bool { return pods.Ready > 0 && slices.Contains(a.Workloads(), pods.Workload) })
		if !serves {
			return GuardResult{Reason: "it has no ready pod"}, nil
		}
		return GuardResult{Safe: true, Reason: "its pods are ready"}, nil
	}
	service, parts, err := a.endpoints(ctx, a.Journal.Service)
	if err != nil || service == nil {
		return GuardResult{Reason: "Service " + a.Journal.Service + " does not exist"}, err
	}
	ready := len(service.ReadyEndpoints(parts, nil))
	if own, _ := t.Behind(service.Ref).Of(a.Workloads()); min(ready, own) == 0 {
		return GuardResult{Reason: "Service " + service.Name + " leads to no ready pod of the app"}, nil
	}
	for _, router := range a.Routers {
		if fault := a.routeFault(t, router); fault != "" {
			return GuardResult{Reason: fault}, nil
		}
	}
	return GuardResult{Safe: true, Reason: fmt.Sprintf("Service %s has %d ready pods", service.Name, ready)}, nil
}

// routeFault says how a router object fails the app, or is "". It may have routes of other apps too.
func (a *App) routeFault(t model.Topology, router model.Ref) string {
	// A route that names no port has a path for each, and any will do.
	ready := map[model.Path]int{}
	for path, pods := range t.ReadyByPath() {
		if path.Through == router {
			own, _ := pods.Of(a.Workloads())
			path.Port = 0
			ready[path] += own
		}
	}
	total := 0
	for _, path := range slices.SortedFunc(maps.Keys(ready), model.Path.Compare) {
		_, ours := t.Behind(path.Service).Of(a.Workloads())
		if ready[path] == 0 && (ours || slices.Contains(a.IdleServices, path.Service)) {
			return path.String() + " leads to no ready pod"
		}
		total += ready[path]
	}
	if len(ready) > 0 && total == 0 {
		return router.String() + " leads to no ready pod of the app"
	}
	return ""
}

// Leftovers lists the pins and raised minimums that a stopped run has left, each with the
// command that removes it. One that cannot be read is listed too.
func (a *App) Leftovers(ctx context.Context) error {
	var left []error
	for _, pin := range a.Journal.Pins {
		ref := a.RefTo(model.KindService, pin.Service)
		service, err := kube.Find[*model.Service](ctx, a.Cluster, ref)
		if err != nil || (service != nil && pin.IsOn(service)) {
			left = append(left, fmt.Errorf("LEFT BEHIND: Service %s may still select %s, and would go empty at the next change of template; remove it with `%s`",
				pin.Service, pin.Label, pin.Removal(ref.Namespace)))
		}
	}
	for _, own := range a.Journal.Minimums {
		field, _ := limitFields(own.Kind)
		value := "null"
		if own.Replicas != nil {
			value = fmt.Sprint(*own.Replicas)
		}
		left = append(left, fmt.Errorf("LEFT BEHIND: %s %s may still have a raised %s; put it back with `kubectl -n %s patch %s/%s --type=merge -p '{\"spec\":{%q:%s}}'`",
			own.Kind, own.Name, field, a.Ref.Namespace, own.Kind, own.Name, field, value))
	}
	return errors.Join(left...)
}

// Warn records harm or a leftover that does not stop the run. The result reports it.
func (a *App) Warn(format string, args ...any) {
	warning := actions.Failed(format, args...)
	if !slices.ContainsFunc(a.Warnings, func(earlier error) bool { return earlier.Error() == warning.Error() }) {
		a.Warnings = append(a.Warnings, warning)
	}
}
