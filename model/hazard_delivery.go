package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// deliveryBlocked finds a workload that no commit can reach.
func deliveryBlocked(e *evidence) []finding {
	r, d, workload := e.release, e.delivery, e.templateOwner
	if r.Origin.Tool == "" || r.Deleting || r.Migrating {
		return nil
	}
	name := r.Origin.Name()
	blocked := func(object Ref, brief, cause, remedy string) []finding {
		return []finding{{Hazard: Hazard{
			Code: DeliveryBlocked, Severity: Warning, Object: object, Brief: brief, Cause: cause, Remedy: remedy,
			Message: fmt.Sprintf("%s cannot update %s", name, workload.Ref),
		}}}
	}
	switch {
	case r.Origin.Tool == FluxKustomize && slices.Contains(workload.IgnoredBy, FluxKustomize):
		return blocked(workload.Ref, "exempt from Flux", "An annotation or a label exempts the whole workload, so no new image arrives", fmt.Sprintf(
			"Remove %s and %s from it, in its manifest and live, and remove spec.replicas from a Canary's target instead", FluxApplyPolicy, FluxReconcile))
	case d == nil:
		return nil
	case r.Origin.Tool != FluxHelm && d.Leaves(workload, TemplateField()):
		return blocked(d.Ref, "its template is ignored", "An ignore rule covers the pod template, so no new image arrives", "Narrow that rule to /spec/replicas")
	case d.Suspended && len(d.Suspension.For) > 0:
		first := d.Suspension.For[0]
		if len(r.SuspendedDeliveries) > 0 {
			first = r.Ref
		}
		found := blocked(d.Ref, "delivery suspended", fmt.Sprintf("%s suspended it, for %s", d.Suspension.By, first),
			fmt.Sprintf("Once Git has what should run, run `signalbox resume %s -n %s`", first.Name, first.Namespace))
		found[0].Since, found[0].exactSince = d.Suspension.At, true
		return found
	case d.Suspended:
		patch := `{"spec":{"suspend":false}}`
		if d.Tool == ArgoCD {
			patch = `{"spec":{"syncPolicy":{"automated":{"enabled":true}}}}`
		}
		return blocked(d.Ref, "delivery suspended", "It is suspended", fmt.Sprintf(
			"When it should go on, run `kubectl -n %s patch %s %s --type=merge -p '%s'`", d.Namespace, strings.ToLower(d.Kind.Short()), d.Name, patch))
	case d.Failure != "" || e.history.deliveryFailure != "":
		return blocked(d.Ref, "delivery failing", "It reports "+cmp.Or(d.Failure, e.history.deliveryFailure), fmt.Sprintf(
			"Read why with `kubectl -n %s describe %s %s`, and commit a correction", d.Namespace, strings.ToLower(d.Kind.Short()), d.Name))
	default:
		return nil
	}
}
