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
// the console keeps no secret value that it is not showing.
type documentScreen struct {
	pager
	pendingRead
	heading text.Line
	fetch   func(ctx context.Context, inspector Inspector, reveal bool) (string, error)
	// ifEmpty is shown in place of an empty document.
	ifEmpty string
	// unmasked is set if the document has nothing to reveal.
	unmasked bool

	revealed, loading bool
	err               error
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
		ifEmpty: "The pod templates are the same. A ConfigMap is compared only where Flagger keeps a copy of it, and a Secret never.",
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

func (d *documentScreen) load(ctx context.Context, s state) tea.Cmd {
	ctx = d.restart(ctx)
	d.Clear()
	d.loading, d.err = true, nil
	reveal := d.revealed
	return func() tea.Msg {
		content, err := d.fetch(ctx, s.options.Inspector, reveal)
		return resultMsg(func() {
			if ctx.Err() != nil {
				// A later read has replaced this one, perhaps to mask the values again.
				return
			}
			d.loading, d.err = false, err
			for line := range strings.Lines(content) {
				d.Add(strings.TrimSuffix(line, "\n"))
			}
		})
	}
}

func (d *documentScreen) bindings() []binding { return d.keysWith(d.ownKeys()) }

func (d *documentScreen) ownKeys() []binding {
	var reveal []binding
	if !d.unmasked {
		reveal = append(reveal, toggleKey("v", &d.revealed, "reveal", "mask", "Reveal the values that may be secret, or mask them again", loadMsg{}))
	}
	return append(reveal, []binding{
		{Binding: keys("ctrl+r"), hint: "reload", doc: "Read it again", run: send(loadMsg{})},
		{
			Binding: keys("c"), hint: "copy", doc: "Copy the text as it is shown, through the terminal (OSC 52)",
			blocked: func(state) string { return when(d.Len() == 0, "There is nothing to copy") },
			run:     func(state) message { return copyMsg{"the text", d.String()} },
		},
	}...)
}

func (d *documentScreen) view(_ state, width, height int) []text.Line {
	secrets := text.Faint.Line("values masked").If(!d.unmasked)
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
