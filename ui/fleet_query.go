package ui

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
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
	filter     string
	faultsOnly bool
	order      sortKey
	reversed   bool
}

// sortBy reverses the order if it is the one in use.
func (q *fleetQuery) sortBy(order sortKey) {
	q.order, q.reversed = order, q.order == order && !q.reversed
}

func (q *fleetQuery) isFiltered() bool { return q.filter != "" || q.faultsOnly }

// describe names the settings that differ from the default, apart from the filter text.
func (q *fleetQuery) describe() text.Line {
	order := text.Plain.Line("by " + [...]string{byState: "state", byName: "name", byAge: "age"}[q.order] + when(q.reversed, ", reversed"))
	return text.Dotted(text.Bold.Line("faults only").If(q.faultsOnly), order.If(q.order != byState || q.reversed))
}

// apply expects releases in their order of urgency.
func (q *fleetQuery) apply(releases []*model.Release, byCluster bool) ([]*model.Release, error) {
	matches, err := matcher(q.filter, byCluster)
	if err != nil {
		return nil, err
	}
	rows := slices.DeleteFunc(slices.Clone(releases), func(r *model.Release) bool { return !matches(r) || (q.faultsOnly && !isFaulty(r)) })
	switch q.order {
	case byName:
		slices.SortFunc(rows, func(a, b *model.Release) int { return a.ID().Compare(b.ID()) })
	case byAge:
		slices.SortStableFunc(rows, func(a, b *model.Release) int { return oldestFirst(a.Since, b.Since) })
	case byState:
	}
	if q.reversed {
		slices.Reverse(rows)
	}
	return rows, nil
}

// isFaulty includes unknown releases, since they may be unhealthy.
func isFaulty(r *model.Release) bool {
	return len(r.Hazards) > 0 || slices.Contains([]model.State{model.StateHarming, model.StateFailed, model.StateUnknown}, r.State)
}

func matcher(filter string, byCluster bool) (func(*model.Release) bool, error) {
	filter = strings.TrimSpace(filter)
	if expression, is := strings.CutPrefix(filter, "-l"); is && (expression == "" || expression[0] == ' ') {
		selector, err := labels.Parse(expression)
		return func(r *model.Release) bool { return selector.Matches(labels.Set(r.Labels)) }, err
	}
	filter, inverted := strings.CutPrefix(strings.ToLower(filter), "!")
	return func(r *model.Release) bool {
		if filter == "" {
			return true
		}
		words := strings.Join(slices.Concat(
			[]string{r.Path(), when(byCluster, r.Context), r.Kind.Short(), r.Phase, string(r.State), styleOf(r.State).word}, r.Stable.Images, r.Canary.Images,
		), " ")
		return strings.Contains(strings.ToLower(words), filter) != inverted
	}, nil
}
