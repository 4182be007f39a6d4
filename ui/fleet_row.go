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
	maxPhaseWidth             = 18
	// markWidth is the cursor and the state's glyph, before a name.
	markWidth = 4
)

// fleetWidths are taken over the whole fleet, so that columns hold still while
// it scrolls. Kubernetes names are ASCII, so their lengths will do.
type fleetWidths struct{ name, kind, phase int }

func measureFleet(s state, releases []*model.Release) fleetWidths {
	var w fleetWidths
	for _, r := range releases {
		w.name = max(w.name, len(fleetName(s, r)))
		w.kind = max(w.kind, len(r.Kind.Short()))
		w.phase = max(w.phase, len(r.Phase))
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
		{title: "PHASE", min: widths.phase, max: maxPhaseWidth, drop: 5, cell: func(r *model.Release) line { return plain.text(r.Phase) }},
		{title: "SHARE", right: true, drop: 1, cell: shareCell},
		{min: barCells, drop: 4, cell: func(r *model.Release) line { return shareBar(shareTone(r), r.Share, barCells) }},
		{title: "STEP", right: true, drop: 3, cell: stepCell},
	}
	why := column[*model.Release]{
		title: "WHY", min: min(max(width/3, minWhyWidth), fullWhyWidth),
		cell: func(r *model.Release) line { return s.aged(summaryTone(r), r.Summary, r.Since) },
	}
	return append(append(facts, readinessColumns(width)...), why)
}

// readinessColumns share one heading on a narrow screen, which saves their gaps.
func readinessColumns(width int) []column[*model.Release] {
	stable := func(r *model.Release) line { return readiness(r.Stable.Readiness) }
	canary := func(r *model.Release) line { return readiness(r.Canary.Readiness) }
	if width < narrowWidth {
		both := func(r *model.Release) line { return concat(stable(r), spaces(1), canary(r)) }
		return []column[*model.Release]{{title: "READY", drop: 2, cell: both}}
	}
	return []column[*model.Release]{
		{title: "STABLE", right: true, drop: 2, cell: stable},
		{title: "CANARY", right: true, drop: 1, cell: canary},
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
	case r.Share.IsZero():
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
	if len(r.Steps) == 0 || !r.Stage.InFlight() {
		return nil
	}
	if r.Step == 0 {
		return faint.textf("-/%d", len(r.Steps))
	}
	return plain.textf("%d/%d", r.Step, len(r.Steps))
}

func summaryTone(r *model.Release) tone {
	switch {
	case r.State != model.StateIdle && r.State != model.StateProgressing:
		return lookOf(r.State).tone &^ bold
	case len(r.Hazards) > 0:
		return caution
	case r.State == model.StateIdle:
		return faint
	default:
		return plain
	}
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
	if len(r.Hazards) > 0 && r.Hazards[0].Cause != "" {
		story = concat(story, plain.text(". "+r.Hazards[0].Cause+"."))
	}
	story = dotted(look.tone.text(look.word), story, shareCondition(r))
	return slices.Concat([]line{rule}, clip(hang(look.mark(), story, width), detailHeight-1))
}

func shareCondition(r *model.Release) line {
	if r.ShareOf == "" {
		return nil
	}
	return plain.textf("the canary gets %s%% of requests with %s", r.Share, r.ShareOf)
}
