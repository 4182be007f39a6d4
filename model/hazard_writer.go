package model

import (
	"fmt"
	"slices"
)

// secondWriters finds deployment tools that own a field which the controller sets.
// Only managedFields count: a tracking label says nothing of any one field.
func secondWriters(e *evidence) []finding {
	status := &e.status
	if status.Lifecycle == Initializing || status.Lifecycle == Terminating || status.Lifecycle == LifecycleUnknown {
		return nil
	}
	var found []finding
	check := func(object *Meta, field string, writers Writers, written bool) {
		if tool := competingTool(object, writers, written); tool != "" {
			found = append(found, secondWriter(object.Ref, field, tool))
		}
	}
	for _, b := range e.backends {
		switch {
		case b.subset != nil:
			if b.subset.Object != nil {
				check(b.subset.Object, "subset labels", b.subset.Writers, true)
			}
		case controllerSetsSelector(e, b.Object):
			check(&b.service.Meta, FieldSelector, b.service.SelectorBy, true)
		}
	}
	for _, route := range e.release.Routes {
		if len(route.source.Targets) > 0 && e.leadsToRelease(route.source) {
			check(route.source.Object, FieldWeights, route.source.Writers, status.Lifecycle == Succeeded || status.Weight.IsPositive())
		}
	}
	if canary := e.workload(RoleCanary); canary != nil && canary.Kind == KindDeployment && !status.ScaledElsewhere {
		check(&canary.Meta, FieldReplicas, canary.ScaledBy, true)
	}
	return found
}

func controllerSetsSelector(e *evidence, service Ref) bool {
	status := &e.status
	return service == status.Stable.Service || service == status.Canary.Service || (service == status.AppService && status.SetsAppSelector)
}

// competingTool finds the tool that owns a field and has not been told to leave it.
// written says whether the controller has had to write the field yet.
func competingTool(object *Meta, writers Writers, written bool) GitOpsTool {
	for _, writer := range writers {
		tool := GitOpsToolOf(writer)
		// Argo CD's opt-out is in its Application, which is not read. Assume one for a field that
		// the controller wrote and still owns.
		if tool == ArgoCD && (!written || len(writers) > 1) {
			continue
		}
		if tool != "" && !slices.Contains(object.IgnoredBy, tool) {
			return tool
		}
	}
	return ""
}

func secondWriter(object Ref, field string, tool GitOpsTool) finding {
	return finding{explains: []hazardID{{LeftoverWorkload, object}}, Hazard: Hazard{
		Code: SecondWriter, Severity: Warning, Object: object,
		Message: fmt.Sprintf("%s manages the %s of %s, which the rollout controller sets", tool, field, object),
		Brief:   "two writers of " + field,
		Cause:   "The field is in the manifest that it applies, so its next sync resets it",
		Remedy:  "Take the field out of the manifest, or " + tool.OptOut(),
	}}
}
