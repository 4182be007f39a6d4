package ui

import (
	"cmp"
	"slices"

	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// numberedStep is a step with its position in the plan, from 1.
type numberedStep struct {
	model.Step
	number int
}

// started reports whether the step can have observations.
func (s numberedStep) started() bool { return s.State != model.StepPending }

// steps is the plan beside what was observed, with each gate at the point where it is
// checked. Unless the page is expanded, steps far from the current one collapse to fit height.
func (p releasePage) steps(height int) []text.Line {
	r := p.release
	// gates[i] comes after i steps.
	gates := make([][]text.Line, len(r.Steps)+1)
	for _, gate := range r.Gates {
		at := gatePosition(r, gate.Type)
		gates[at] = append(gates[at], p.gate(gate)...)
	}
	if len(r.Steps) == 0 {
		return gates[0]
	}
	from, to := 0, len(r.Steps)
	if !p.expanded {
		from, to = visibleSteps(r, height-1-len(slices.Concat(gates...)))
	}
	var shown []numberedStep
	for i := from; i < to; i++ {
		shown = append(shown, numberedStep{r.Steps[i], i + 1})
	}
	heading, rows := text.Table(p.stepColumns(shown), shown, p.width)

	lines := []text.Line{heading}
	for i := range r.Steps {
		lines = append(lines, gates[i]...)
		switch {
		case i >= from && i < to:
			lines = append(lines, rows[i-from])
		case i == 0:
			lines = append(lines, collapsedSteps(1, from))
		case i == to:
			lines = append(lines, collapsedSteps(to+1, len(r.Steps)))
		}
	}
	return append(lines, gates[len(r.Steps)]...)
}

func collapsedSteps(first, last int) text.Line {
	return text.Faint.Linef("⋮ steps %d to %d (x lists them)", first, last)
}

// visibleSteps picks the steps around the last one that has started. Each collapsed
// range takes a line of the height, and hides at least two steps.
func visibleSteps(r *model.Release, height int) (from, to int) {
	const minHeight, collapsedRanges = 4, 2
	total := len(r.Steps)
	height = max(height, minHeight)
	if total <= height {
		return 0, total
	}
	focus := 0
	for i, step := range r.Steps {
		if step.State != model.StepPending && step.State != model.StepUnknown {
			focus = i
		}
	}
	shown := height - collapsedRanges
	from = focus - shown/2
	switch {
	case from <= 1:
		return 0, shown + 1
	case from+shown >= total-1:
		return total - shown - 1, total
	default:
		return from, from + shown
	}
}

func (p releasePage) stepColumns(shown []numberedStep) []text.Column[numberedStep] {
	const maxNoteWidth = 20
	measuredShare, traffic := p.trafficColumns()
	stable := func(s numberedStep) text.Line { return pastReadiness(s.Stable, s.StableAtLeast).If(s.started()) }
	canary := func(s numberedStep) text.Line { return pastReadiness(s.Canary, s.CanaryAtLeast).If(s.started()) }
	ready := []text.Column[numberedStep]{{Title: "STABLE", Right: true, Cell: stable}, {Title: "CANARY", Right: true, Cell: canary}}
	if traffic != nil && p.width < narrowWidth {
		ready = []text.Column[numberedStep]{{Title: "READY s/c", Right: true, Cell: func(s numberedStep) text.Line {
			return sideBySide(stable(s), canary(s), len("4/4"))
		}}}
	}
	// Room is kept for a step's age, so that no column comes and goes with it.
	noteWidth := len("for 59m")
	for _, step := range shown {
		noteWidth = max(noteWidth, min(text.Plain.Line(step.Label).Width(), maxNoteWidth))
		if step.State != model.StepCurrent {
			noteWidth = max(noteWidth, len(step.Hazard))
		}
	}
	return slices.Concat([]text.Column[numberedStep]{
		{Title: "  STEP", Cell: stepNumber},
		{Title: "PLAN", Right: true, Cell: stepPlan},
		{Title: "ROUTER", Right: true, Cell: func(s numberedStep) text.Line { return percent(stepTone(s), s.Share).If(s.started()) }},
	}, measuredShare, ready, traffic, []text.Column[numberedStep]{
		{Title: "SINCE", Drop: 3, Cell: func(s numberedStep) text.Line { return text.Plain.Line(p.clock(s.Started)).If(s.started()) }},
		{Min: noteWidth, Cell: p.stepNote},
	})
}

func stepTone(step numberedStep) text.Tone {
	switch step.State {
	case model.StepCurrent:
		return text.Bold
	case model.StepPending:
		return text.Faint
	default:
		return text.Plain
	}
}

var stepSymbols = map[model.StepState]symbol{
	model.StepPending: {text.Plain, " "},
	model.StepCurrent: {text.Accent | text.Bold, "▸"},
	model.StepDone:    {text.Good, "✓"},
	model.StepFailed:  {text.Bad | text.Bold, "✗"},
}

func stepNumber(step numberedStep) text.Line {
	mark := cmp.Or(stepSymbols[step.State], symbol{text.Caution, "?"}).mark()
	return text.Concat(mark, stepTone(step).Linef("%d", step.number))
}

// stepPlan is a dash for a step that sets no weight.
func stepPlan(step numberedStep) text.Line {
	if !step.Weight.IsKnown() {
		return text.Faint.Line("-")
	}
	return percent(stepTone(step), step.Weight)
}

func (p releasePage) stepNote(step numberedStep) text.Line {
	label := step.Label
	if label == "" && step.Type != model.StepWeight {
		label = string(step.Type)
	}
	var progress text.Line
	switch {
	case step.State == model.StepFailed:
		progress = text.Bad.Line("failed here")
	case step.State != model.StepCurrent && step.Hazard != "":
		progress = text.Bad.Line(string(step.Hazard))
	case step.State == model.StepCurrent && !step.Started.IsZero():
		progress = text.Concat(text.Faint.Line("for "), p.age(text.Faint, step.Started))
	}
	return text.Dotted(stepTone(step).Line(label).Shrinkable(), progress)
}

// gatePosition is how many steps come before the gate is next checked.
func gatePosition(r *model.Release, gate model.GateType) int {
	analysed := slices.IndexFunc(r.Steps, func(s model.Step) bool { return s.Type == model.StepPromotion })
	if analysed < 0 {
		analysed = len(r.Steps)
	}
	switch gate {
	case model.GateRollout, model.GatePreRollout:
		return 0
	case model.GateTrafficIncrease:
		return min(r.Step, analysed)
	case model.GatePause, model.GateInconclusive:
		return r.Step
	case model.GatePromotion:
		return analysed
	default:
		return len(r.Steps)
	}
}

func (p releasePage) gateCondition(g model.Gate) (mark, condition text.Line) {
	mark, condition = text.Faint.Line("◇ "), text.Plain.Line(string(g.State))
	switch {
	case g.Waiting && !g.Until.IsZero():
		condition = text.Concat(text.Plain.Line("resumes at "+p.clock(g.Until)), text.Faint.Line(" (in "), p.countdown(text.Faint, g.Until), text.Faint.Line(")"))
	case g.Waiting && g.Handler == model.HandlerReadiness:
		condition = p.withAge(text.Plain, "opens once the canary is ready", g.Since)
	case g.Waiting:
		mark = styleOf(model.StateWaiting).mark()
		condition = p.withAge(text.Attention|text.Bold, string(g.State)+", waiting", g.Since)
	case g.State == model.GatePassed:
		mark = text.Good.Line("✓ ")
	case g.State == model.GateUnknown && g.Handler == model.HandlerReadiness:
		condition = text.Faint.Line("checks readiness automatically")
	case g.State == model.GateUnknown:
		condition = text.Faint.Line("state unknown")
	}
	return mark, condition
}

func (p releasePage) gate(g model.Gate) []text.Line {
	mark, condition := p.gateCondition(g)
	// A controller's own pause is named after the step above it, so omit the name.
	name := text.Plain.Line(g.Name).If(g.Name != string(g.Type) && g.Handler != model.HandlerController)
	action := "approved by "
	if g.Type == model.GateRollback {
		action = "requested by "
	}
	approver := text.Plain.Line(action + g.ApprovedBy).If(g.ApprovedBy != "")
	canApprove := g.Waiting && g.ApprovedBy == "" && verb.WhyNot(verb.Approve, p.release) == "" && p.whyReadOnly() == ""
	offer := text.Concat((text.Attention | text.Bold).Line("a"), text.Attention.Line(" approve")).If(canApprove)
	lines := text.WrapAfter(mark, text.Dotted(text.Plain.Line(string(g.Type)), name, condition, approver, offer), p.width)
	if !g.Operable() && g.Handler != model.HandlerReadiness {
		t := text.Faint
		if g.Waiting {
			t = text.Plain
		}
		lines = append(lines, text.WrapAfter(text.Spaces(2), t.Line("signalbox cannot operate it: "+g.URL), p.width)...)
	}
	return lines
}
