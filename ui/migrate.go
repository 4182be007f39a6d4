package ui

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// Migration asks to move an app under a rollout controller, or back.
type Migration struct {
	// Eject is the release to leave. If it is zero, the app moves in.
	Eject model.Ref
	// Path names the manifest, which is read from there unless Manifest holds it.
	Path     string
	Manifest []byte
	// Namespace and Release are the ones that the manifest must name, or "".
	Namespace, Release string
	Probe              string
	Undo               bool
	Override           actions.Override
}

// migrateMsg asks for a migration to be planned.
type migrateMsg struct{ Migration }

func migrateKey() binding {
	return binding{
		Binding: keys("m"), hint: "migrate", writes: true,
		doc: "Migrate a Deployment to a Canary or a Rollout; resume or undo a migration that is half done",
		run: func(s state) tea.Msg { return modalMsg{deploymentPicker(s)} },
	}
}

func ejectKey(target func(state) *model.Release) binding {
	return binding{
		Binding: keys("e"), doc: "Eject: move the release back to a plain Deployment", writes: true,
		blocked: func(s state) string {
			if r := target(s); r != nil && r.Kind == model.KindMigration {
				return r.Path() + " is not finished. " + howToResume
			}
			return whyNoRelease(target(s))
		},
		run: func(s state) tea.Msg { return askProbe(s, Migration{Eject: target(s).Ref}) },
	}
}

func deploymentPicker(s state) *picker {
	return &picker{
		heading: "Migrate", question: "Which Deployment? The plan is shown before anything is written.",
		choices: append(unfinishedChoices(s), fileChoice(s, s.options.Namespace)), trailing: 1,
		ifNone: "No Deployment in " + s.scope() + " is unmanaged and has pods.",
		fetch: func(ctx context.Context) ([]choice, error) {
			deployments, err := s.options.Operator.Candidates(ctx, s.options.Namespace)
			keepers := gateKeepers(s.snapshot)
			slices.SortStableFunc(deployments, func(a, b *model.Workload) int { return trueFirst(!keepers[a.Path()], !keepers[b.Path()]) })
			choices := make([]choice, len(deployments))
			for i, d := range deployments {
				detail := fmt.Sprintf("%s/%s ready  %s", d.Ready, d.Desired, strings.Join(d.Template.Images, ", "))
				choices[i] = choice{d.Path(), detail, modalMsg{manifestPicker(s, d.Ref)}}
			}
			return choices, err
		},
	}
}

// gateKeepers are the paths of the Services that answer for gates. Their Deployments
// are seldom the ones meant.
func gateKeepers(snapshot *model.Snapshot) map[string]bool {
	keepers := map[string]bool{}
	for _, r := range snapshot.Releases {
		for _, gate := range r.Gates {
			keepers[gate.Service.Path()] = true
		}
	}
	return keepers
}

func manifestPicker(s state, deployment model.Ref) *picker {
	generated := func(kind model.Kind, controller string) choice {
		return choice{
			"A " + kind.Short() + ", for " + controller, "generated from its live Service and routes",
			generateMsg{deployment, kind},
		}
	}
	return &picker{
		heading: "Migrate " + deployment.Path(), question: "To which manifest?",
		choices: []choice{
			generated(model.KindCanary, "Flagger"), generated(model.KindRollout, "Argo Rollouts"), fileChoice(s, deployment.Namespace),
		},
	}
}

func fileChoice(s state, namespace string) choice {
	return choice{label: "A manifest in a file…", then: askPath(s, Migration{Namespace: namespace})}
}

func askPath(s state, m Migration) tea.Msg {
	return modalMsg{&prompt{
		heading: "Migrate", question: "Path of the manifest to migrate to.",
		wanted: "path", field: text.NewField(s.options.Manifest),
		submit: func(path string) tea.Msg {
			m.Path = path
			return askProbe(s, m)
		},
	}}
}

func askProbe(s state, m Migration) tea.Msg {
	return modalMsg{&prompt{
		heading:  m.title(),
		question: "A URL to probe all the while, or nothing for no probe. If its requests start to fail, the run stops. The plan comes next.",
		field:    text.NewField(s.lastMigration.probeFor(m)),
		submit: func(url string) tea.Msg {
			m.Probe = url
			return migrateMsg{m}
		},
	}}
}

// probeFor offers a probe again only for the app that it was typed for.
func (m Migration) probeFor(next Migration) string {
	return when(m.Eject == next.Eject && m.Path == next.Path && m.Namespace == next.Namespace, m.Probe)
}

func (m Migration) title() string {
	title := "Migrate to " + m.Path
	if !m.Eject.IsZero() {
		title = "Eject " + m.Eject.Path()
	}
	if m.Undo {
		return "Undo: " + title
	}
	return title
}

// planMigration keeps the request, so that a typo in it need not be typed again.
func (a *app) planMigration(m Migration) tea.Cmd {
	if a.state.lastMigration = m; m.Manifest == nil && m.Path != "" {
		a.state.options.Manifest = m.Path
	} else if m.Manifest != nil {
		a.state.generated[generatedIn{a.state.options.Context, m.Path}] = m.Manifest
	}
	operator := a.state.options.Operator
	msg := planMsg{
		title: m.title(),
		plan: func(ctx context.Context) (actions.Action, error) {
			request := m
			request.Path = expandHome(m.Path)
			return operator.PlanMigration(ctx, request)
		},
	}
	if !m.Override.Force {
		msg.force = func(reason string) tea.Msg {
			forced := m
			forced.Override = actions.Override{Force: true, Reason: reason}
			return migrateMsg{forced}
		}
	}
	return a.plan(msg)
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
