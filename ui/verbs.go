package ui

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
)

// verbKeys puts a screen's own keys between the verbs that a release may be waiting
// for and the rest, since a narrow footer loses its end.
func verbKeys(target func(state) *model.Release, own ...binding) []binding {
	always := func(v verb.Verb, name, doc string) binding {
		return verbKey(name, doc, target, func(*model.Release) verb.Verb { return v })
	}
	return slices.Concat(
		[]binding{
			always(verb.Approve, "a", "Approve the gate at which the release waits"),
			always(verb.Abort, "b", "Abort the run, and see the router return its traffic"),
			always(verb.Retry, "r", "Retry an aborted or failed revision"),
			verbKey("p", "Pause the release where it is, or resume it", target, pauseOrResume),
		},
		own,
		[]binding{
			always(verb.Undo, "u", "Undo: put the stable pod template back, or at rest the one before"),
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
// the key press. Nothing that happens later can redirect it.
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
		hintNow: func(s state) string {
			if blocked(s) != "" {
				return ""
			}
			return string(pick(target(s)))
		},
		run: func(s state) tea.Msg {
			shown := target(s)
			return planVerb(s.options.Operator, requestFor(shown, pick(shown)))
		},
	}
}

// requestFor binds an approval to the very step shown. The other verbs cover the
// revision, so that an abort is not refused because the run has moved on.
func requestFor(shown *model.Release, v verb.Verb) verb.Request {
	seen := actions.ExpectRevision(shown)
	if v == verb.Approve {
		seen = actions.Expect(shown)
	}
	return verb.Request{Verb: v, Request: actions.Request{Release: shown.Ref, Expected: seen}}
}

func planVerb(operator Operator, request verb.Request) planMsg {
	msg := planMsg{
		title: request.Verb.Title() + " " + request.Release.Kind.Short() + " " + request.Release.Path(),
		plan:  func(ctx context.Context) (actions.Action, error) { return operator.PlanVerb(ctx, request) },
	}
	msg.explain = func(reason string) tea.Msg {
		explained := request
		explained.Override.Reason = reason
		return planVerb(operator, explained)
	}
	if !request.Override.Force {
		msg.force = func(reason string) tea.Msg {
			forced := request
			forced.Override = actions.Override{Force: true, Reason: reason}
			return planVerb(operator, forced)
		}
	}
	return msg
}

func whyNoRelease(r *model.Release) string {
	if r == nil {
		return "No release is selected"
	}
	return ""
}
