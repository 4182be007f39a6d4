package ui

import (
	"context"

	"github.com/signalbox-console/signalbox/model"
)

// Inspector reads what snapshots leave out. It uses the network, so it never runs
// on the goroutine that draws.
type Inspector interface {
	// YAML returns an object, with what may be secret masked unless reveal is set.
	YAML(ctx context.Context, object model.Ref, reveal bool) (string, error)
	// Diff compares two workloads' pod templates and the keys of their ConfigMaps, masked in
	// the same way. Changed lines start with "-" or "+". It is empty if nothing differs.
	Diff(ctx context.Context, stable, canary model.Ref, reveal bool) (string, error)
	// Containers names a pod's containers, the one most likely to explain a failure first.
	Containers(ctx context.Context, pod model.Ref) ([]string, error)
	// Logs passes each line to emit, until the container or ctx ends. Both also take a controller in place
	// of a pod, and emit is then called from a goroutine for each of its pods.
	Logs(ctx context.Context, pod model.Ref, container string, previous bool, emit func(line string)) error
}

// inspectKey opens a screen on a release. open returns it, or says why there is none.
func inspectKey(b binding, target func(state) *model.Release, open func(*model.Release) (screen, string)) binding {
	b.dynamicHint = func(s state) string { return when(s.options.Inspector != nil, b.hint) }
	b.blocked = func(s state) string {
		if s.options.Inspector == nil {
			return "The " + b.hint + " key reads from a cluster, and this is a file"
		}
		if why := whyNoRelease(target(s)); why != "" {
			return why
		}
		_, why := open(target(s))
		return why
	}
	b.run = func(s state) message {
		opened, _ := open(target(s))
		return pushMsg{opened}
	}
	return b
}

// inspectKeys act on the object that pick chooses among a release's.
func inspectKeys(target func(state) *model.Release, pick func(*model.Release) object) []binding {
	return []binding{
		inspectKey(
			binding{Binding: keys("l"), hint: "logs", doc: "Follow the log of the selected pod, or else of the least healthy one"},
			target, func(r *model.Release) (screen, string) {
				chosen := pick(r)
				if len(chosen.pods) == 0 {
					return nil, "No pod of " + chosen.String() + " is known"
				}
				return newLogScreen(r.ID(), worstPod(chosen.pods).Ref), ""
			}),
		controllerLogKey(target),
		inspectKey(
			binding{Binding: keys("d"), hint: "diff", doc: "Compare the stable pod template and ConfigMap keys with the new ones"},
			target, func(r *model.Release) (screen, string) {
				stable, canary := r.Stable.Workload, r.Canary.Workload
				if stable.IsZero() || canary.IsZero() || stable == canary {
					return nil, r.Path() + " has no stable and new workload to compare"
				}
				return newDiffScreen(stable, canary), ""
			}),
		inspectKey(
			binding{Binding: keys("y"), hint: "yaml", doc: "Show the object's YAML"},
			target, func(r *model.Release) (screen, string) { return newYAMLScreen(pick(r).Ref), "" }),
	}
}
