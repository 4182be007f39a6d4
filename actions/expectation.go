package actions

import (
	"fmt"

	"github.com/signalbox-console/signalbox/model"
)

// Expectation is the state of a release that the operator decided on. A write is refused if the
// release no longer matches it. An empty field matches anything.
type Expectation struct {
	UID string
	// Revision is a template's digest, or its short form.
	Revision string
	Step     model.Count
	Gate     model.GateType
	// Run tells one wait from a later one at the same step, after a retry.
	Run string
}

// Expect binds an action to a release as it is now, step and gate included.
func Expect(release *model.Release) Expectation {
	gate, _ := release.WaitingAt()
	return Expectation{UID: release.UID, Revision: release.Template.Digest, Step: model.Known(release.Step), Gate: gate.Type, Run: runOf(release)}
}

// Replaced says how the release is no longer the revision that was seen, or is "".
func (s Expectation) Replaced(release *model.Release) string {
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
func (s Expectation) outdated(release *model.Release) string {
	if change := s.Replaced(release); change != "" {
		return change
	}
	if step, bound := s.Step.Get(); bound && step != release.Step {
		return fmt.Sprintf("it is at step %d, not %d", release.Step, step)
	}
	if gate, _ := release.WaitingAt(); s.Gate != "" && gate.Type != s.Gate {
		return fmt.Sprintf("it no longer waits at %s", s.Gate)
	}
	if s.Run != "" && s.Run != runOf(release) {
		return "it is in another run of the same revision"
	}
	return ""
}

func runOf(release *model.Release) string {
	if gate, _ := release.WaitingAt(); gate.Handler == model.HandlerController {
		return gate.Since.UTC().String()
	}
	return release.Approvals.Draft.Run
}

// ExpectRevision binds an action to a release's revision, wherever its run gets to.
func ExpectRevision(release *model.Release) Expectation {
	return Expectation{UID: release.UID, Revision: release.Template.Digest}
}
