package ui

import (
	"slices"

	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
)

// numberedStep is a step with its place in the plan, from 1.
type numberedStep struct {
	model.Step
	number int
}

// steps is the plan beside what was seen, with each gate where it is asked. Unless
// the page is expanded, steps far from the current one fold away to fit height.
func (p releasePage) steps(height int) []line {
	r := p.release
	// gates[i] comes after i steps.
	gates := make([][]line, len(r.Steps)+1)
	for _, gate := range r.Gates {
		at := gatePlace(r, gate.Type)
		gates[at] = append(gates[at], p.gate(gate)...)
	}
	if len(r.Steps) == 0 {
		return gates[0]
	}
	from, to := 0, len(r.Steps)
	if !p.expanded {
		from, to = stepWindow(r, height-1-len(slices.Concat(gates...)))
	}
	var shown []numberedStep
	for i := from; i < to; i++ {
		shown = append(shown, numberedStep{r.Steps[i], i + 1})
	}
	heading, rows := tabulate(p.stepColumns(), shown, p.width)

	lines := []line{heading}
	for i := range r.Steps {
		lines = append(lines, gates[i]...)
		switch {
		case i >= from && i < to:
			lines = append(lines, rows[i-from])
		case i == 0:
			lines = append(lines, foldedSteps(1, from))
		case i == to:
			lines = append(lines, foldedSteps(to+1, len(r.Steps)))
		}
	}
	return append(lines, gates[len(r.Steps)]...)
}

func foldedSteps(first, last int) line {
	return faint.textf("⋮ steps %d to %d (x lists them)", first, last)
}

// stepWindow picks the steps around the one that matters most. Each fold takes a
// line of the height, and hides at least two steps.
func stepWindow(r *model.Release, height int) (from, to int) {
	const minHeight, folds = 4, 2
	total := len(r.Steps)
	if height = max(height, minHeight); total <= height {
		return 0, total
	}
	focus := 0
	for i, step := range r.Steps {
		if step.State != model.StepPending && step.State != model.StepUnknown {
			focus = i
		}
	}
	shown := height - folds
	switch from = focus - shown/2; {
	case from <= 1:
		return 0, shown + 1
	case from+shown >= total-1:
		return total - shown - 1, total
	default:
		return from, from + shown
	}
}

func (p releasePage) stepColumns() []column[numberedStep] {
	// A step that is still to come has had nothing to see.
	seen := func(cell func(numberedStep) line) func(numberedStep) line {
		return func(step numberedStep) line {
			if step.State == model.StepPending {
				return nil
			}
			return cell(step)
		}
	}
	return []column[numberedStep]{
		{title: "  STEP", cell: stepNumber},
		{title: "PLAN", right: true, cell: stepPlan},
		{title: "ROUTER", right: true, cell: seen(func(s numberedStep) line { return percent(stepTone(s), s.Share) })},
		{title: "STABLE", right: true, cell: seen(func(s numberedStep) line { return readiness(s.Stable) })},
		{title: "CANARY", right: true, cell: seen(func(s numberedStep) line { return readiness(s.Canary) })},
		{title: "SINCE", drop: 1, cell: seen(func(s numberedStep) line { return plain.text(p.clock(s.Started)) })},
		{cell: p.stepNote},
	}
}

func stepTone(step numberedStep) tone {
	switch step.State {
	case model.StepCurrent:
		return bold
	case model.StepPending:
		return faint
	default:
		return plain
	}
}

func stepNumber(step numberedStep) line {
	mark := caution.text("? ")
	switch step.State {
	case model.StepDone:
		mark = good.text("✓ ")
	case model.StepCurrent:
		mark = (moving | bold).text("▸ ")
	case model.StepFailed:
		mark = (bad | bold).text("✗ ")
	case model.StepPending:
		mark = spaces(2)
	case model.StepUnknown:
	}
	return concat(mark, stepTone(step).textf("%d", step.number))
}

// stepPlan is a dash for a step that sets no weight.
func stepPlan(step numberedStep) line {
	if !step.Weight.IsKnown() {
		return faint.text("-")
	}
	return percent(stepTone(step), step.Weight)
}

func (p releasePage) stepNote(step numberedStep) line {
	label := step.Label
	if label == "" && step.Type != model.StepWeight {
		label = string(step.Type)
	}
	var progress line
	switch {
	case step.State == model.StepFailed:
		progress = bad.text("failed here")
	case step.State == model.StepCurrent && !step.Started.IsZero():
		progress = concat(faint.text("for "), p.age(faint, step.Started))
	}
	return dotted(stepTone(step).text(label).yielding(), progress)
}

// gatePlace is how many steps come before a gate is next asked.
func gatePlace(r *model.Release, gate model.GateType) int {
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

func (p releasePage) gateCondition(g model.Gate) (mark, condition line) {
	mark, condition = faint.text("◇ "), plain.text(string(g.State))
	switch {
	case g.Waiting && !g.Until.IsZero():
		condition = concat(plain.text("ends by itself at "+p.clock(g.Until)), faint.text(" (in "), p.countdown(faint, g.Until), faint.text(")"))
	case g.Waiting && g.Handler == model.HandlerReadiness:
		condition = p.aged(plain, "opens once the canary is ready", g.Since)
	case g.Waiting:
		mark = lookOf(model.StateWaiting).mark()
		condition = p.aged(attention|bold, string(g.State)+", waiting", g.Since)
	case g.State == model.GatePassed:
		mark = good.text("✓ ")
	case g.State == model.GateUnknown && g.Handler == model.HandlerReadiness:
		condition = faint.text("checks readiness by itself")
	case g.State == model.GateUnknown:
		condition = faint.text("state unknown")
	}
	return mark, condition
}

func (p releasePage) gate(g model.Gate) []line {
	mark, condition := p.gateCondition(g)
	var name, approver, offer line
	// A controller's own pause is named for the step that it is drawn under.
	if g.Name != string(g.Type) && g.Handler != model.HandlerController {
		name = plain.text(g.Name)
	}
	if g.ApprovedBy != "" && g.Type == model.GateRollback {
		approver = plain.text("asked for by " + g.ApprovedBy)
	} else if g.ApprovedBy != "" {
		approver = plain.text("approved by " + g.ApprovedBy)
	}
	if g.Waiting && g.ApprovedBy == "" && verb.WhyNot(verb.Approve, p.release) == "" && p.whyNoWrites() == "" {
		offer = attention.text("a approves")
	}
	lines := hang(mark, dotted(plain.text(string(g.Type)), name, condition, approver, offer), p.width)
	if !g.Operable() && g.Handler != model.HandlerReadiness {
		t := faint
		if g.Waiting {
			t = plain
		}
		lines = append(lines, hang(spaces(2), t.text("signalbox cannot operate it: "+g.URL), p.width)...)
	}
	return lines
}
