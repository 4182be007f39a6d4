package ui

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

// approveKey approves the release that target picks, as it is on screen at the
// key press. Nothing that happens later can redirect it.
func approveKey(target func(state) *model.Release) binding {
	return binding{
		Binding: keys("a"), hint: "approve", doc: "Approve the gate at which the release waits", writes: true,
		blocked: func(s state) string { return whyNotApprovable(target(s)) },
		run: func(s state) tea.Msg {
			shown := target(s)
			return planMsg{
				title: "Approve " + shown.Kind.Short() + " " + shown.Path(),
				plan: func(ctx context.Context) (actions.Action, error) {
					return s.options.Operator.PlanApproval(ctx, shown)
				},
			}
		},
	}
}

func whyNoRelease(r *model.Release) string {
	if r == nil {
		return "No release is selected"
	}
	return ""
}

func whyNotApprovable(r *model.Release) string {
	if why := whyNoRelease(r); why != "" {
		return why
	}
	switch gate, waiting := r.WaitingAt(); {
	case !waiting:
		return r.Path() + " is not waiting at a gate"
	case !gate.Operable():
		return fmt.Sprintf("signalbox cannot operate gate %s, which is answered by %s", gate.Name, gate.URL)
	default:
		return ""
	}
}

func migrateKey() binding {
	return binding{
		Binding: keys("m"), hint: "migrate", doc: "Migrate a Deployment to the release in a manifest", writes: true,
		run: func(s state) tea.Msg {
			return modalMsg{&prompt{
				heading:  "Migrate",
				question: "Path of the manifest to migrate to. The plan is shown before anything is written.",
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
