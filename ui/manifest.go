package ui

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// manifestPreview is a modal that shows a generated manifest before it is planned.
type manifestPreview struct {
	pendingRead
	deployment model.Ref
	kind       model.Kind
	manifest   []byte
	err        error
	viewport   text.Viewport
}

// generatedName is shown in place of a file name.
func generatedName(deployment model.Ref) string { return deployment.Path() + " (generated)" }

func (p *manifestPreview) load(ctx context.Context, s state) tea.Cmd {
	ctx = p.restart(ctx)
	return func() tea.Msg {
		manifest, err := s.options.Operator.Generate(ctx, p.deployment, p.kind)
		return resultMsg(func() { p.manifest, p.err = manifest, err })
	}
}

func (p *manifestPreview) title() string {
	return "A " + p.kind.Short() + " for " + p.deployment.Path()
}

func (p *manifestPreview) bindings() []binding {
	return append(p.ownKeys(), moveKeys(&p.viewport, p.viewport.Scroll)...)
}

func (p *manifestPreview) ownKeys() []binding {
	missing := func(state) string { return when(p.manifest == nil, "There is no manifest") }
	return []binding{
		{
			Binding: keys("enter"), hint: "continue", doc: "Continue to the probe and the plan", blocked: missing,
			run: func(s state) message {
				return askProbe(s, Migration{Path: generatedName(p.deployment), Manifest: p.manifest, Namespace: p.deployment.Namespace, Release: p.deployment.Name})
			},
		},
		{
			Binding: keys("w"), hint: "save", doc: "Save it to a new file in the current directory", blocked: missing,
			run: func(s state) message {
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
	advice := text.Faint.Line("Press w to save it: you need it for Git, and perhaps to resume.").Fit(width)
	return slices.Concat(p.viewport.Show(lines, width, min(len(lines), height-2)), []text.Line{nil, advice})
}
