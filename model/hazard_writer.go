package model

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// contested is a field that the controller sets.
type contested struct {
	object  *Meta
	name    string
	field   Field
	writers Writers
	// written says whether the controller has had to write it yet.
	written bool
	// initial is its JSON for a first install, or "".
	initial string
}

// secondWriters finds deployment tools that own a field which the controller sets.
// Only managedFields count: a tracking label says nothing of any one field.
func secondWriters(e *evidence) (found []finding) {
	status := &e.status
	if status.Lifecycle == Initializing || status.Lifecycle == Terminating || status.Lifecycle == LifecycleUnknown {
		return nil
	}
	for _, c := range contestedFields(e) {
		for _, writer := range c.writers {
			if tool := GitOpsToolOf(writer); tool != "" && !slices.Contains(c.object.IgnoredBy, tool) {
				found = append(found, secondWriter(e, c, tool)...)
			}
		}
	}
	return found
}

func contestedFields(e *evidence) (fields []contested) {
	status := &e.status
	for _, b := range e.backends {
		switch {
		case b.subset != nil:
			if b.subset.Object != nil {
				fields = append(fields, contested{b.subset.Object, "subset labels", b.subset.Field, b.subset.Writers, true, ""})
			}
		case controllerSetsSelector(e, b.Object):
			fields = append(fields, contested{&b.service.Meta, FieldSelector, SelectorField(), b.service.SelectorBy, true, unpinnedJSON(b.service)})
		}
	}
	for _, route := range e.release.Routes {
		if rule := route.source; len(rule.Targets) > 0 && e.leadsToRelease(rule) {
			fields = append(fields, contested{rule.Object, FieldWeights, rule.Field, rule.Writers, status.Lifecycle == Succeeded || status.Weight.IsPositive(), ""})
		}
	}
	if canary := e.workload(RoleCanary); canary != nil && canary.Kind == KindDeployment && !status.ScaledElsewhere {
		fields = append(fields, contested{&canary.Meta, FieldReplicas, ReplicasField(), canary.ScaledBy, true, ""})
	}
	return fields
}

func unpinnedJSON(service *Service) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(service.Selector)) {
		if key != service.PinLabel {
			pairs = append(pairs, fmt.Sprintf("%q:%q", key, service.Selector[key]))
		}
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

func controllerSetsSelector(e *evidence, service Ref) bool {
	status := &e.status
	return service == status.Stable.Service || service == status.Canary.Service || (service == status.AppService && status.SetsAppSelector)
}

// secondWriter is empty if the tool has been told to leave the field.
func secondWriter(e *evidence, c contested, tool GitOpsTool) []finding {
	cause := "The field is in the manifest that it applies, so its next sync resets it"
	tracking, d := DeliveryOf(e.read.BestEffort(), c.object)
	switch {
	case d == nil || d.Tool != tool:
		// Neither a chart nor this Application can be read. Assume an exemption for a field that the controller has not lost.
		if (tool == Helm || tool == ArgoCD) && (!c.written || len(c.writers) > 1) {
			return nil
		}
	case tool == FluxHelm && !d.CorrectsDrift, d.mentions(c.object, c.field) && !d.AppliesIgnored:
		return nil
	case d.mentions(c.object, c.field):
		cause = "ignoreDifferences only hides the difference from " + OriginOf(e.read, tracking, d).Name() + ", and a sync still resets the field"
	}
	return []finding{{explains: []hazardID{{LeftoverWorkload, c.object.Ref}}, Hazard: Hazard{
		Code: SecondWriter, Severity: Warning, Object: c.object.Ref,
		Message: fmt.Sprintf("%s manages the %s of %s, which the rollout controller sets", tool, c.name, c.object.Ref),
		Brief:   "two writers of " + c.name, Cause: cause, Remedy: c.remedy(e, tool),
	}}}
}

// remedy never exempts a workload, which would stop its releases.
func (c contested) remedy(e *evidence, tool GitOpsTool) string {
	switch {
	case c.name == FieldReplicas:
		// The removal leaves one pod, and Flagger would promote that size.
		return fmt.Sprintf("Between releases, remove spec.replicas from its manifest, and once that is delivered run `kubectl -n %s scale deployment/%s --replicas=0`",
			c.object.Namespace, c.object.Name)
	case tool == FluxKustomize:
		return "Annotate it " + FluxApplyPolicy + "=IfNotPresent, in its manifest and then live"
	case tool == FluxHelm:
		return "Annotate it " + FluxDriftDetection + "=disabled, in the chart"
	case c.name == FieldWeights && e.status.RewritesRouter:
		key, value := tool.KeepAnnotation()
		return fmt.Sprintf("Add `%s: %s` to the Canary's spec.service.apex.annotations, and once this object has it, take the object out of the manifests", key, value)
	case len(c.field.Path) == 0:
		return "Take the field out of its manifest"
	case tool == ArgoCD:
		return "Give the Application the sync option RespectIgnoreDifferences=true, and under ignoreDifferences `" + c.field.IgnoreDifference(c.object.Ref) + "`"
	case c.initial == "":
		return "Write it in the chart as `" + c.field.Lookup(c.object.Ref, "[]") + "`, with its present value as JSON in place of []"
	default:
		return "Write it in the chart as `" + c.field.Lookup(c.object.Ref, c.initial) + "`"
	}
}
