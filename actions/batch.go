package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Item is one release's part in a [Batch]: its action, or why it has none.
type Item struct {
	Name   string
	Action Action
	Err    error
}

// Batch does one thing to several releases at once. Each keeps its own guards and precondition,
// and one that is refused is left out, and stops no other.
func Batch(verb, context string, items []Item) Action {
	b := batch{plan: Plan{Verb: verb, Context: context}}
	for _, item := range items {
		var plan Plan
		if item.Err == nil {
			plan = item.Action.Plan()
		}
		for _, finding := range plan.Findings {
			if finding.Blocks() {
				item.Err = cmp.Or(item.Err, errors.New(finding.Message))
			} else {
				b.plan.Findings = append(b.plan.Findings, Finding{Name: item.Name, Message: finding.Message})
			}
		}
		switch {
		case item.Err != nil:
			b.plan.Findings = append(b.plan.Findings, Finding{Name: item.Name, Message: "left out: " + item.Err.Error()})
		case len(plan.Stages) == 0:
			b.plan.Findings = append(b.plan.Findings, Finding{Name: item.Name, Message: "left out: " + plan.Outcome})
		default:
			b.items = append(b.items, item)
			b.plan.Stages = append(b.plan.Stages, item.Name+": "+summary(plan))
		}
	}
	if len(b.items) == 0 {
		b.plan.Findings = append(b.plan.Findings, *Refusal("none-left", "", "every release is left out"))
	}
	b.plan.Subject = fmt.Sprintf("%d of %d releases", len(b.items), len(items))
	b.plan.Outcome = fmt.Sprintf("It is done for %s.", b.plan.Subject)
	return b
}

// summary has the facts on which a person decides.
func summary(plan Plan) string {
	var parts []string
	for _, fact := range plan.Facts {
		if slices.Contains([]string{factImage, factEffect, factTraffic, factChecks}, fact.Label) {
			parts = append(parts, fact.Value)
		}
	}
	return strings.Join(parts, "; ")
}

type batch struct {
	plan  Plan
	items []Item
}

func (b batch) Plan() Plan { return b.plan }

// Apply reports each release as a stage.
func (b batch) Apply(ctx context.Context, report Reporter) error {
	progress, errs := make(chan Progress), make([]error, len(b.items))
	var running sync.WaitGroup
	for i, item := range b.items {
		running.Go(func() {
			plan := item.Action.Plan()
			outcome := plan.Outcome
			err := item.Action.Apply(ctx, func(p Progress) {
				outcome = cmp.Or(p.Outcome, outcome)
				progress <- Progress{Stage: i, Detail: plan.Stages[p.Stage]}
			})
			if err != nil {
				outcome, errs[i] = "failed", fmt.Errorf("%s: %w", item.Name, err)
			}
			progress <- Progress{Stage: i, Done: err == nil, Detail: outcome}
		})
	}
	go func() {
		running.Wait()
		close(progress)
	}()
	for p := range progress {
		report(p)
	}
	return errors.Join(errs...)
}
