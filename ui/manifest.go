package ui

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// manifestPreview is a modal that shows a generated manifest before it is planned.
type manifestPreview struct {
	generateMsg
	manifest []byte
	err      error
	window   text.Viewport
}

type (
	generateMsg struct {
		deployment model.Ref
		kind       model.Kind
	}
	generatedMsg struct {
		preview  *manifestPreview
		manifest []byte
		err      error
	}
)

// generatedName stands in for a file's name.
func generatedName(deployment model.Ref) string {
	return deployment.Path() + " (generated)"
}

func (a *app) generate(msg generateMsg) tea.Cmd {
	preview := &manifestPreview{generateMsg: msg}
	a.openModal(preview)
	ctx, operator := a.ctx, a.state.options.Operator
	return func() tea.Msg {
		manifest, err := operator.Generate(ctx, msg.deployment, msg.kind)
		return generatedMsg{preview, manifest, err}
	}
}

func (p *manifestPreview) title() string {
	return "A " + p.kind.Short() + " for " + p.deployment.Path()
}

func (p *manifestPreview) bindings() []binding {
	return append(p.commands(), moveKeys(&p.window, p.window.Scroll)...)
}

func (p *manifestPreview) commands() []binding {
	missing := func(state) string { return when(p.manifest == nil, "There is no manifest") }
	return []binding{
		{
			Binding: keys("enter"), hint: "go on", doc: "Go on to the probe and the plan", blocked: missing,
			run: func(s state) tea.Msg {
				return askProbe(s, Migration{Path: generatedName(p.deployment), Manifest: p.manifest, Namespace: p.deployment.Namespace})
			},
		},
		{
			Binding: keys("w"), hint: "write to a file", doc: "Write it to a new file in the current directory", blocked: missing,
			run: func(s state) tea.Msg {
				return saveMsg{"the manifest", func() (string, error) { return s.options.Archive.SaveManifest(p.deployment, p.manifest) }}
			},
		},
		{Binding: keys("esc", "q"), hint: "cancel", doc: "Cancel", run: send(modalMsg{})},
	}
}

func (p *manifestPreview) view(_ state, width, height int) []text.Line {
	switch {
	case p.err != nil:
		return text.Clip(failure(p.err, width), height)
	case p.manifest == nil:
		return []text.Line{text.Plain.Line("Reading its Service and routes…")}
	}
	var lines []text.Line
	for line := range strings.Lines(string(p.manifest)) {
		lines = append(lines, styleYAML(strings.TrimSuffix(line, "\n")).Wrap(width)...)
	}
	advice := text.Faint.Line("Keep a copy (w): Git needs it, and so does resuming from elsewhere.").Fit(width)
	return slices.Concat(p.window.Show(lines, width, min(len(lines), height-2)), []text.Line{nil, advice})
}
