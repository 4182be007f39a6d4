package model

import (
	"fmt"
	"slices"
)

// secondWriters finds deployment tools that own a field which the controller drives.
// Only managedFields count: a tracking label says nothing of any one field.
func (j *join) secondWriters() []finding {
	claim := &j.claim
	if claim.Lifecycle == Initializing || claim.Lifecycle == Terminating || claim.Lifecycle == LifecycleUnknown {
		return nil
	}
	var found []finding
	check := func(object *Meta, field string, writers Writers, driven bool) {
		if tool := contender(object, writers, driven); tool != "" {
			found = append(found, secondWriter(object.Ref, field, tool))
		}
	}
	for _, b := range j.resolved {
		switch {
		case b.subset != nil:
			if b.subset.Object != nil && b.Role != RoleOther {
				check(b.subset.Object, "subset labels", b.subset.Writers, true)
			}
		case j.drivesSelector(b.Object):
			check(&b.service.Meta, FieldSelector, b.service.SelectorBy, true)
		}
	}
	for _, route := range j.release.Routes {
		if len(route.source.Targets) > 0 && j.isOurs(route.source) {
			check(route.source.Object, FieldWeights, route.source.Writers, claim.Lifecycle == Succeeded || claim.Weight.IsPositive())
		}
	}
	if canary := j.pool(RoleCanary); canary != nil && canary.Kind == KindDeployment && !claim.ScaledElsewhere {
		check(&canary.Meta, FieldReplicas, canary.ScaledBy, true)
	}
	return found
}

func (j *join) drivesSelector(service Ref) bool {
	claim := &j.claim
	return service == claim.Stable.Service || service == claim.Canary.Service || (service == claim.Entry && claim.SetsEntrySelector)
}

// contender finds the tool that owns a field and has not been told to leave it.
// driven says whether the controller has had cause to write the field.
func contender(object *Meta, writers Writers, driven bool) GitOpsTool {
	for _, writer := range writers {
		tool := GitOpsToolOf(writer)
		// Argo CD's opt-out is in its Application. It shows here as a field that
		// the controller wrote and still owns.
		if tool == ArgoCD && (!driven || len(writers) > 1) {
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
		Message: fmt.Sprintf("%s manages the %s of %s, which the rollout controller drives", tool, field, object),
		Brief:   "two writers of " + field,
		Cause:   "The field is in the manifest that it applies, so its next sync resets it",
		Remedy:  "Take the field out of the manifest, or " + tool.OptOut(),
	}}
}
