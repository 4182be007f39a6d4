package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/verb"
	"github.com/signalbox-console/signalbox/model"
)

// parallelPlans bounds the releases that are read at once.
const parallelPlans = 8

// markedRows leaves out a mark that a filter hides, so that nothing unseen is written to.
func (l *releaseList) markedRows() []*model.Release {
	if len(l.marked) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.rows), func(r *model.Release) bool { return !l.marked[r.ID()] })
}

func (l *releaseList) markKey(target func(state) *model.Release) binding {
	return binding{
		Binding: keys(" "), doc: "Mark the release, or unmark it. While any is marked, a and p are for all that are",
		blocked: func(s state) string { return whyNoRelease(target(s)) },
		run: func(s state) message {
			if l.marked == nil {
				l.marked = map[model.ID]bool{}
			}
			id := target(s).ID()
			l.marked[id] = !l.marked[id]
			l.move(1)
			return nil
		},
	}
}

// markedKeys come before the keys for one release, and are there only while some are marked.
func (l *releaseList) markedKeys() []binding {
	marked := l.markedRows()
	if len(marked) == 0 {
		return nil
	}
	pause := verb.Pause
	if !slices.ContainsFunc(marked, func(r *model.Release) bool { return pauseOrResume(r) != verb.Resume }) {
		pause = verb.Resume
	}
	key := func(name string, v verb.Verb) binding {
		return binding{Binding: keys(name), hint: fmt.Sprintf("%s %d", v, len(marked)), run: func(s state) message { return l.batchDialog(s, v, marked, "") }}
	}
	return []binding{key("a", verb.Approve), key("p", pause), {Binding: keys("esc"), hint: "unmark", run: do(func() { clear(l.marked) })}}
}

// batchDialog binds each part to its release as it is on screen.
func (l *releaseList) batchDialog(s state, v verb.Verb, marked []*model.Release, reason string) message {
	var contexts []string
	for _, r := range marked {
		contexts = append(contexts, s.in(r.Context).options.Context)
	}
	slices.Sort(contexts)
	return modalMsg{&dialog{
		heading:   fmt.Sprintf("%s %d releases", v.Title(), len(marked)),
		addReason: func(reason string) message { return l.batchDialog(s, v, marked, reason) },
		several:   true,
		onApply:   func() { clear(l.marked) },
		makePlan: func(ctx context.Context) (actions.Action, error) {
			items := make([]actions.Item, len(marked))
			var plans errgroup.Group
			plans.SetLimit(parallelPlans)
			for i, r := range marked {
				plans.Go(func() error {
					items[i] = planItem(ctx, s.in(r.Context), r, v, reason)
					return nil
				})
			}
			_ = plans.Wait()
			return actions.Batch(v.Title(), strings.Join(slices.Compact(slices.Clone(contexts)), ", "), items), nil
		},
	}}
}

func planItem(ctx context.Context, s state, r *model.Release, v verb.Verb, reason string) actions.Item {
	item := actions.Item{Name: s.nameOf(r)}
	if why := s.whyReadOnly(); why != "" {
		item.Err = errors.New(why)
		return item
	}
	request := requestFor(r, v)
	request.Override.Reason = reason
	item.Action, item.Err = s.options.Operator.PlanVerb(ctx, request)
	return item
}
