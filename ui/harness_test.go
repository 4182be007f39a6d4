package ui

import (
	"context"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// fakeOperator plans one action, whatever it is asked, and is that action.
type fakeOperator struct {
	plan    actions.Plan
	planErr error
	apply   func(context.Context, actions.Reporter) error

	request   verb.Request
	migration Migration
	// searched is the namespace in which candidates were last looked for.
	searched string
}

func (o *fakeOperator) PlanVerb(_ context.Context, request verb.Request) (actions.Action, error) {
	o.request = request
	return o, o.planErr
}

func (o *fakeOperator) PlanMigration(_ context.Context, migration Migration) (actions.Action, error) {
	o.migration = migration
	return o, o.planErr
}

func (o *fakeOperator) Candidates(_ context.Context, namespace string) ([]*model.Workload, error) {
	o.searched = namespace
	checkout := &model.Workload{Ready: model.Known(3), Desired: model.Known(3), Template: model.Template{Images: []string{"checkout:5.2.0"}}}
	checkout.Ref = model.Ref{Kind: model.KindDeployment, Namespace: "shop", Name: "checkout"}
	return []*model.Workload{checkout}, nil
}

func (o *fakeOperator) Generate(_ context.Context, _ model.Ref, kind model.Kind) ([]byte, error) {
	return []byte("kind: " + kind.Short() + "\n"), nil
}

func (o *fakeOperator) Plan() actions.Plan { return o.plan }

func (o *fakeOperator) Apply(ctx context.Context, report actions.Reporter) error {
	if o.apply == nil {
		return nil
	}
	return o.apply(ctx, report)
}

// harness drives the app with no program around it. A command runs only when a
// test asks, so every interleaving can be tested.
type harness struct {
	*app
	tb        testing.TB
	operator  *fakeOperator
	inspector *fakeInspector
	pending   tea.Cmd
}

func start(tb testing.TB, snapshot *model.Snapshot) *harness {
	tb.Helper()
	operator, inspector := &fakeOperator{plan: approval()}, &fakeInspector{}
	options := Options{Connection: Connection{Context: "prod-eu", Operator: operator, Inspector: inspector}, Manifest: "canary.yaml"}
	h := &harness{app: newApp(tb.Context(), options, text.Theme{}, now), tb: tb, operator: operator, inspector: inspector}
	return h.show(snapshot)
}

func (h *harness) send(msg tea.Msg) *harness {
	if cmd := h.handle(msg); cmd != nil {
		h.pending = cmd
	}
	h.draw()
	return h
}

func (h *harness) show(snapshot *model.Snapshot) *harness {
	h.handle(snapshotMsg{snapshot: snapshot})
	h.draw()
	return h
}

func (h *harness) resize(width, height int) *harness {
	return h.send(tea.WindowSizeMsg{Width: width, Height: height})
}

// keys presses named keys, and types anything else as one burst.
func (h *harness) keys(names ...string) *harness {
	named := map[string]tea.KeyType{
		"enter": tea.KeyEnter, "esc": tea.KeyEsc, "tab": tea.KeyTab, "left": tea.KeyLeft, "right": tea.KeyRight,
		"pgdown": tea.KeyPgDown, "ctrl+c": tea.KeyCtrlC, "ctrl+z": tea.KeyCtrlZ,
	}
	for _, name := range names {
		if kind, is := named[name]; is {
			h.send(tea.KeyMsg{Type: kind})
		} else {
			h.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(name)})
		}
	}
	return h
}

// step runs the pending command, and delivers its message.
func (h *harness) step() *harness {
	cmd := h.pending
	h.pending = nil
	return h.send(cmd())
}

func (h *harness) settle() *harness {
	for h.pending != nil {
		h.step()
	}
	return h
}

func (h *harness) sees(texts ...string) *harness {
	h.tb.Helper()
	for _, want := range texts {
		if !strings.Contains(h.frame, want) {
			h.tb.Fatalf("the frame lacks %q:\n%s", want, h.frame)
		}
	}
	return h
}

func (h *harness) lacks(unwanted string) *harness {
	h.tb.Helper()
	if strings.Contains(h.frame, unwanted) {
		h.tb.Fatalf("the frame has %q:\n%s", unwanted, h.frame)
	}
	return h
}
