package ui

import (
	"math"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

// stateLook is how a state is drawn. Its glyph differs from every other's, so
// that nothing rests on colour.
type stateLook struct {
	state                model.State
	tone                 tone
	glyph, word, meaning string
}

// stateLooks come most urgent first.
func stateLooks() []stateLook {
	return []stateLook{
		{model.StateHarming, bad | bold, "✗", "harming", "Users are being harmed now"},
		{model.StateWaiting, attention | bold, "◆", "waiting", "Waits for a person"},
		{model.StateFailed, bad, "▼", "failed", "The last release failed"},
		{model.StateUnknown, caution, "?", "unknown", "The evidence is missing or stale"},
		{model.StateProgressing, moving, "↑", "progressing", "A release is under way"},
		{model.StateIdle, good, "✓", "ok", "At rest"},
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

func (l stateLook) mark() line { return l.tone.text(l.glyph + " ") }

// percent reads "40%", or "?".
func percent(t tone, share model.Percent) line {
	if !share.IsKnown() {
		return caution.text("?")
	}
	return t.text(share.String() + "%")
}

// shareBar is full only at 100. A share that is 0 or unknown has none, and it is
// thin, so that the bars of a list do not run together.
func shareBar(t tone, share model.Percent, cells int) line {
	value, known := share.Get()
	if !known || value <= 0 {
		return nil
	}
	filled := max(1, min(int(math.Round(value*float64(cells)/100)), cells-1))
	if value >= 100 {
		filled = cells
	}
	return concat(t.text(strings.Repeat("━", filled)), faint.text(strings.Repeat("┄", cells-filled)))
}

// readiness reads ready/wanted, or "?" if neither is known.
func readiness(r model.Readiness) line {
	switch {
	case !r.Ready.IsKnown() && !r.Wanted().IsKnown():
		return caution.text("?")
	case r.Ready.IsKnownZero() && r.Needed.IsPositive():
		return (bad | bold).text(r.Fraction())
	case r.Short(), !r.Ready.IsKnown():
		return caution.text(r.Fraction())
	case r.Ready.IsKnownZero():
		return faint.text(r.Fraction())
	default:
		return plain.text(r.Fraction())
	}
}
