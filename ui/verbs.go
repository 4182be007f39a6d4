package ui

import (
	"cmp"
	"context"
	"slices"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
)

// verbKeys returns the urgent verbs, a screen's own keys, then the other verbs. A narrow
// footer drops hints from the end.
func verbKeys(target func(state) *model.Release, own ...binding) []binding {
	always := func(v verb.Verb, name, doc string) binding {
		return verbKey(name, doc, target, func(*model.Release) verb.Verb { return v })
	}
	return slices.Concat(
		[]binding{
			fixKey(target),
			always(verb.Approve, "a", "Approve the gate at which the release waits"),
			always(verb.Abort, "b", "Abort the run, and wait until the router sends all traffic to the stable side"),
			always(verb.Retry, "r", "Retry an aborted or failed revision"),
			verbKey("p", "Pause the release where it is, or resume it", target, pauseOrResume),
		},
		own,
		[]binding{
			always(verb.Undo, "u", "Undo: restore the stable pod template, or the previous one if no run is under way"),
			always(verb.Promote, "P", "Promote in full, skipping every remaining step, check and gate"),
			always(verb.Restart, "R", "Restart a Rollout's pods, without a release"),
			ejectKey(target),
		},
	)
}

func pauseOrResume(r *model.Release) verb.Verb {
	if verb.WhyNot(verb.Resume, r) == "" {
		return verb.Resume
	}
	return verb.Pause
}

// verbKey plans a verb for the release that target picks, as it is on screen at
// the key press. A later snapshot cannot change the target.
func verbKey(name, doc string, target func(state) *model.Release, pick func(*model.Release) verb.Verb) binding {
	blocked := func(s state) string {
		switch r := target(s); {
		case r == nil:
			return whyNoRelease(r)
		case !r.Kind.IsControlled():
			return r.Path() + " is a " + r.Kind.Short() + ", not a Canary or a Rollout. " + howToResume
		default:
			return verb.WhyNot(pick(r), r)
		}
	}
	return binding{
		Binding: keys(name), doc: doc, writes: true, blocked: blocked,
		dynamicHint: func(s state) string {
			if blocked(s) != "" {
				return ""
			}
			return string(pick(target(s)))
		},
		run: func(s state) message {
			shown := target(s)
			return verbDialog(s.options.Operator, requestFor(shown, pick(shown)), shown.Origin.Tool != "" && shown.Origin.Tool != model.Helm)
		},
	}
}

// requestFor binds an approval to the step that is shown. The other verbs cover the
// revision, so that an abort is not refused because the run has moved on.
func requestFor(shown *model.Release, v verb.Verb) verb.Request {
	expected := actions.ExpectRevision(shown)
	if v == verb.Approve {
		expected = actions.Expect(shown)
	}
	request := verb.Request{Verb: v, Request: actions.Request{Release: shown.Ref, Expected: expected}}
	if v == verb.Fix {
		request.Hazard, request.SeenReplicas = shownRepair(shown)
	}
	return request
}

// verbDialog offers to suspend the delivery if there is one.
func verbDialog(operator Operator, request verb.Request, delivered bool) message {
	replan := func(force bool) func(reason string) message {
		return func(reason string) message {
			again := request
			again.Override = actions.Override{Force: force, Reason: reason}
			return verbDialog(operator, again, delivered)
		}
	}
	d := &dialog{
		heading:   request.Verb.Title() + " " + request.Release.Kind.Short() + " " + request.Release.Path(),
		makePlan:  func(ctx context.Context) (actions.Action, error) { return operator.PlanVerb(ctx, request) },
		addReason: replan(request.Override.Force),
	}
	if !request.Override.Force {
		d.force = replan(true)
	}
	if request.Verb.CanSuspendDelivery() && delivered {
		again := request
		again.SuspendDelivery = !request.SuspendDelivery
		d.options = []binding{suspendKey(request.SuspendDelivery, func(state) message { return verbDialog(operator, again, delivered) })}
	}
	return modalMsg{d}
}

func suspendKey(suspends bool, run func(state) message) binding {
	return binding{
		Binding: keys("s"), hint: cmp.Or(when(suspends, "do not suspend"), "suspend delivery"), run: run,
		doc: "For an undo, a pause, an abort or a fix: first suspend the Flux or Argo CD object that would put it back, or do not",
	}
}

func whyNoRelease(r *model.Release) string { return when(r == nil, "No release is selected") }
