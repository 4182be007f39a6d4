package ui

import (
	"context"
	"regexp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

var yamlKey = regexp.MustCompile(`^[ -]*[\w./-]+:( |$)`)

// documentScreen shows an object's YAML, or a diff. Revealing reads it again, so
// the console holds no secret value that it is not showing.
type documentScreen struct {
	pager
	request
	heading text.Line
	fetch   func(ctx context.Context, inspector Inspector, reveal bool) (string, error)
	// ifEmpty is what an empty document means.
	ifEmpty string

	revealed, loading bool
	// round tells the latest request's answer from an earlier one's.
	round int
	err   error
}

type documentMsg struct {
	screen  *documentScreen
	round   int
	content string
	err     error
}

func newYAMLScreen(object model.Ref) *documentScreen {
	return &documentScreen{
		pager: pager{Pager: text.Pager{Style: styleYAML}}, heading: text.Bold.Line(object.String()).Shrinkable(),
		fetch: func(ctx context.Context, inspector Inspector, reveal bool) (string, error) {
			return inspector.YAML(ctx, object, reveal)
		},
	}
}

func newDiffScreen(stable, canary model.Ref) *documentScreen {
	return &documentScreen{
		pager:   pager{Pager: text.Pager{Style: styleDiff}},
		heading: text.Spaced((text.Bad | text.Bold).Line("- "+stable.String()).Shrinkable(), (text.Good | text.Bold).Line("+ "+canary.String()).Shrinkable()),
		ifEmpty: "The pod templates are the same. The contents of ConfigMaps and Secrets are not compared.",
		fetch: func(ctx context.Context, inspector Inspector, reveal bool) (string, error) {
			return inspector.Diff(ctx, stable, canary, reveal)
		},
	}
}

func styleYAML(content string) text.Line {
	key := yamlKey.FindString(content)
	return text.Concat(text.Accent.Line(key), text.Plain.Line(content[len(key):]))
}

func styleDiff(content string) text.Line {
	switch {
	case strings.HasPrefix(content, "-"):
		return text.Bad.Line(content)
	case strings.HasPrefix(content, "+"):
		return text.Good.Line(content)
	default:
		return text.Plain.Line(content)
	}
}

func (d *documentScreen) load(ctx context.Context, inspector Inspector) tea.Cmd {
	ctx = d.restart(ctx)
	d.Clear()
	d.round++
	d.loading, d.err = true, nil
	round, reveal := d.round, d.revealed
	return func() tea.Msg {
		content, err := d.fetch(ctx, inspector, reveal)
		return documentMsg{d, round, content, err}
	}
}

func (d *documentScreen) receive(msg documentMsg) {
	if msg.round != d.round {
		return
	}
	d.loading, d.err = false, msg.err
	for content := range strings.Lines(msg.content) {
		d.Add(strings.TrimSuffix(content, "\n"))
	}
}

func (d *documentScreen) bindings() []binding { return d.keysWith(d.commands()) }

func (d *documentScreen) commands() []binding {
	hint := "reveal"
	if d.revealed {
		hint = "mask"
	}
	return []binding{
		{
			Binding: keys("v"), hint: hint, doc: "Reveal the values that may be secret, or mask them again",
			run: func(state) tea.Msg {
				d.revealed = !d.revealed
				return reloadMsg{d}
			},
		},
		{Binding: keys("ctrl+r"), hint: "reload", doc: "Read it again", run: send(reloadMsg{d})},
		{
			Binding: keys("c"), hint: "copy", doc: "Copy the text as it is shown, through the terminal (OSC 52)",
			blocked: func(state) string { return when(d.Len() == 0, "There is nothing to copy") },
			run:     func(state) tea.Msg { return copyMsg{"the text", d.String()} },
		},
	}
}

func (d *documentScreen) view(_ state, width, height int) []text.Line {
	secrets := text.Faint.Line("values masked")
	if d.revealed {
		secrets = (text.Caution | text.Bold).Line("values revealed")
	}
	title := []text.Line{text.Spread(d.heading, secrets, width)}
	switch {
	case d.loading:
		return text.Paragraphs(title, []text.Line{text.Faint.Line("  Reading…")})
	case d.err != nil:
		return text.Paragraphs(title, text.WrapAfter(text.Bad.Line("✗ "), text.Plain.Line(d.err.Error()), width))
	case d.Len() == 0:
		return text.Paragraphs(title, text.WrapAfter(text.Spaces(2), text.Plain.Line(d.ifEmpty), width))
	default:
		return slices.Concat(title, d.pager.view(width, height-len(title)))
	}
}
