package model

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	// flapWindow is long enough for two rounds against a tool that syncs every ten minutes.
	flapWindow = 30 * time.Minute
	// flapSettleTime is the least time for which a field must stay unchanged to count as settled.
	flapSettleTime = time.Minute
)

// flapping finds fields that their writers keep changing back.
func flapping(e *evidence) []finding {
	type field struct {
		object     Ref
		name, part string
	}
	var order []field
	series := map[field][]Change{}
	for _, change := range e.history.changes {
		if !mayFlap(e, change) {
			continue
		}
		f := field{change.Object, change.Field, change.Part}
		if series[f] == nil {
			order = append(order, f)
		}
		series[f] = append(series[f], change)
	}
	var found []finding
	for _, f := range order {
		if flaps := lastFlaps(series[f]); flaps != nil && !isIntended(e, flaps) && mayContinue(e, flaps) {
			flapped := flappingField(flaps)
			if isUnrouted(e, flaps[0]) {
				flapped.Severity = Warning
			}
			found = append(found, flapped)
		}
	}
	return found
}

func mayFlap(e *evidence, change Change) bool {
	switch change.Field {
	case FieldNodePort:
		return e.now.Sub(change.At) < flapWindow
	case FieldSelector, FieldSubset, FieldWeights, FieldReplicas:
		return e.now.Sub(change.At) < flapWindow && change.At.After(e.history.segmentStart)
	default:
		return false
	}
}

// lastFlaps returns the latest changes of one field that amount to flapping, or nil.
func lastFlaps(changes []Change) []Change {
	if changes[0].Field == FieldNodePort {
		if len(changes) < 2 {
			return nil
		}
		return changes[len(changes)-2:]
	}
	for end := len(changes); end >= 3; end-- {
		if s := changes[end-3 : end]; s[0].Old == s[1].New && s[0].New == s[2].New {
			return s
		}
	}
	return nil
}

// isIntended reports whether the flaps are one writer's ordinary work.
func isIntended(e *evidence, flaps []Change) bool {
	switch flaps[0].Field {
	case FieldReplicas:
		followsSize := flaps[0].Object.Kind == KindReplicaSet && slices.ContainsFunc(e.status.ScaledBy, isAutoscaler)
		return followsSize || !slices.ContainsFunc(flaps, func(c Change) bool { return !isAutoscaler(c.Writer) })
	case FieldWeights:
		// A restart for a changed ConfigMap resets the weights with no new revision.
		return e.status.RestartsOnConfigChange && len(writersOf(flaps)) == 1
	default:
		// After an abort, Argo Rollouts moves the canary's selector to and fro.
		return isUnrouted(e, flaps[0]) && e.status.Lifecycle == Failed && len(writersOf(flaps)) <= 1
	}
}

// isUnrouted reports whether a change is to the choice of pods for a canary that no route reaches.
func isUnrouted(e *evidence, change Change) bool {
	canary, r := e.status.Canary, e.release
	ofCanary := change.Field == FieldSelector && change.Object == canary.Service || change.Field == FieldSubset && change.Part == canary.Subset
	return ofCanary && r.Share.IsKnownZero() && !r.CanaryRouted() && !slices.ContainsFunc(r.Bypasses, Route.ReachesCanary)
}

// mayContinue reports whether, at the pace so far, another change may still come.
func mayContinue(e *evidence, flaps []Change) bool {
	first, last := flaps[0].At, flaps[len(flaps)-1].At
	return e.isBefore(earliest(last.Add(max(flapSettleTime, 2*last.Sub(first))), first.Add(flapWindow)))
}

func flappingField(flaps []Change) finding {
	first := flaps[0]
	field := strings.TrimSpace(first.Part + " " + first.Field)
	f := finding{exactSince: true, Hazard: Hazard{
		Code: Flapping, Severity: Critical, Object: first.Object, Since: first.At,
		Message: fmt.Sprintf("%s %s keeps changing between %s and %s", first.Object, field, first.Old, first.New),
		Brief:   first.Field + " keeps changing",
		Cause:   "The cluster does not say who writes it",
		Remedy:  "Leave the field to the rollout controller, and take it out of what the other writer applies",
	}}
	if writers := writersOf(flaps); len(writers) > 0 {
		f.Cause = "It is written by " + strings.Join(writers, " and ")
	}
	if first.Field == FieldNodePort {
		f.Message = fmt.Sprintf("%s nodePort keeps changing: %s, %s, %s", first.Object, first.Old, first.New, flaps[1].New)
		f.Remedy = "Give the port the same name in the Service and in the release, and have each writer keep its nodePort"
	}
	f.explains = []hazardID{{SecondWriter, first.Object}, {WeightDrift, first.Object}, {LeftoverWorkload, first.Object}}
	return f
}

func writersOf(changes []Change) []string {
	var writers []string
	for _, change := range changes {
		if change.Writer != "" && !slices.Contains(writers, change.Writer) {
			writers = append(writers, change.Writer)
		}
	}
	return writers
}
