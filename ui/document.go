package ui

import (
	"context"
	"regexp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
)

var yamlKey = regexp.MustCompile(`^[ -]*[\w./-]+:( |$)`)

// documentScreen shows an object's YAML, or a diff. Revealing reads it again, so
// the console holds no secret value that it is not showing.
type documentScreen struct {
	pager
	reading
	heading line
	fetch   func(ctx context.Context, inspector Inspector, reveal bool) (string, error)
	// ifEmpty is what an empty document means.
	ifEmpty string

	revealed, loading bool
	// round tells the latest request's answer from an earlier one's.
	round int
	err   error
}

type documentMsg struct {
	screen *documentScreen
	round  int
	text   string
	err    error
}

func newYAMLScreen(object model.Ref) *documentScreen {
	return &documentScreen{
		pager: pager{style: styleYAML}, heading: bold.text(object.String()).yielding(),
		fetch: func(ctx context.Context, inspector Inspector, reveal bool) (string, error) {
			return inspector.YAML(ctx, object, reveal)
		},
	}
}

func newDiffScreen(stable, canary model.Ref) *documentScreen {
	return &documentScreen{
		pager:   pager{style: styleDiff},
		heading: spaced((bad | bold).text("- "+stable.String()).yielding(), (good | bold).text("+ "+canary.String()).yielding()),
		ifEmpty: "The pod templates are the same. The contents of ConfigMaps and Secrets are not compared.",
		fetch: func(ctx context.Context, inspector Inspector, reveal bool) (string, error) {
			return inspector.Diff(ctx, stable, canary, reveal)
		},
	}
}

func styleYAML(text string) line {
	key := yamlKey.FindString(text)
	return concat(moving.text(key), plain.text(text[len(key):]))
}

func styleDiff(text string) line {
	switch {
	case strings.HasPrefix(text, "-"):
		return bad.text(text)
	case strings.HasPrefix(text, "+"):
		return good.text(text)
	default:
		return plain.text(text)
	}
}

func (d *documentScreen) load(ctx context.Context, inspector Inspector) tea.Cmd {
	ctx = d.restart(ctx)
	d.clear()
	d.round++
	d.loading, d.err = true, nil
	round, reveal := d.round, d.revealed
	return func() tea.Msg {
		text, err := d.fetch(ctx, inspector, reveal)
		return documentMsg{d, round, text, err}
	}
}

func (d *documentScreen) receive(msg documentMsg) {
	if msg.round != d.round {
		return
	}
	d.loading, d.err = false, msg.err
	for text := range strings.Lines(msg.text) {
		d.add(strings.TrimSuffix(text, "\n"))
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
			blocked: func(state) string { return unless(len(d.entries) > 0, "There is nothing to copy") },
			run:     func(state) tea.Msg { return copyMsg{"the text", d.text()} },
		},
	}
}

func (d *documentScreen) view(_ state, width, height int) []line {
	secrets := faint.text("values masked")
	if d.revealed {
		secrets = (caution | bold).text("values revealed")
	}
	title := []line{spread(d.heading, secrets, width)}
	switch {
	case d.loading:
		return paragraphs(title, []line{faint.text("  Reading…")})
	case d.err != nil:
		return paragraphs(title, hang(bad.text("✗ "), plain.text(d.err.Error()), width))
	case len(d.entries) == 0:
		return paragraphs(title, hang(spaces(2), plain.text(d.ifEmpty), width))
	default:
		return slices.Concat(title, d.pager.view(width, height-len(title)))
	}
}
