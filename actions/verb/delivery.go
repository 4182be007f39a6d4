package verb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/delivery"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// applyTimeout is how long a tool may take to finish the apply that it has begun.
const applyTimeout = time.Minute

// written is a field that a verb changes.
type written struct {
	object model.Ref
	field  model.Field
}

func specField(name string) model.Field { return model.Field{Path: []string{"spec", name}} }

// CanSuspendDelivery reports whether a verb takes [Request.SuspendDelivery].
func (v Verb) CanSuspendDelivery() bool { return v == Undo || v == Pause || v == Abort || v == Fix }

// noteWrittenField notes a field that a tool may put back.
func (p planner) noteWrittenField(object model.Ref, field model.Field) {
	if !object.IsZero() {
		*p.written = append(*p.written, written{object, field})
	}
}

// checkDelivery says when each written field will be put back, or else suspends what would do so.
func (p planner) checkDelivery(ctx context.Context, script *actions.Script, request Request) error {
	var seen []model.Ref
	for _, w := range *p.written {
		object, err := p.Cluster.Get(ctx, w.object)
		if err != nil {
			return err
		}
		meta := decode.Meta(w.object.Kind, object)
		origin, d, err := feed.ReadDelivery(ctx, p.Cluster, meta.Kind, object)
		if err != nil {
			return err
		}
		owned := len(object.GetManagedFields()) == 0 || decode.Writers(object, w.field.Path...).Includes(origin.Tool)
		switch {
		case origin.Tool == "", slices.Contains(seen, origin.Object):
		case request.SuspendDelivery:
			seen = append(seen, origin.Object)
			p.suspendDelivery(script, origin, d)
		case slices.Contains(meta.IgnoredBy, origin.Tool):
		case owned && (d == nil || !d.Leaves(&meta, w.field)):
			p.Add(putBack(w, origin, d, request.Verb))
		case request.Verb.CanSuspendDelivery():
			p.Note("gitops", "%s leaves %s of %s alone, so it is not put back", origin.Name(), w.field, w.object)
		}
		if fields, sets := map[Verb]string{Undo: "the template's fields", Fix: w.field.String()}[request.Verb]; sets && origin.Tool == model.Helm {
			script.Stages = append(script.Stages, p.disown(w.object, fields))
		}
	}
	if request.SuspendDelivery && seen == nil {
		p.Note("gitops", "nothing that this changes is delivered by Flux or Argo CD, so nothing is suspended")
	}
	return nil
}

func putBack(w written, origin model.Origin, d *model.Delivery, v Verb) actions.Finding {
	when := "at its next sync, which may be within seconds"
	switch {
	case origin.Tool == model.Helm:
		when = "at the next helm upgrade"
	case d == nil:
	case d.Suspended:
		when = "once it is resumed"
	case !d.CorrectsDrift && d.Tool == model.FluxHelm:
		when = "at its next upgrade"
	case !d.CorrectsDrift:
		when = "at its next sync"
	case d.Interval > 0:
		when = "within " + model.Duration(d.Interval)
	default:
		when = "within seconds, as it heals itself"
	}
	finding := actions.Finding{
		Name: "gitops", Message: fmt.Sprintf("%s will put %s of %s back %s", origin.Name(), w.field, w.object, when), Fix: "Make the same change at its source",
	}
	if v.CanSuspendDelivery() && d != nil && d.Automated && !d.Suspended {
		finding.Fix += ", or add --suspend-delivery, which also stops " + othersOf(d, w.object)
	}
	return finding
}

// othersOf names the first few other workloads that a delivery has, and counts its objects.
func othersOf(d *model.Delivery, own model.Ref) string {
	const named = 3
	var apps []string
	for _, ref := range d.Objects {
		isWorkload := slices.Contains([]model.Kind{
			model.KindDeployment, model.KindRollout, model.KindDaemonSet, "StatefulSet", "CronJob", model.KindKustomization, model.KindHelmRelease, model.KindApplication,
		}, ref.Kind)
		if isWorkload && ref.Path() != own.Path() && !slices.Contains(apps, ref.Path()) {
			apps = append(apps, ref.Path())
		}
	}
	text := fmt.Sprintf("changes to its %d objects", len(d.Objects))
	switch {
	case len(d.Objects) == 0:
		return "every other change that it would make"
	case len(apps) == 0:
		return text
	case len(apps) > named:
		return fmt.Sprintf("%s, among them %s and %d more workloads", text, strings.Join(apps[:named], ", "), len(apps)-named)
	default:
		return text + ", among them " + strings.Join(apps, ", ")
	}
}

// suspendDelivery puts the suspension before the verb's own write.
func (p planner) suspendDelivery(script *actions.Script, origin model.Origin, d *model.Delivery) {
	name := origin.Name()
	switch {
	case origin.Tool == model.Helm:
		p.Note("gitops", "%s changes nothing until the next helm upgrade, so there is nothing to suspend", name)
		return
	case d == nil:
		p.Add(actions.Finding{Severity: actions.Unknown, Name: "gitops", Message: name + " cannot be read here", Fix: "Suspend it with its own tool, and leave the flag out"})
		return
	case (d.Suspended || !d.Automated) && len(d.Suspension.For) == 0:
		p.Note("gitops", "%s applies nothing by itself, and is left as it is", name)
		return
	case d.Tracking != nil || d.Owner.Kind == "ApplicationSet":
		p.Note("gitops", "%s is itself delivered, and its parent may end the suspension; `signalbox get` shows whether it lasts", name)
	}
	script.Facts = append(script.Facts, actions.Fact{Label: "Suspends", Value: fmt.Sprintf("%s until `signalbox resume`, which stops %s", name, othersOf(d, p.Shown.Ref))})
	script.Outcome += " " + name + " is suspended until `signalbox resume`."
	script.Permissions = append(script.Permissions, patchPermission(d.Ref))
	script.Stages[0].StateIfStopped = strings.TrimSpace(script.Stages[0].StateIfStopped + " " + name + " stays suspended; `signalbox resume` ends that.")
	script.Stages = slices.Insert(script.Stages, 0, actions.Stage{Title: "Suspend " + name, Run: func(ctx context.Context, report actions.Reporter) error {
		err := actions.RetryConflicts(ctx, func(ctx context.Context) error {
			object, err := p.Cluster.Get(ctx, d.Ref)
			if err != nil {
				return err
			}
			return p.Cluster.PatchAs(ctx, delivery.FieldManager, new(decode.Meta(d.Kind, object)), delivery.Suspend(object, p.Shown.Ref, p.Cluster.User(ctx), p.Cluster.Now())...)
		})
		if err != nil {
			return err
		}
		p.Override.Record(ctx, p.Cluster, &p.Shown.Meta, report, "DeliverySuspended", "suspended "+name)
		return p.awaitApplied(ctx, report, d.Ref)
	}})
}

// awaitApplied lets an apply end that began before the suspension.
func (p planner) awaitApplied(ctx context.Context, report actions.Reporter, ref model.Ref) error {
	err := actions.Await(ctx, applyTimeout, func(ctx context.Context) (bool, error) {
		d, err := find[*model.Delivery](ctx, p, ref)
		if err == nil && d.Applying {
			report.Detail("waiting for the apply that is under way")
			return false, nil
		}
		return true, err
	})
	if errors.Is(err, actions.ErrTimeout) {
		report.Detail("it is still applying, and may put the change back once")
		return nil
	}
	return err
}

// resumeDeliveries ends the suspensions that were made for the release.
func (p planner) resumeDeliveries(script *actions.Script) {
	for _, ref := range p.Shown.SuspendedDeliveries {
		name, outcome := model.Origin{Object: ref}.Name(), ""
		p.Note("gitops", "%s then applies what Git has, and so puts back an undo that Git does not have", name)
		script.Permissions = append(script.Permissions, patchPermission(ref))
		script.Stages = append(script.Stages, actions.Stage{Title: "Resume " + name, Run: func(ctx context.Context, report actions.Reporter) error {
			err := actions.RetryConflicts(ctx, func(ctx context.Context) error {
				object, err := p.Cluster.Get(ctx, ref)
				if err != nil {
					return err
				}
				fields, others := delivery.Resume(object, p.Shown.Ref)
				if outcome = name + " is no longer suspended."; len(others) > 0 {
					outcome = fmt.Sprintf("%s stays suspended, for %s.", name, others[0].Path())
				}
				return p.Cluster.PatchAs(ctx, delivery.FieldManager, new(decode.Meta(ref.Kind, object)), fields...)
			})
			if err == nil {
				p.Override.Record(ctx, p.Cluster, &p.Shown.Meta, report, "DeliveryResumed", "resumed "+name)
			}
			return err
		}})
		verify := script.Verify
		script.Verify = func(r *model.Release) (remark string, err error) {
			if verify != nil {
				remark, err = verify(r)
			}
			return strings.TrimSpace(remark + " " + outcome), err
		}
	}
}

// disown keeps the next helm upgrade from conflicting with what an undo or a fix wrote.
func (p planner) disown(ref model.Ref, fields string) actions.Stage {
	return actions.Stage{Title: "Leave " + fields + " to Helm", Run: func(ctx context.Context, _ actions.Reporter) error {
		return actions.RetryConflicts(ctx, func(ctx context.Context) error {
			object, err := p.Cluster.Metadata(ctx, ref)
			if err != nil {
				return err
			}
			kube.Disown(object, "")
			_, err = p.Cluster.Patch(ctx, new(decode.Meta(ref.Kind, object)), kube.Set(object.ManagedFields, "metadata", "managedFields"))
			return err
		})
	}}
}
