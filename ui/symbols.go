package ui

import (
	"math"
	"strings"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// symbol is how a state or a phase is drawn. Each has its own glyph, so that colour is
// never the only difference.
type symbol struct {
	tone  text.Tone
	glyph string
}

func (s symbol) mark() text.Line { return s.tone.Line(s.glyph + " ") }

// stateStyle is a release's state, with its symbol and its words.
type stateStyle struct {
	state model.State
	symbol
	word, meaning string
}

// stateStyles lists the most urgent first.
func stateStyles() []stateStyle {
	return []stateStyle{
		{model.StateHarming, symbol{text.Bad | text.Bold, "✗"}, "harming", "Users are being harmed now"},
		{model.StateWaiting, symbol{text.Attention | text.Bold, "◆"}, "waiting", "Waiting for a person"},
		{model.StateFailed, symbol{text.Bad, "▼"}, "failed", "The last run failed"},
		{model.StateUnknown, symbol{text.Caution, "?"}, "unknown", "The data is missing or stale"},
		{model.StateProgressing, symbol{text.Accent, "↑"}, "progressing", "A run is under way"},
		{model.StateIdle, symbol{text.Good, "✓"}, "ok", "No run is under way"},
	}
}

func styleOf(s model.State) stateStyle {
	for _, style := range stateStyles() {
		if style.state == s {
			return style
		}
	}
	return styleOf(model.StateUnknown)
}

// rowCursor returns the mark before a row of a list, and the tone of the row's name.
func rowCursor(selected bool) (text.Line, text.Tone) {
	if selected {
		return text.Bold.Line("▸ "), text.Bold | text.Inverse
	}
	return text.Spaces(2), text.Plain
}

// emptyScreen says why there is nothing to show, and what to do next.
func emptyScreen(why, next string, width int) []text.Line {
	return append(text.WrapAfter(text.Spaces(2), text.Bold.Line(why), width), text.WrapAfter(text.Spaces(2), text.Plain.Line(next), width)...)
}

// percent reads "40%", or "?".
func percent(t text.Tone, share model.Percent) text.Line {
	if !share.IsKnown() {
		return text.Caution.Line("?")
	}
	return t.Line(share.String() + "%")
}

// shareBar is full only at 100, and absent if the share is 0 or unknown. It is drawn
// thin, so that the bars of adjacent rows do not merge.
func shareBar(t text.Tone, share model.Percent, cells int) text.Line {
	value, known := share.Get()
	if !known || value <= 0 {
		return nil
	}
	filled := max(1, min(int(math.Round(value*float64(cells)/100)), cells-1))
	if value >= 100 {
		filled = cells
	}
	return text.Concat(t.Line(strings.Repeat("━", filled)), text.Faint.Line(strings.Repeat("┄", cells-filled)))
}

// readiness reads ready/wanted, or "?" if neither is known.
func readiness(r model.Readiness) text.Line {
	switch {
	case !r.Ready.IsKnown() && !r.Wanted().IsKnown():
		return text.Caution.Line("?")
	case r.Ready.IsKnownZero() && r.Needed.IsPositive():
		return (text.Bad | text.Bold).Line(r.Fraction())
	case r.HasTooFewReady(), !r.Ready.IsKnown():
		return text.Caution.Line(r.Fraction())
	case r.Ready.IsKnownZero():
		return text.Faint.Line(r.Fraction())
	default:
		return text.Plain.Line(r.Fraction())
	}
}
