package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

const (
	// Other columns are hidden until WHY has a third of the width, within these bounds.
	minWhyWidth, fullWhyWidth = 32, 54
	narrowWidth, wideWidth    = 100, 150
	// phaseWidth fits the longest phase, WaitingPromotion.
	phaseWidth = 16
	// markWidth is the cursor and the state's glyph, before a name.
	markWidth = 4
)

// fleetWidths are taken over the whole fleet, so that columns keep their width
// while it scrolls. Kubernetes names are ASCII, so their lengths will do.
type fleetWidths struct {
	name, kind int
	// measured is set if any release has figures, which then get a column.
	measured bool
}

func measureFleet(s state) (w fleetWidths) {
	for _, r := range s.snapshot.Releases {
		w.name = max(w.name, len(fleetName(s, r)))
		w.kind = max(w.kind, len(r.Kind.Short()))
		w.measured = w.measured || r.Traffic.Stable.IsMeasured() || r.Traffic.Canary.IsMeasured()
	}
	return w
}

func fleetName(s state, r *model.Release) string {
	if s.options.Namespace != "" {
		return r.Name
	}
	return r.Path()
}

func fleetColumns(s state, widths fleetWidths, list *releaseList, width int) []text.Column[*model.Release] {
	barCells := 5
	if width >= wideWidth {
		barCells = 10
	}
	facts := []text.Column[*model.Release]{
		{
			Title: strings.Repeat(" ", markWidth) + "RELEASE", Min: markWidth + widths.name, Max: max(width*2/5, minWidth/2),
			Cell: func(r *model.Release) text.Line { return list.nameCell(s, r) },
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
			brief := r.Brief()
			// The mark says that it waits, which leaves room for what it waits for.
			if r.State == model.StateWaiting && width < narrowWidth {
				brief = waitsFor(r)
			}
			return text.Concat(warningMark(r), s.withAge(summaryTone(r), brief, r.Since))
		},
	}
	facts = append(slices.Insert(facts, 1, clusterColumn(s, width)...), readinessColumns(width)...)
	if widths.measured {
		facts = append(facts, text.Column[*model.Release]{Title: "ERRORS", Min: len("ERRORS"), Steady: true, Right: true, Drop: 1, Cell: func(r *model.Release) text.Line {
			return errorRate(r.Traffic.Canary.Errors).If(r.HasTraffic() && r.Share.IsPositive())
		}})
	}
	return append(facts, why)
}

// checksBesideHazard is the failed checks of a release whose summary, being a failing backend's, leaves them out.
func checksBesideHazard(r *model.Release) string {
	return when(r.SummaryIsHazard() && r.Hazards[0].Code == model.FailingBackend, r.FailedChecks())
}

// readinessColumns share one heading on a narrow screen, which saves their gaps.
func readinessColumns(width int) []text.Column[*model.Release] {
	stable := func(r *model.Release) text.Line { return readiness(r.Stable.Readiness) }
	canary := func(r *model.Release) text.Line { return readiness(r.Canary.Readiness) }
	if width < narrowWidth {
		both := func(r *model.Release) text.Line { return text.Concat(stable(r), text.Spaces(1), canary(r)) }
		return []text.Column[*model.Release]{{Title: "READY s/c", Min: len("READY s/c"), Steady: true, Drop: 2, Cell: both}}
	}
	return []text.Column[*model.Release]{
		{Title: "STABLE", Min: len("STABLE"), Steady: true, Right: true, Drop: 2, Cell: stable},
		{Title: "CANARY", Min: len("CANARY"), Steady: true, Right: true, Drop: 1, Cell: canary},
	}
}

func (l *releaseList) nameCell(s state, r *model.Release) text.Line {
	cursor, name := rowCursor(r == l.current())
	if l.marked[r.ID()] {
		cursor, name = text.Concat(text.Bold.Line(cmp.Or(when(r == l.current(), "▸"), " ")), (text.Accent|text.Bold).Line("+")), name|text.Inverse
	}
	return text.Concat(cursor, styleOf(r.State).mark(), name.Line(fleetName(s, r)).ShrinkableAtStart())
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

// shareCell marks with * a share of only some requests. releaseDetail says which.
func shareCell(r *model.Release) text.Line {
	return text.Concat(text.Faint.Line("*").If(r.ShareOf != ""), percent(shareTone(r), r.Share))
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
		return styleOf(r.State).tone &^ text.Bold
	}
}

// warningMark flags a release with warnings, whatever its summary is about. A harming
// release has its own mark already.
func warningMark(r *model.Release) text.Line {
	return (text.Caution | text.Bold).Line("! ").If(len(r.Hazards) > 0 && !r.Harming())
}

// unownedHazards lists the hazards that belong to no release. The help screen has them in full.
func unownedHazards(s state, width, height int) []text.Line {
	hazards := s.snapshot.Hazards
	var lines []text.Line
	for i, h := range hazards {
		if i > 0 && i == height-1 && len(hazards) > height {
			return append(lines, text.Faint.Linef("  ⋮ %d more (? lists them)", len(hazards)-i))
		}
		mark, line := s.hazardLine(h)
		lines = append(lines, text.Concat(text.Spaces(2), mark, text.Plain.Line(h.Object.Path()+when(h.Context != "", " in "+h.Context)+"  "), line, text.Faint.Line(" · ? for details")).Fit(width))
	}
	return lines
}

// releaseDetail shows in full what a row of the list truncates.
func releaseDetail(s state, r *model.Release, width int) []text.Line {
	style := styleOf(r.State)
	label := text.Concat(
		text.Faint.Line("─ "),
		text.Dotted(text.Bold.Line(s.nameOf(r)), text.Plain.Line(r.Kind.Short()), text.Plain.Line(r.Phase), text.Plain.Line(r.ImageChange()).Shrinkable()),
		text.Spaces(1),
	).Fit(width)
	rule := text.Concat(label, text.Faint.Line(strings.Repeat("─", width-label.Width())))

	detail := s.withAge(summaryTone(r), r.Summary, r.Since)
	switch {
	case len(r.Hazards) == 0:
	case !r.SummaryIsHazard():
		detail = text.Spaced(detail, text.Concat(s.hazardLine(r.Hazards[0])))
	case r.Hazards[0].Cause != "":
		detail = text.Concat(detail, text.Plain.Line(". "+r.Hazards[0].Cause+"."))
	}
	detail = text.Dotted(style.tone.Line(style.word), resumeHint(s, r), text.Caution.Line(checksBesideHazard(r)), detail, shareCondition(r))
	return slices.Concat([]text.Line{rule}, text.Clip(text.WrapAfter(style.mark(), detail, width), detailHeight-1))
}

func shareCondition(r *model.Release) text.Line {
	return text.Plain.Linef("the canary gets %s%% of requests with %s", r.Share, r.ShareOf).If(r.ShareOf != "")
}
