package ui

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/signalbox-console/signalbox/model"
)

// sortKey is what the fleet is sorted by.
type sortKey int

const (
	byState sortKey = iota
	byName
	byAge
)

// fleetQuery is which releases the fleet lists, and in what order.
type fleetQuery struct {
	text       string
	faultsOnly bool
	order      sortKey
	reversed   bool
}

// sortBy reverses the order if it is the one in use.
func (q *fleetQuery) sortBy(order sortKey) {
	q.order, q.reversed = order, q.order == order && !q.reversed
}

func (q *fleetQuery) narrows() bool { return q.text != "" || q.faultsOnly }

// describe leaves out the text, and whatever is as usual.
func (q *fleetQuery) describe() line {
	var order line
	if q.order != byState || q.reversed {
		order = plain.text("by " + [...]string{byState: "state", byName: "name", byAge: "age"}[q.order] + unless(!q.reversed, ", reversed"))
	}
	return dotted(bold.text(unless(!q.faultsOnly, "faults only")), order)
}

// apply takes releases in their order of urgency.
func (q *fleetQuery) apply(releases []*model.Release) ([]*model.Release, error) {
	matches, err := matcher(q.text)
	if err != nil {
		return nil, err
	}
	rows := slices.DeleteFunc(slices.Clone(releases), func(r *model.Release) bool { return !matches(r) || (q.faultsOnly && !faulty(r)) })
	switch q.order {
	case byName:
		slices.SortFunc(rows, func(a, b *model.Release) int { return a.Compare(b.Ref) })
	case byAge:
		slices.SortStableFunc(rows, func(a, b *model.Release) int { return oldestFirst(a.Since, b.Since) })
	case byState:
	}
	if q.reversed {
		slices.Reverse(rows)
	}
	return rows, nil
}

// faulty counts the unknown, which is not known to be well.
func faulty(r *model.Release) bool {
	return len(r.Hazards) > 0 || slices.Contains([]model.State{model.StateHarming, model.StateFailed, model.StateUnknown}, r.State)
}

func matcher(text string) (func(*model.Release) bool, error) {
	text = strings.TrimSpace(text)
	if expression, is := strings.CutPrefix(text, "-l"); is && (expression == "" || expression[0] == ' ') {
		selector, err := labels.Parse(expression)
		return func(r *model.Release) bool { return selector.Matches(labels.Set(r.Labels)) }, err
	}
	text, inverted := strings.CutPrefix(strings.ToLower(text), "!")
	return func(r *model.Release) bool {
		if text == "" {
			return true
		}
		words := strings.Join([]string{r.Path(), r.Kind.Short(), r.Phase, string(r.State), lookOf(r.State).word}, " ")
		return strings.Contains(strings.ToLower(words), text) != inverted
	}, nil
}
