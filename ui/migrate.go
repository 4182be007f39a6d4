package ui

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/actions"
)

func migrateKey() binding {
	return binding{
		Binding: keys("m"), hint: "migrate", doc: "Migrate a Deployment to the release in a manifest", writes: true,
		run: func(s state) tea.Msg {
			return modalMsg{&prompt{
				heading:  "Migrate",
				question: "Path of the manifest to migrate to. The plan is shown before anything is written.",
				wanted:   "path",
				field:    newField(s.options.Manifest),
				submit:   func(path string) tea.Msg { return migrateMsg{path} },
			}}
		},
	}
}

// migrateMsg asks for a migration to be planned.
type migrateMsg struct{ path string }

// planMigration keeps the path, so that a typo in it need not be typed again.
func (a *app) planMigration(path string) tea.Cmd {
	a.state.options.Manifest = path
	operator := a.state.options.Operator
	return a.plan(planMsg{
		title: "Migrate to " + path,
		plan: func(ctx context.Context) (actions.Action, error) {
			return operator.PlanMigration(ctx, expandHome(path))
		},
	})
}

// expandHome does what a shell would have done to a path on the command line.
func expandHome(path string) string {
	rest, found := strings.CutPrefix(path, "~/")
	home, err := os.UserHomeDir()
	if !found || err != nil {
		return path
	}
	return filepath.Join(home, rest)
}
