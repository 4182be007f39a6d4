package ui

import (
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

const howToGoOn = "Press m to resume or undo it."

// migrated names the release that a migration's journal is about. Its kind is left open.
func migrated(journal *model.Release) model.Ref {
	return journal.Sibling("", strings.TrimSuffix(journal.Name, ".migration"))
}

// wayOn is empty unless the release is a migration that nobody is running.
func wayOn(s state, r *model.Release) line {
	if r.Kind != model.KindMigration || r.State == model.StateProgressing || s.whyNoWrites() != "" {
		return nil
	}
	return bold.text(howToGoOn)
}

// unfinishedChoices go on from each migration that has a journal. If somebody is
// still running one, its Lease refuses them.
func unfinishedChoices(s state) []choice {
	var choices []choice
	for _, journal := range s.snapshot.Releases {
		if journal.Kind != model.KindMigration {
			continue
		}
		release := migrated(journal)
		in := func(verb string, undo bool) choice {
			return choice{verb + " the migration of " + release.Path(), "half done", migrateAgain(s, release, undo)}
		}
		out := func(verb string, undo bool) choice {
			return choice{verb + " the eject of " + release.Path(), "half done", askProbe(s, Migration{Eject: release, Undo: undo})}
		}
		switch journal.Phase {
		case "Migrating":
			choices = append(choices, in("Resume", false), in("Undo", true))
		case "Ejecting":
			choices = append(choices, out("Resume", false), out("Undo", true))
		default:
			choices = append(choices, in("Finish undoing", true), out("Finish undoing", true))
		}
	}
	return choices
}

// migrateAgain asks for the manifest's file, unless this console generated it.
func migrateAgain(s state, release model.Ref, undo bool) tea.Msg {
	again := Migration{Namespace: release.Namespace, Release: release.Name, Undo: undo}
	if again.Manifest = s.generated[generatedIn{s.options.Context, generatedName(release)}]; again.Manifest == nil {
		return askPath(s, again)
	}
	again.Path = generatedName(release)
	return askProbe(s, again)
}

// handover is the readiness on both sides of the migration that a plan is about, if there is one.
func handover(s state, plan actions.Plan) line {
	side := func(name string, side model.Side) line {
		if side.Workload.IsZero() {
			return faint.text("no " + name + " pods")
		}
		return concat(plain.text(name+" pods "), readiness(side.Readiness), plain.text(" ready"))
	}
	for _, r := range s.snapshot.Releases {
		if r.Kind == model.KindMigration && strings.HasSuffix(plan.Subject, " "+migrated(r).Path()) {
			return dotted(side("old", r.Stable), side("new", r.Canary))
		}
	}
	return nil
}
