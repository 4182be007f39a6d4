package export

import (
	"slices"

	"github.com/signalbox-console/signalbox/model"
)

// raised is what a release's alerts rest on.
type raised struct {
	hazards []model.Hazard
	// gate is zero unless the release waits there for a person.
	gate model.Gate
}

// held has what was raised for each release when its evidence could last be read. A rule goes quiet
// once it cannot see, and an alert must not resolve for that reason. A held map is never edited.
type held map[model.Ref]raised

func raisedBy(r *model.Release) raised {
	now := raised{hazards: r.Hazards}
	if gate, waiting := r.WaitingAt(); waiting && gate.IsManual() && !gate.Since.IsZero() {
		now.gate = gate
	}
	return now
}

func cannotRead(r *model.Release) bool {
	return !r.IsCurrent() || slices.ContainsFunc(r.Unknown, func(gap model.Gap) bool {
		return gap.Cause == model.CauseForbidden || gap.Cause == model.CauseUnreachable
	})
}

func (h held) after(s *model.Snapshot) held {
	next := held{}
	for ref, last := range h {
		if s.Unlisted && !slices.ContainsFunc(s.Releases, func(r *model.Release) bool { return r.Ref == ref }) {
			next[ref] = last
		}
	}
	for _, r := range s.Releases {
		now := raisedBy(r)
		switch {
		case cannotRead(r):
			now = h[r.Ref]
		case r.Polled.Traffic.State == model.Unreachable, r.Polled.Traffic.State == model.Absent:
			now.hazards = slices.Concat(now.hazards, slices.DeleteFunc(slices.Clone(h[r.Ref].hazards), func(h model.Hazard) bool {
				return h.Code != model.FailingBackend && h.Code != model.ShareMismatch
			}))
		}
		if len(now.hazards) > 0 || now.gate.Waiting {
			next[r.Ref] = now
		}
	}
	return next
}
