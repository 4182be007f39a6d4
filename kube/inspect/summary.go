package inspect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

const (
	// lineWidth is what a dialog at 80 columns leaves for a fact, beside a label of up to 11.
	lineWidth    = 60
	summaryLines = 3
	// nameWidth lets any one change fit in a summary.
	nameWidth = 40
)

// Summary lists the changes in at most three lines of a dialog, and counts those that do not
// fit. It leaves out what [model.Release.ImageChange] says.
func (c Changes) Summary() string {
	all := slices.DeleteFunc(slices.Clone(c.List), func(change Change) bool { return change.Implied })
	switch {
	case len(c.List) == 0 && c.Compared:
		return "none found"
	case len(all) == 0 && len(c.List) == 1:
		return "only the image"
	case len(all) == 0 && len(c.List) > 1:
		return "only the images"
	case fits(sentence(all, 0)):
		return sentence(all, 0)
	}
	// The kinds take turns, so that fifty env names do not hide one ConfigMap key.
	var waiting, shown [Secret + 1][]Change
	for _, change := range all {
		waiting[change.Kind] = append(waiting[change.Kind], change)
	}
	left := len(all)
	for grew := true; grew; {
		grew = false
		for kind, queue := range waiting {
			count := len(shown[kind])
			if count == len(queue) {
				continue
			}
			longer := shown
			longer[kind] = queue[:count+1]
			if fits(sentence(slices.Concat(longer[:]...), left-1)) {
				shown, left, grew = longer, left-1, true
			}
		}
	}
	return sentence(slices.Concat(shown[:]...), left)
}

// BriefCause is the cause in one line of a dialog.
func (c Changes) BriefCause() string {
	if c.CauseIsOld {
		return clip(c.Cause, lineWidth-len(oldCauseNote)) + oldCauseNote
	}
	return clip(c.Cause, lineWidth)
}

// sentence names a subject once for the changes that share it.
func sentence(changes []Change, more int) string {
	var text strings.Builder
	for at, change := range changes {
		switch {
		case at == 0:
		case change.Kind == changes[at-1].Kind && change.Subject == changes[at-1].Subject:
			text.WriteString(", " + change.Detail)
			continue
		default:
			text.WriteString("; ")
		}
		text.WriteString(strings.TrimSpace(change.Subject + " " + change.Detail))
	}
	if more > 0 {
		fmt.Fprintf(&text, " and %d more", more)
	}
	return text.String()
}

// fits wraps at spaces, as the dialog does.
func fits(text string) bool {
	lines, used := 1, -1
	for word := range strings.SplitSeq(text, " ") {
		if used += 1 + width(word); used > lineWidth {
			lines, used = lines+1, width(word)
		}
		if used > lineWidth || lines > summaryLines {
			return false
		}
	}
	return true
}

// runeWidth errs on the wide side, since only the console knows the terminal.
func runeWidth(r rune) int {
	const firstWide = 0x1100
	if r < firstWide || r == '→' || r == '…' {
		return 1
	}
	return 2
}

func width(text string) (columns int) {
	for _, r := range text {
		columns += runeWidth(r)
	}
	return columns
}

// fitting is how many of the first runes fit.
func fitting(runes []rune, columns int) int {
	for at, r := range runes {
		if columns -= runeWidth(r); columns < 0 {
			return at
		}
	}
	return len(runes)
}

func clip(text string, columns int) string {
	if width(text) <= columns {
		return text
	}
	runes := []rune(text)
	return string(runes[:fitting(runes, columns-1)]) + "…"
}

// shorten makes a name printable, and cuts out its middle: long names differ at either end.
func shorten(name string) string {
	name = model.Printable(name)
	if width(name) <= nameWidth {
		return name
	}
	runes, backward := []rune(name), []rune(name)
	slices.Reverse(backward)
	return clip(name, nameWidth/2) + string(runes[len(runes)-fitting(backward, nameWidth/2):])
}
