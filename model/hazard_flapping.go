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
	// flapRest is the least time for which a field must hold still to count as settled.
	flapRest = time.Minute
)

// leg is a stretch of a run within which the controller never turns back.
type leg struct {
	revision string
	stage    Lifecycle
	step     int
}

// flapping finds fields that their writers keep changing back.
func (j *join) flapping() []finding {
	j.noteLeg()
	type field struct {
		object     Ref
		name, part string
	}
	var order []field
	var series map[field][]Change
	for _, change := range j.past.changes {
		if !j.mayFlap(change) {
			continue
		}
		if series == nil {
			series = map[field][]Change{}
		}
		f := field{change.Object, change.Field, change.Part}
		if series[f] == nil {
			order = append(order, f)
		}
		series[f] = append(series[f], change)
	}
	var found []finding
	for _, f := range order {
		if swings := lastSwings(series[f]); swings != nil && !j.intended(swings) && j.unsettled(swings) {
			found = append(found, j.flap(swings))
		}
	}
	return found
}

func (j *join) noteLeg() {
	now := leg{revision: j.release.Revision(), stage: j.claim.Lifecycle}
	// A plan may step a weight down and up again. A step that follows from the weight excuses nothing.
	if j.claim.Strategy == StrategyCanary && !j.claim.FollowsRouter {
		now.step = j.claim.Step
	}
	if now != j.past.leg {
		j.past.leg, j.past.legBegan = now, j.now
	}
}

func (j *join) mayFlap(change Change) bool {
	switch change.Field {
	case FieldNodePort:
		return j.now.Sub(change.At) < flapWindow
	case FieldSelector, FieldSubset, FieldWeights, FieldReplicas:
		return j.now.Sub(change.At) < flapWindow && change.At.After(j.past.legBegan)
	default:
		return false
	}
}

// lastSwings returns the latest changes of one field that amount to flapping, or nil.
func lastSwings(changes []Change) []Change {
	if changes[0].Field == FieldNodePort {
		if len(changes) < 2 {
			return nil
		}
		return lastOf(changes, 2)
	}
	for end := len(changes); end >= 3; end-- {
		if s := changes[end-3 : end]; s[0].Old == s[1].New && s[0].New == s[2].New {
			return s
		}
	}
	return nil
}

// intended reports whether the swings are one writer's ordinary work.
func (j *join) intended(swings []Change) bool {
	switch swings[0].Field {
	case FieldReplicas:
		followsSize := swings[0].Object.Kind == KindReplicaSet && slices.ContainsFunc(j.claim.ScaledBy, isAutoscaler)
		return followsSize || !slices.ContainsFunc(swings, func(c Change) bool { return !isAutoscaler(c.Writer) })
	case FieldWeights:
		// Flagger starts over when a tracked ConfigMap changes, which is no new template.
		return j.claim.RestartsOnConfigChange && len(writersOf(swings)) == 1
	default:
		return false
	}
}

// unsettled reports whether, at the pace so far, another swing may still come.
func (j *join) unsettled(swings []Change) bool {
	first, last := swings[0].At, swings[len(swings)-1].At
	settled := earliest(last.Add(max(flapRest, 2*last.Sub(first))), first.Add(flapWindow))
	j.wakeAt(settled)
	return settled.After(j.now)
}

func (j *join) flap(swings []Change) finding {
	first := swings[0]
	field := strings.TrimSpace(first.Part + " " + first.Field)
	f := finding{dated: true, Hazard: Hazard{
		Code: Flapping, Severity: Critical, Object: first.Object, Since: first.At,
		Message: fmt.Sprintf("%s %s keeps changing between %s and %s", first.Object, field, first.Old, first.New),
		Brief:   first.Field + " keeps changing",
		Cause:   "The cluster does not say who writes it",
		Remedy:  "Leave the field to the rollout controller, and take it out of what the other writer applies",
	}}
	if writers := writersOf(swings); len(writers) > 0 {
		f.Cause = "It is written by " + strings.Join(writers, " and ")
	}
	if first.Field == FieldNodePort {
		f.Message = fmt.Sprintf("%s nodePort keeps changing: %s, %s, %s", first.Object, first.Old, first.New, swings[1].New)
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
