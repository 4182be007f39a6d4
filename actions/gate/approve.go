// Package gate lets a release through the gate at which it waits.
package gate

import (
	"context"
	"fmt"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// Request asks to approve a release.
type Request struct {
	Release  model.Ref
	Seen     Seen
	Override actions.Override
}

// Seen is what the person who approves had before them. An approval covers that
// and no more. A field that is empty binds nothing.
type Seen struct {
	UID string
	// Revision is a template's digest, or its short form.
	Revision string
	Step     model.Count
	Gate     model.GateType
}

// Seeing binds an approval to a release as it is now.
func Seeing(release *model.Release) Seen {
	gate, _ := release.WaitingAt()
	return Seen{UID: release.UID, Revision: release.Template.Digest, Step: model.Known(release.Step), Gate: gate.Type}
}

// replaced says how the release is no longer the revision that was seen, or is "".
func (s Seen) replaced(release *model.Release) string {
	switch {
	case s.UID != "" && s.UID != release.UID:
		return "the release was deleted and created again"
	case s.Revision == "", s.Revision == release.Template.Digest, s.Revision == release.Revision():
		return ""
	case release.Revision() == "":
		return "the revision can no longer be read"
	default:
		return fmt.Sprintf("the revision is %s, not %s", release.Revision(), model.Template{Digest: s.Revision}.Revision())
	}
}

// outdated says how the release differs at all from what was seen, or is "".
func (s Seen) outdated(release *model.Release) string {
	if change := s.replaced(release); change != "" {
		return change
	}
	if step, bound := s.Step.Get(); bound && step != release.Step {
		return fmt.Sprintf("it is at step %d, not %d", release.Step, step)
	}
	if gate, _ := release.WaitingAt(); s.Gate != "" && gate.Type != s.Gate {
		return fmt.Sprintf("it no longer waits at %s", s.Gate)
	}
	return ""
}

// Plan rereads the release, and plans its approval.
func Plan(ctx context.Context, cluster *kube.Cluster, request Request) (actions.Action, error) {
	release, err := actions.Reread(ctx, cluster, request.Release)
	if err != nil {
		return nil, err
	}
	gate, waiting := release.WaitingAt()
	plan := actions.Plan{
		Verb: "Approve", Subject: release.Kind.Short() + " " + release.Path(), Context: cluster.Context,
		Facts: describe(release, gate),
	}
	if objection := object(release, request.Seen, waiting); objection != nil {
		plan.Findings = []actions.Finding{*objection}
		return actions.Sequence(plan), nil
	}
	plan.Findings = request.Override.Judge("not-ready", model.GuardGate(release, gate.Type),
		"Wait until the pods are ready, or use `signalbox approve --force --reason TEXT`")
	plan.Outcome = fmt.Sprintf("Revision %s passed %s, and the gate is closed again.", release.Revision(), gate.Type)

	opening := &opening{cluster: cluster, release: release, gate: gate, seen: Seeing(release), override: request.Override}
	return opening.plan(ctx, plan)
}

// object finds what rules an approval out, whatever the readiness.
func object(release *model.Release, seen Seen, waiting bool) *actions.Finding {
	finding := &actions.Finding{Gravity: actions.Unsafe}
	switch change := seen.outdated(release); {
	case release.Revision() == "":
		finding.Gravity, finding.Name, finding.Message = actions.Blind, "unknown-revision", release.Summary
		if len(release.Unknown) > 0 {
			finding.Message = release.Unknown[0].String()
		}
	case change != "":
		finding.Name, finding.Message, finding.Fix = "changed", change, "Look at the release again, and approve what it is now"
	case !waiting:
		finding.Name, finding.Message = "not-waiting", fmt.Sprintf("it waits at no gate: %s (%s)", release.Summary, release.Phase)
	case release.Suspended:
		finding.Name, finding.Message, finding.Fix = "suspended", "the controller asks no gate while it is suspended", "Resume it first"
	default:
		return nil
	}
	return finding
}

func describe(release *model.Release, gate model.Gate) []actions.Fact {
	facts := []actions.Fact{{Label: "Image", Value: release.ImageChange()}, {Label: "Revision", Value: release.Revision()}}
	if gate.Waiting {
		facts = append(facts,
			actions.Fact{Label: "Gate", Value: fmt.Sprintf("%s (%s)", gate.Name, gate.Type)},
			actions.Fact{Label: "Effect", Value: effect(release, gate)},
		)
	}
	return append(facts, actions.Fact{
		Label: "Ready", Value: fmt.Sprintf("stable %s, canary %s", release.Stable.Fraction(), release.Canary.Fraction()),
	})
}

func effect(release *model.Release, gate model.Gate) string {
	switch next := release.NextWeight(); {
	case gate.Type == model.GateRollout:
		return fmt.Sprintf("the canary starts, and gets %s%% once it is ready", next)
	case gate.Type == model.GatePromotion:
		return "this revision becomes the stable one"
	case next == release.Share:
		return "the last step ends, and promotion begins"
	default:
		return fmt.Sprintf("canary goes %s%% → %s%%; %s ready, %s needed",
			release.Share, next, release.Canary.Ready, release.CanaryRequired())
	}
}
