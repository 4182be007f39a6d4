package ui

import (
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

const (
	// The other columns give way until WHY has room: more, on a wider screen.
	minWhyWidth, fullWhyWidth = 32, 54
	narrowWidth, roomyWidth   = 100, 150
	// phaseWidth fits the longest phase, WaitingPromotion.
	phaseWidth = 16
	// markWidth is the cursor and the state's glyph, before a name.
	markWidth = 4
)

// fleetWidths are taken over the whole fleet, so that columns hold still while
// it scrolls. Kubernetes names are ASCII, so their lengths will do.
type fleetWidths struct{ name, kind int }

func measureFleet(s state, releases []*model.Release) fleetWidths {
	var w fleetWidths
	for _, r := range releases {
		w.name = max(w.name, len(fleetName(s, r)))
		w.kind = max(w.kind, len(r.Kind.Short()))
	}
	return w
}

func fleetName(s state, r *model.Release) string {
	if s.options.Namespace != "" {
		return r.Name
	}
	return r.Path()
}

func fleetColumns(s state, widths fleetWidths, selected *model.Release, width int) []text.Column[*model.Release] {
	barCells := 5
	if width >= roomyWidth {
		barCells = 10
	}
	facts := []text.Column[*model.Release]{
		{
			Title: strings.Repeat(" ", markWidth) + "RELEASE", Min: markWidth + widths.name, Max: max(width*2/5, minWidth/2),
			Cell: func(r *model.Release) text.Line { return nameCell(s, r, r == selected) },
		},
		{Title: "KIND", Min: widths.kind, Drop: 6, Cell: func(r *model.Release) text.Line { return text.Faint.Line(r.Kind.Short()) }},
		{Title: "PHASE", Min: phaseWidth, Max: phaseWidth, Drop: 5, Cell: func(r *model.Release) text.Line { return text.Plain.Line(r.Phase) }},
		{Title: "SHARE", Min: len("SHARE"), Steady: true, Right: true, Drop: 1, Cell: shareCell},
		{Min: barCells, Drop: 4, Cell: func(r *model.Release) text.Line { return shareBar(shareTone(r), r.Share, barCells) }},
		{Title: "STEP", Min: len("STEP"), Steady: true, Right: true, Drop: 3, Cell: stepCell},
	}
	why := text.Column[*model.Release]{
		Title: "WHY", Min: min(max(width/3, minWhyWidth), fullWhyWidth),
		Cell: func(r *model.Release) text.Line {
			return text.Concat(warningMark(r), s.aged(summaryTone(r), r.Brief(), r.Since))
		},
	}
	return append(append(facts, readinessColumns(width)...), why)
}

// readinessColumns share one heading on a narrow screen, which saves their gaps.
func readinessColumns(width int) []text.Column[*model.Release] {
	stable := func(r *model.Release) text.Line { return readiness(r.Stable.Readiness) }
	canary := func(r *model.Release) text.Line { return readiness(r.Canary.Readiness) }
	if width < narrowWidth {
		both := func(r *model.Release) text.Line { return text.Concat(stable(r), text.Spaces(1), canary(r)) }
		return []text.Column[*model.Release]{{Title: "READY", Min: len("4/4 2/2"), Steady: true, Drop: 2, Cell: both}}
	}
	return []text.Column[*model.Release]{
		{Title: "STABLE", Min: len("STABLE"), Steady: true, Right: true, Drop: 2, Cell: stable},
		{Title: "CANARY", Min: len("CANARY"), Steady: true, Right: true, Drop: 1, Cell: canary},
	}
}

func nameCell(s state, r *model.Release, selected bool) text.Line {
	cursor, name := text.Spaces(2), text.Plain
	if selected {
		cursor, name = text.Bold.Line("▸ "), text.Bold|text.Inverse
	}
	return text.Concat(cursor, lookOf(r.State).mark(), name.Line(fleetName(s, r)).ShrinkableAtStart())
}

func shareTone(r *model.Release) text.Tone {
	switch {
	case r.Share.IsKnownZero():
		return text.Faint
	case r.State == model.StateHarming:
		return text.Bad
	default:
		return text.Accent
	}
}

// shareCell stars a share of only some requests, which fleetDetail spells out.
func shareCell(r *model.Release) text.Line {
	if r.ShareOf != "" {
		return text.Concat(text.Faint.Line("*"), percent(shareTone(r), r.Share))
	}
	return percent(shareTone(r), r.Share)
}

func stepCell(r *model.Release) text.Line {
	if len(r.Steps) == 0 || !r.Lifecycle.InFlight() {
		return nil
	}
	if r.Step == 0 {
		return text.Faint.Linef("-/%d", len(r.Steps))
	}
	return text.Plain.Linef("%d/%d", r.Step, len(r.Steps))
}

func summaryTone(r *model.Release) text.Tone {
	switch {
	case r.State == model.StateIdle && len(r.Hazards) == 0:
		return text.Faint
	case r.State == model.StateIdle, r.State == model.StateProgressing, r.State == model.StateUnknown:
		return text.Plain
	default:
		return lookOf(r.State).tone &^ text.Bold
	}
}

// warningMark flags a release with warnings, whatever its summary is about. Harm
// needs no second flag.
func warningMark(r *model.Release) text.Line {
	if len(r.Hazards) == 0 || r.Harming() {
		return nil
	}
	return (text.Caution | text.Bold).Line("! ")
}

// strayHazards lists the hazards of no release. The help screen has them in full.
func strayHazards(s state, width, height int) []text.Line {
	hazards := s.snapshot.Hazards
	var lines []text.Line
	for i, h := range hazards {
		if i > 0 && i == height-1 && len(hazards) > height {
			return append(lines, text.Faint.Linef("  ⋮ %d more (? lists them)", len(hazards)-i))
		}
		mark, message := s.hazardLine(h)
		lines = append(lines, text.Concat(text.Spaces(2), mark, text.Plain.Line(h.Object.Path()+"  "), message, text.Faint.Line(" · ? says more")).Fit(width))
	}
	return lines
}

// fleetDetail tells in full what a narrow row leaves out.
func fleetDetail(s state, r *model.Release, width int) []text.Line {
	look := lookOf(r.State)
	label := text.Concat(
		text.Faint.Line("─ "),
		text.Dotted(text.Bold.Line(r.Path()), text.Plain.Line(r.Kind.Short()), text.Plain.Line(r.Phase), text.Plain.Line(r.ImageChange()).Shrinkable()),
		text.Spaces(1),
	).Fit(width)
	rule := text.Concat(label, text.Faint.Line(strings.Repeat("─", width-label.Width())))

	story := s.aged(summaryTone(r), r.Summary, r.Since)
	switch {
	case len(r.Hazards) == 0:
	case r.Hazards[0].Message != r.Summary:
		story = text.Spaced(story, text.Concat(s.hazardLine(r.Hazards[0])))
	case r.Hazards[0].Cause != "":
		story = text.Concat(story, text.Plain.Line(". "+r.Hazards[0].Cause+"."))
	}
	story = text.Dotted(look.tone.Line(look.word), resumeHint(s, r), story, shareCondition(r))
	return slices.Concat([]text.Line{rule}, text.Clip(text.WrapAfter(look.mark(), story, width), detailHeight-1))
}

func shareCondition(r *model.Release) text.Line {
	if r.ShareOf == "" {
		return nil
	}
	return text.Plain.Linef("the canary gets %s%% of requests with %s", r.Share, r.ShareOf)
}
