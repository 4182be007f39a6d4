package ui

import (
	"math"
	"strings"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// stateLook is how a state is drawn. Its glyph differs from every other's, so
// that nothing rests on colour.
type stateLook struct {
	state                model.State
	tone                 text.Tone
	glyph, word, meaning string
}

// stateLooks come most urgent first.
func stateLooks() []stateLook {
	return []stateLook{
		{model.StateHarming, text.Bad | text.Bold, "✗", "harming", "Users are being harmed now"},
		{model.StateWaiting, text.Attention | text.Bold, "◆", "waiting", "Waits for a person"},
		{model.StateFailed, text.Bad, "▼", "failed", "The last release failed"},
		{model.StateUnknown, text.Caution, "?", "unknown", "The evidence is missing or stale"},
		{model.StateProgressing, text.Accent, "↑", "progressing", "A release is under way"},
		{model.StateIdle, text.Good, "✓", "ok", "At rest"},
	}
}

func lookOf(s model.State) stateLook {
	for _, look := range stateLooks() {
		if look.state == s {
			return look
		}
	}
	return lookOf(model.StateUnknown)
}

func (l stateLook) mark() text.Line { return l.tone.Line(l.glyph + " ") }

// percent reads "40%", or "?".
func percent(t text.Tone, share model.Percent) text.Line {
	if !share.IsKnown() {
		return text.Caution.Line("?")
	}
	return t.Line(share.String() + "%")
}

// shareBar is full only at 100. A share that is 0 or unknown has none, and it is
// thin, so that the bars of a list do not run together.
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
	case r.Short(), !r.Ready.IsKnown():
		return text.Caution.Line(r.Fraction())
	case r.Ready.IsKnownZero():
		return text.Faint.Line(r.Fraction())
	default:
		return text.Plain.Line(r.Fraction())
	}
}
