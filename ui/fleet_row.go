package ui

import (
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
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

func fleetColumns(s state, widths fleetWidths, selected *model.Release, width int) []column[*model.Release] {
	barCells := 5
	if width >= roomyWidth {
		barCells = 10
	}
	facts := []column[*model.Release]{
		{
			title: strings.Repeat(" ", markWidth) + "RELEASE", min: markWidth + widths.name, max: max(width*2/5, minWidth/2),
			cell: func(r *model.Release) line { return nameCell(s, r, r == selected) },
		},
		{title: "KIND", min: widths.kind, drop: 6, cell: func(r *model.Release) line { return faint.text(r.Kind.Short()) }},
		{title: "PHASE", min: phaseWidth, max: phaseWidth, drop: 5, cell: func(r *model.Release) line { return plain.text(r.Phase) }},
		{title: "SHARE", min: len("SHARE"), steady: true, right: true, drop: 1, cell: shareCell},
		{min: barCells, drop: 4, cell: func(r *model.Release) line { return shareBar(shareTone(r), r.Share, barCells) }},
		{title: "STEP", min: len("STEP"), steady: true, right: true, drop: 3, cell: stepCell},
	}
	why := column[*model.Release]{
		title: "WHY", min: min(max(width/3, minWhyWidth), fullWhyWidth),
		cell: func(r *model.Release) line { return concat(warningMark(r), s.aged(summaryTone(r), r.Brief(), r.Since)) },
	}
	return append(append(facts, readinessColumns(width)...), why)
}

// readinessColumns share one heading on a narrow screen, which saves their gaps.
func readinessColumns(width int) []column[*model.Release] {
	stable := func(r *model.Release) line { return readiness(r.Stable.Readiness) }
	canary := func(r *model.Release) line { return readiness(r.Canary.Readiness) }
	if width < narrowWidth {
		both := func(r *model.Release) line { return concat(stable(r), spaces(1), canary(r)) }
		return []column[*model.Release]{{title: "READY", min: len("4/4 2/2"), steady: true, drop: 2, cell: both}}
	}
	return []column[*model.Release]{
		{title: "STABLE", min: len("STABLE"), steady: true, right: true, drop: 2, cell: stable},
		{title: "CANARY", min: len("CANARY"), steady: true, right: true, drop: 1, cell: canary},
	}
}

func nameCell(s state, r *model.Release, selected bool) line {
	cursor, name := spaces(2), plain
	if selected {
		cursor, name = bold.text("▸ "), bold|inverse
	}
	return concat(cursor, lookOf(r.State).mark(), name.text(fleetName(s, r)).yieldingStart())
}

func shareTone(r *model.Release) tone {
	switch {
	case r.Share.IsKnownZero():
		return faint
	case r.State == model.StateHarming:
		return bad
	default:
		return moving
	}
}

// shareCell stars a share of only some requests, which fleetDetail spells out.
func shareCell(r *model.Release) line {
	if r.ShareOf != "" {
		return concat(faint.text("*"), percent(shareTone(r), r.Share))
	}
	return percent(shareTone(r), r.Share)
}

func stepCell(r *model.Release) line {
	if len(r.Steps) == 0 || !r.Lifecycle.InFlight() {
		return nil
	}
	if r.Step == 0 {
		return faint.textf("-/%d", len(r.Steps))
	}
	return plain.textf("%d/%d", r.Step, len(r.Steps))
}

func summaryTone(r *model.Release) tone {
	switch {
	case r.State == model.StateIdle && len(r.Hazards) == 0:
		return faint
	case r.State == model.StateIdle, r.State == model.StateProgressing, r.State == model.StateUnknown:
		return plain
	default:
		return lookOf(r.State).tone &^ bold
	}
}

// warningMark flags a release with warnings, whatever its summary is about. Harm
// needs no second flag.
func warningMark(r *model.Release) line {
	if len(r.Hazards) == 0 || r.Harming() {
		return nil
	}
	return (caution | bold).text("! ")
}

// strayHazards lists the hazards of no release. The help screen has them in full.
func strayHazards(s state, width, height int) []line {
	hazards := s.snapshot.Hazards
	var lines []line
	for i, h := range hazards {
		if i > 0 && i == height-1 && len(hazards) > height {
			return append(lines, faint.textf("  ⋮ %d more (? lists them)", len(hazards)-i))
		}
		mark, text := s.hazardLine(h)
		lines = append(lines, concat(spaces(2), mark, plain.text(h.Object.Path()+"  "), text, faint.text(" · ? says more")).fit(width))
	}
	return lines
}

// fleetDetail tells in full what a narrow row leaves out.
func fleetDetail(s state, r *model.Release, width int) []line {
	look := lookOf(r.State)
	label := concat(
		faint.text("─ "),
		dotted(bold.text(r.Path()), plain.text(r.Kind.Short()), plain.text(r.Phase), plain.text(r.ImageChange()).yielding()),
		spaces(1),
	).fit(width)
	rule := concat(label, faint.text(strings.Repeat("─", width-label.width())))

	story := s.aged(summaryTone(r), r.Summary, r.Since)
	switch {
	case len(r.Hazards) == 0:
	case r.Hazards[0].Message != r.Summary:
		story = spaced(story, concat(s.hazardLine(r.Hazards[0])))
	case r.Hazards[0].Cause != "":
		story = concat(story, plain.text(". "+r.Hazards[0].Cause+"."))
	}
	story = dotted(look.tone.text(look.word), wayOn(s, r), story, shareCondition(r))
	return slices.Concat([]line{rule}, clip(hang(look.mark(), story, width), detailHeight-1))
}

func shareCondition(r *model.Release) line {
	if r.ShareOf == "" {
		return nil
	}
	return plain.textf("the canary gets %s%% of requests with %s", r.Share, r.ShareOf)
}
