package ui

import (
	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

const howToResume = "Press m to resume or undo it."

// resumeHint is empty unless the release is a migration that nobody is running.
func resumeHint(s state, r *model.Release) text.Line {
	return text.Bold.Line(howToResume).If(r.Migration != nil && r.State != model.StateProgressing && s.whyReadOnly() == "")
}

// unfinishedChoices offer to resume or undo each unfinished migration. If somebody is
// still running one, its Lease refuses them.
func unfinishedChoices(s state) []choice {
	var choices []choice
	for _, r := range s.snapshot.Releases {
		m := r.Migration
		if m == nil || !s.inFocus(r) {
			continue
		}
		offer := func(verb string, undo bool) choice {
			if m.Eject {
				return choice{verb + " the eject of " + m.Release.Path(), "half done", askProbe(s, Migration{Eject: m.Release, Undo: undo})}
			}
			return choice{verb + " the migration of " + m.Release.Path(), "half done", migrateAgain(s, m, undo)}
		}
		if m.Undoing {
			choices = append(choices, offer("Finish undoing", true))
		} else {
			choices = append(choices, offer("Resume", false), offer("Undo", true))
		}
	}
	return choices
}

// migrateAgain asks for the manifest's file, unless the journal has enough of it or this console generated it.
func migrateAgain(s state, m *model.Migration, undo bool) message {
	release := m.Release
	again := Migration{Namespace: release.Namespace, Release: release.Name, Undo: undo}
	if !m.UndoNeedsFile && (undo || !m.ResumeNeedsFile) {
		return askProbe(s, again)
	}
	again.Manifest = s.generated[s.generatedKey(again)]
	if again.Manifest == nil {
		return askPath(s, again)
	}
	again.Path = generatedName(release)
	return askProbe(s, again)
}

// migrationReadiness is the readiness on both sides of the migration that a plan is about, if there is one.
func migrationReadiness(s state, plan actions.Plan) text.Line {
	side := func(name string, side model.Side) text.Line {
		if side.Workload.IsZero() {
			return text.Faint.Line("no " + name + " pods")
		}
		return text.Concat(text.Plain.Line(name+" pods "), readiness(side.Readiness), text.Plain.Line(" ready"))
	}
	for _, r := range s.snapshot.Releases {
		if r.Migration != nil && r.Migration.Release == plan.Release && s.in(plan.Context).inFocus(r) {
			return text.Dotted(side("old", r.Stable), side("new", r.Canary))
		}
	}
	return nil
}
