package ui

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// Migration asks to move an app under a rollout controller, or back.
type Migration struct {
	// Eject is the release to move back to a plain Deployment. It is zero for a migration to one.
	Eject model.Ref
	// Path is the manifest's file. If Manifest is set, it is only a name for messages.
	// With neither, the journal of Release has the manifest.
	Path     string
	Manifest []byte
	// Namespace and Release are the ones that the manifest must name, or "".
	Namespace, Release string
	Probe              string
	Undo, GitOps       bool
	// Repo is the checkout to edit, or "". Drain is nil for the default.
	Repo     string
	Drain    *time.Duration
	Override actions.Override
}

func migrateKey() binding {
	return binding{
		Binding: keys("m"), hint: "migrate", writes: true, routine: true,
		doc: "Migrate a Deployment to a Canary or a Rollout; resume or undo a migration that is half done",
		run: func(s state) message { return modalMsg{deploymentPicker(s)} },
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
		run: func(s state) message { return askProbe(s, Migration{Eject: target(s).Ref}) },
	}
}

func deploymentPicker(s state) *picker {
	namespace := s.namespaceInFocus()
	return &picker{
		heading: "Migrate" + when(s.several(), " in "+s.options.Context), question: "Which Deployment? The plan is shown before anything is written.",
		choices: unfinishedChoices(s), trailing: []choice{fileChoice(s, namespace)},
		ifNone: "Found no Deployment in " + cmp.Or(namespace, "all namespaces") + " that has pods and no Canary or Rollout.",
		fetch: func(ctx context.Context) ([]choice, error) {
			deployments, err := s.options.Operator.Candidates(ctx, namespace)
			services := gateServices(s.snapshot)
			slices.SortStableFunc(deployments, func(a, b *model.Workload) int { return trueFirst(!services[a.Path()], !services[b.Path()]) })
			choices := make([]choice, len(deployments))
			for i, d := range deployments {
				detail := fmt.Sprintf("%s/%s ready  %s", d.Ready, d.Desired, strings.Join(d.Template.Images, ", "))
				choices[i] = choice{d.Path(), detail, modalMsg{manifestPicker(s, d.Ref)}}
			}
			return choices, err
		},
	}
}

// gateServices are the paths of the Services that answer gate webhooks. The picker lists
// their Deployments last, since they are seldom the ones to migrate.
func gateServices(snapshot *model.Snapshot) map[string]bool {
	services := map[string]bool{}
	for _, r := range snapshot.Releases {
		for _, gate := range r.Gates {
			services[gate.Service.Path()] = true
		}
	}
	return services
}

func manifestPicker(s state, deployment model.Ref) *picker {
	generated := func(kind model.Kind, controller string) choice {
		return choice{
			"A " + kind.Short() + ", for " + controller, "generated from its live Service and routes",
			modalMsg{&manifestPreview{deployment: deployment, kind: kind}},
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

func askPath(s state, m Migration) message {
	return modalMsg{&prompt{
		heading: "Migrate", question: "Path of the manifest to migrate to.",
		required: "path", field: text.NewField(s.options.Manifest),
		submit: func(path string) message {
			m.Path = path
			return askProbe(s, m)
		},
	}}
}

func askProbe(s state, m Migration) message {
	return modalMsg{&prompt{
		heading:  m.title(),
		question: "A URL to probe during the run; leave it empty for none. The run stops if requests to it start to fail. You see the plan next.",
		field:    text.NewField(s.lastMigration.probeFor(m)),
		submit: func(url string) message {
			m.Probe = url
			return migrateMsg{m}
		},
	}}
}

// probeFor is the URL to suggest for the next migration: the same one, if it is the same app.
func (m Migration) probeFor(next Migration) string {
	return when(m.Eject == next.Eject && m.Path == next.Path && m.Namespace == next.Namespace && (m.Path != "" || m.Release == next.Release), m.Probe)
}

func (m Migration) title() string {
	title := "Migrate to " + m.Path
	if !m.Eject.IsZero() {
		title = "Eject " + m.Eject.Path()
	} else if m.Path == "" {
		title = "Migrate " + m.Namespace + "/" + m.Release
	}
	return when(m.Undo, "Undo: ") + title
}

// migrateMsg opens the dialog for a migration.
type migrateMsg struct{ Migration }

func (msg migrateMsg) update(a *app) tea.Cmd {
	m, operator := msg.Migration, a.state.options.Operator
	// Keep the answers, so that they need not be typed again after a failure.
	a.state.lastMigration = m
	if m.Manifest != nil {
		a.state.generated[a.state.generatedKey(m)] = m.Manifest
	} else if m.Path != "" {
		a.state.options.Manifest = m.Path
	}
	d := &dialog{heading: m.title(), options: m.optionKeys(), makePlan: func(ctx context.Context) (actions.Action, error) {
		request := m
		request.Path, request.Repo = expandHome(m.Path), expandHome(m.Repo)
		return operator.PlanMigration(ctx, request)
	}}
	if !m.Override.Force {
		d.force = func(reason string) message {
			forced := m
			forced.Override = actions.Override{Force: true, Reason: reason}
			return migrateMsg{forced}
		}
	}
	return modalMsg{d}.update(a)
}

// generatedKey identifies a migration's manifest in [state.generated].
func (s state) generatedKey(m Migration) model.ID {
	return model.ID{Context: s.options.Context, Ref: model.Ref{Namespace: m.Namespace, Name: m.Release}}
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
