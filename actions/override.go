package actions

import (
	"context"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// Override is what a person adds to a write: why they make it, and whether it goes
// ahead although a guard says no. The zero value overrides nothing.
type Override struct {
	Force  bool
	Reason string
}

// Findings turns a guard's verdict into the findings of a plan.
func (o Override) Findings(name string, verdict model.Verdict, fix string) []Finding {
	finding := Finding{Severity: Unsafe, Name: name, Message: verdict.Reason, Fix: fix, Overridable: true}
	switch {
	case verdict.Outcome == model.Safe:
		return nil
	case o.Force:
		finding = o.Waive(finding)
	case verdict.Outcome == model.CannotTell:
		finding.Severity = Unknown
	}
	return []Finding{finding}
}

// Waive turns a finding that stops a plan into a note.
func (o Override) Waive(finding Finding) Finding {
	return Finding{Name: finding.Name, Message: finding.Message + "; overridden: " + o.Reason}
}

// Enforce turns a guard's verdict into an error, or nil.
func (o Override) Enforce(verdict model.Verdict) error {
	switch {
	case verdict.Outcome == model.Safe, o.Force:
		return nil
	case verdict.Outcome == model.Unsafe:
		return Refuse("%s", verdict.Reason)
	default:
		return CannotTell("%s", verdict.Reason)
	}
}

// Record leaves an Event that says who did what to a release, and why. The write has
// been made by then, so a failure is only reported.
func (o Override) Record(ctx context.Context, cluster *kube.Cluster, release *model.Meta, report Reporter, reason, what string) {
	ctx = context.WithoutCancel(ctx)
	message := cluster.User(ctx) + " " + what
	if o.Force {
		message += ", overriding guards"
	}
	if o.Reason != "" {
		message += ": " + o.Reason
	}
	if err := cluster.CreateEvent(ctx, release, reason, message); err != nil {
		report.Detail("no Event was recorded: " + err.Error())
	}
}

// Permissions is what an override needs, since it must leave an Event.
func (o Override) Permissions(release model.Ref) []kube.Permission {
	if !o.Force {
		return nil
	}
	return []kube.Permission{{Verb: "create", Kind: release.Kind.Events(), Namespace: release.Namespace}}
}
