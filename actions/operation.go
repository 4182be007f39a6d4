package actions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// conflictTimeout is how long a write is retried after conflicts.
const conflictTimeout = 15 * time.Second

// The facts that a [Batch] repeats.
const factImage, factEffect, factTraffic, factChecks = "Image", "Effect", "Traffic", "Checks"

// Request is what every operation on a release starts from.
type Request struct {
	Release  model.Ref
	Expected Expectation
	Override Override
	// Advances is set if the operation gives the canary more traffic. The canary's errors are then read from Prometheus.
	Advances bool
}

// Operation is an action on one release. Its checks run when it is planned, and again
// on fresh evidence just before each try at its write.
type Operation struct {
	Cluster *kube.Cluster
	// Shown is the release as the plan describes it.
	Shown    *model.Release
	Override Override
	// Expected binds the write to what the plan showed.
	Expected Expectation
	// Precondition says why the operation makes no sense for a release, or returns nil. Nothing
	// overrides it.
	Precondition func(*model.Release) *Finding
	// Guard judges where traffic would go. It may be nil.
	Guard func(*model.Release) model.Verdict

	verb     string
	advances bool
	findings []Finding
}

// NewOperation rereads a release, and binds an operation to its revision.
func NewOperation(ctx context.Context, cluster *kube.Cluster, verb string, request Request) (*Operation, error) {
	release, err := read(ctx, cluster, feed.Selection{Ref: request.Release, Measure: request.Advances})
	if err != nil {
		return nil, err
	}
	if err := RequireControlled(release); err != nil {
		return nil, err
	}
	o := &Operation{Cluster: cluster, Shown: release, Override: request.Override, Expected: ExpectRevision(release), verb: verb, advances: request.Advances}
	if release.Revision() == "" {
		o.Add(Finding{Severity: Unknown, Name: "unknown-revision", Message: release.Summary})
	} else if change := request.Expected.outdated(release); change != "" {
		o.Add(Finding{Severity: Unsafe, Name: "changed", Message: change, Fix: "Look at the release again, and decide on what it is now"})
	}
	return o, nil
}

// RequireControlled refuses a migration's journal, which is listed among the releases and has no controller.
func RequireControlled(r *model.Release) error {
	if r.Kind.IsControlled() {
		return nil
	}
	return Refuse("%s is an unfinished migration, not a Canary or a Rollout; `signalbox get %s -n %s` says how to finish or undo it", r.Path(), r.Name, r.Namespace)
}

// Add adds findings to the plan.
func (o *Operation) Add(findings ...Finding) { o.findings = append(o.findings, findings...) }

// Note adds a finding that stops nothing.
func (o *Operation) Note(name, format string, args ...any) {
	o.Add(Finding{Name: name, Message: fmt.Sprintf(format, args...)})
}

// Refusal is a finding that stops a plan.
func Refusal(name, fix, format string, args ...any) *Finding {
	return &Finding{Severity: Unsafe, Name: name, Message: fmt.Sprintf(format, args...), Fix: fix}
}

// CheckPrecondition checks the precondition, and reports whether planning may go on.
func (o *Operation) CheckPrecondition() bool {
	if !o.blocked() {
		if refusal := o.Precondition(o.Shown); refusal != nil {
			o.Add(*refusal)
		}
	}
	return !o.blocked()
}

func (o *Operation) blocked() bool { return slices.ContainsFunc(o.findings, Finding.Blocks) }

// Permission is the permission to do something to the release itself.
func (o *Operation) Permission(verb, subresource string) kube.Permission {
	return kube.Permission{Verb: verb, Kind: o.Shown.Kind, Subresource: subresource, Namespace: o.Shown.Namespace}
}

// Script is the part of a plan that differs from one operation to the next.
type Script struct {
	// Effect says what changes for traffic, and Outcome what is true afterwards.
	Effect, Outcome string
	Facts           []Fact
	Permissions     []kube.Permission
	Stages          []Stage
	// NeedsNoController is set if the effect does not depend on the controller.
	NeedsNoController bool
	// MustServe makes it a failure if the app is harmed afterwards, or if that cannot be read.
	MustServe bool
	// Verify checks, on the last reading, that Outcome is still true. It may return a sentence
	// on what is left to do, and may be nil.
	Verify func(*model.Release) (remark string, err error)
}

// Action completes the plan. It has no stages if anything stops it.
func (o *Operation) Action(ctx context.Context, script Script) (Action, error) {
	r := o.Shown
	if len(script.Stages) > 0 && !o.blocked() {
		if o.Guard != nil {
			o.Add(o.Override.Findings("not-ready", o.Guard(r), "Wait until the pods are ready, or override with --force --reason TEXT")...)
		}
		if o.advances {
			o.Add(o.Override.Findings(string(model.FailingBackend), model.GuardTraffic(r), "Abort it, or override with --force --reason TEXT")...)
		}
		access, err := CheckAccess(ctx, o.Cluster, append(script.Permissions, o.Override.Permissions(r.Ref)...)...)
		if err != nil {
			return nil, err
		}
		o.Add(access...)
		if why := r.Control.Inactive; why != "" && !script.NeedsNoController {
			o.Note("controller-inactive", "%s, so the write is only stored", why)
			script.Effect = "none until the controller acts again; then " + script.Effect
		}
		script.Stages = append(script.Stages, o.readResult(script))
	}
	plan := Plan{
		Verb: o.verb, Subject: r.Kind.Short() + " " + r.Path(), Context: o.Cluster.Context, Findings: o.findings, Outcome: script.Outcome,
		Facts: slices.DeleteFunc(slices.Concat(
			[]Fact{{factImage, r.ImageChange()}, {"Revision", r.Revision()}, {"Origin", r.Origin.String()}},
			script.Facts,
			[]Fact{{factEffect, script.Effect}, {"Ready", fmt.Sprintf("stable %s, canary %s", r.Stable.Fraction(), r.Canary.Fraction())}},
			o.trafficFacts(),
			[]Fact{{"Reason", o.Override.Reason}},
		), func(f Fact) bool { return f.Value == "" }),
	}
	if o.blocked() {
		script.Stages = nil
	}
	return Sequence(plan, script.Stages...), nil
}

// trafficFacts are what a person needs in order to judge the canary.
func (o *Operation) trafficFacts() []Fact {
	const maxChecks = 3
	r := o.Shown
	if !o.advances || !r.HasTraffic() {
		return nil
	}
	facts, checks := []Fact{{factTraffic, r.Traffic.Summary()}}, r.MetricChecks()
	if o.Cluster.Prometheus.IsOff() {
		facts = nil
	}
	slices.SortStableFunc(checks, func(a, b model.Check) int { return cmp.Compare(urgency(a), urgency(b)) })
	texts := []string{r.FailedChecks()}
	for _, check := range checks[:min(len(checks), maxChecks)] {
		texts = append(texts, check.Text())
	}
	if len(checks) > maxChecks {
		texts = append(texts, fmt.Sprintf("and %d more", len(checks)-maxChecks))
	}
	return append(facts, Fact{factChecks, strings.TrimPrefix(strings.Join(texts, "; "), "; ")})
}

// urgency puts the checks that fail first, and then those with no value.
func urgency(c model.Check) int {
	switch {
	case c.Fails():
		return 0
	case !c.Value.IsKnown():
		return 1
	default:
		return 2
	}
}

// Write is the stage that makes the operation's write, and records it under an Event
// reason. write must be conditional on the version of the release that it is given.
// The Event's text is eventMessage followed by " revision DIGEST".
func (o *Operation) Write(title, reason, eventMessage string, write func(context.Context, *model.Release) error) Stage {
	return Stage{Title: title, Run: func(ctx context.Context, report Reporter) error {
		err := RetryConflicts(ctx, func(ctx context.Context) error {
			release, err := o.recheck(ctx)
			if err != nil {
				return err
			}
			// Not cancellable: an interrupted write could still land, and go unreported.
			return write(context.WithoutCancel(ctx), release)
		})
		if err == nil {
			o.Override.Record(ctx, o.Cluster, &o.Shown.Meta, report, reason, fmt.Sprintf("%s revision %s", eventMessage, o.Shown.Revision()))
		}
		return err
	}}
}

func (o *Operation) recheck(ctx context.Context) (*model.Release, error) {
	release, err := read(ctx, o.Cluster, feed.Selection{Ref: o.Shown.Ref, Measure: o.advances})
	if err != nil {
		return nil, err
	}
	if release.Revision() == "" {
		return nil, CannotTell("the revision cannot be read: %s; nothing was written", release.Summary)
	}
	if change := o.Expected.outdated(release); change != "" {
		return nil, Refuse("%s since the plan was shown; nothing was written", change)
	}
	if refusal := o.Precondition(release); refusal != nil {
		return nil, Refuse("%s; nothing was written", refusal.Message)
	}
	if o.Guard != nil {
		err = o.Override.Enforce(o.Guard(release))
	}
	return release, cmp.Or(err, o.Override.Enforce(model.GuardTraffic(release)))
}

// RetryConflicts repeats a read and a conditional write while other writers get in between.
func RetryConflicts(ctx context.Context, attempt func(context.Context) error) error {
	var last error
	err := Await(ctx, conflictTimeout, func(ctx context.Context) (bool, error) {
		last = attempt(ctx)
		if apierrors.IsConflict(last) {
			return false, nil
		}
		return true, last
	})
	if errors.Is(err, ErrTimeout) {
		return CannotTell("the write kept conflicting with another writer: %w", last)
	}
	return err
}

// IgnoreConflict is for a write that the next poll repeats anyway.
func IgnoreConflict(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return err
}
