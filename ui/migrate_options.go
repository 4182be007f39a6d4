package ui

import (
	"time"

	"github.com/signalbox-console/signalbox/ui/text"
)

// optionKeys change a migration whose plan is shown.
func (m Migration) optionKeys() []binding {
	return []binding{
		{
			Binding: keys("c"), hint: when(m.GitOps, "no ") + "gitops",
			doc: "For a migration: say what to commit, or edit a checkout, and wait for Git; or do not",
			run: func(s state) message {
				if m.GitOps {
					m.GitOps, m.Repo = false, ""
					return migrateMsg{m}
				}
				return m.askRepo(s)
			},
		},
		{Binding: keys("d"), hint: "drain", doc: "For a migration: set how long the old pods outlive their traffic", run: func(state) message { return m.askDrain("") }},
	}
}

func (m Migration) askRepo(s state) message {
	return modalMsg{&prompt{
		heading:  m.title(),
		question: "A Git checkout in which to make the edits; leave it empty to be shown them. signalbox never commits. You see the plan next.",
		field:    text.NewField(s.lastMigration.Repo),
		submit: func(dir string) message {
			m.GitOps, m.Repo = true, dir
			return migrateMsg{m}
		},
	}}
}

// askDrain asks again after an answer that is no duration.
func (m Migration) askDrain(wrong string) message {
	return modalMsg{&prompt{
		heading:  m.title(),
		question: when(wrong != "", "That is not a duration. ") + "How long should the old pods outlive their traffic, as in 30s? Leave it empty for the default.",
		field:    text.NewField(wrong),
		submit: func(answer string) message {
			drain, err := time.ParseDuration(answer)
			switch {
			case answer == "":
				m.Drain = nil
			case err != nil, drain < 0:
				return m.askDrain(answer)
			default:
				m.Drain = &drain
			}
			return migrateMsg{m}
		},
	}}
}
