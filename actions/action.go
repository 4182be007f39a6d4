// Package actions holds every write that signalbox makes. Each is planned first,
// so that a person can read it, and then applied behind guards that reread
// their evidence.
package actions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/model"
)

// Action is a write that has been planned and not yet made.
type Action interface {
	Plan() Plan
	// Apply carries the plan out, and reports as it goes. If ctx ends, it stops at a
	// safe point and tidies up before it returns, so callers must wait for it.
	Apply(ctx context.Context, report Reporter) error
}

// Plan is what a person is shown before they agree.
type Plan struct {
	// Verb labels the button, as in "Approve".
	Verb string
	// Subject is what is acted on, as in "Canary shop/cart".
	Subject string
	// Release is the Canary or Rollout that a migration creates or removes.
	Release model.Ref
	// Context is the kubeconfig context that will be written to.
	Context string
	Facts   []Fact
	// Stages are what Apply will do, in order. With none, there is nothing to do.
	Stages   []string
	Findings []Finding
	// Outcome is what is true once Apply has succeeded, in a sentence. A [Progress] may replace it.
	Outcome string
}

// Fact is one labelled line of a plan, as in "Image: cart:1.8.2 → cart:1.9.0".
type Fact struct{ Label, Value string }

// Severity says what a finding means for its plan.
type Severity int

// The severities.
const (
	// Note is worth knowing, and stops nothing.
	Note Severity = iota
	// Unknown stops the plan, because a guard lacks its evidence.
	Unknown
	// Unsafe stops the plan, because a guard says no.
	Unsafe
)

// Finding is something that planning turned up.
type Finding struct {
	Severity Severity
	// Name identifies the check, as in "port-mismatch".
	Name    string
	Message string
	// Fix is what would make the finding go away.
	Fix string
	// Diff shows what would be lost, a line each.
	Diff []string
	// Overridable is set if an [Override] lifts it.
	Overridable bool
}

// Blocks reports whether the finding stops its plan.
func (f Finding) Blocks() bool { return f.Severity != Note }

// Blocked returns why the plan may not be applied, or nil.
func (p Plan) Blocked() error {
	var names []string
	kind := ErrCannotTell
	for _, finding := range p.Findings {
		if finding.Blocks() && !slices.Contains(names, finding.Name) {
			names = append(names, finding.Name)
		}
		if finding.Severity == Unsafe {
			kind = ErrRefused
		}
	}
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s; nothing was written", kind, strings.Join(names, ", "))
}

// Overridable reports whether the plan is stopped, and only by what an [Override] lifts.
func (p Plan) Overridable() bool {
	return p.Blocked() != nil && !slices.ContainsFunc(p.Findings, func(f Finding) bool { return f.Blocks() && !f.Overridable })
}

// The kinds of failure that callers tell apart.
var (
	// ErrRefused means that a guard said no, or that a write did not have its effect.
	ErrRefused = errors.New("refused")
	// ErrCannotTell means that evidence was missing or did not come in time.
	ErrCannotTell = errors.New("cannot tell")
	// ErrBadInput means that the request itself is wrong.
	ErrBadInput = errors.New("bad input")
	// ErrInterrupted means that a person stopped the action.
	ErrInterrupted = errors.New("interrupted")
)

// Refuse returns an [ErrRefused] with its reason.
func Refuse(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrRefused, fmt.Errorf(format, args...))
}

// CannotTell returns an [ErrCannotTell] with its reason.
func CannotTell(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrCannotTell, fmt.Errorf(format, args...))
}

// BadInput returns an [ErrBadInput] whose text is the reason alone.
func BadInput(format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), ErrBadInput}
}

// Failed returns an [ErrRefused] whose text is the reason alone, for a write that was made and did not end well.
func Failed(format string, args ...any) error {
	return kindError{fmt.Errorf(format, args...), ErrRefused}
}

// kindError is one of the kinds of failure, and does not say so in its text.
type kindError struct {
	error
	kind error
}

func (e kindError) Unwrap() []error { return []error{e.kind, e.error} }
