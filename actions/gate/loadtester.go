package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

// opening approves through Flagger's loadtester. Its gate is a bare flag that lets
// any revision through for as long as it is set, so it is held open only until
// Flagger has moved, and the release is watched all that time.
type opening struct {
	cluster  *kube.Cluster
	release  *model.Release
	gate     model.Gate
	seen     Seen
	override actions.Override

	// keepers are the loadtester gates that must all say yes in one tick.
	keepers []model.Gate
	// touched are the pods whose flag may be open.
	touched []kube.PodPort
}

func (o *opening) plan(ctx context.Context, plan actions.Plan) (actions.Action, error) {
	var permissions []kube.Permission
	for _, gate := range o.release.Gates {
		if gate.Type == o.gate.Type && gate.Operable() {
			o.keepers = append(o.keepers, gate)
			permissions = append(permissions, kube.Permission{
				Verb: "create", Kind: model.KindPod, Subresource: "proxy", Namespace: gate.Service.Namespace,
			})
		}
	}
	if len(o.keepers) == 0 {
		plan.Findings = append(plan.Findings, inoperable(o.gate, "it is not a gate of Flagger's loadtester"))
		return actions.Sequence(plan), nil
	}
	access, err := actions.CheckAccess(ctx, o.cluster, slices.Compact(permissions)...)
	if err != nil {
		return nil, err
	}
	plan.Findings = slices.Concat(plan.Findings, access, o.otherGates())
	if plan.Blocked() != nil {
		return actions.Sequence(plan), nil
	}
	pods, err := o.pods(ctx)
	if empty, is := errors.AsType[noPodsError](err); is {
		plan.Findings = append(plan.Findings, inoperable(empty.gate, empty.Error()))
		return actions.Sequence(plan), nil
	}
	if err != nil {
		return nil, err
	}
	return actions.Sequence(plan,
		actions.Stage{Title: "Open the gate on " + countPods(pods) + " of " + o.keepers[0].Service.Path(), Run: o.open},
		actions.Stage{Title: fmt.Sprintf("See Flagger move on (it looks every %s)", model.Age(o.release.Interval)), Run: o.hold},
		actions.Stage{Title: "Close the gate again", Run: o.close, Always: true},
	), nil
}

func inoperable(gate model.Gate, why string) actions.Finding {
	return actions.Finding{
		Gravity: actions.Unsafe, Name: "inoperable-gate",
		Message: fmt.Sprintf("signalbox cannot operate gate %s at %s: %s", gate.Name, gate.URL, why),
		Fix:     "Open it in the system that answers at that URL",
	}
}

// otherGates warns of the gates that this opening passes too, or cannot.
func (o *opening) otherGates() []actions.Finding {
	lastStep := o.gate.Type == model.GateTrafficIncrease && o.release.NextWeight() == o.release.Share
	var notes []actions.Finding
	for _, gate := range o.release.Gates {
		sameTick := gate.Type == o.gate.Type || (lastStep && gate.Type == model.GatePromotion)
		switch {
		case !sameTick, gate.State == model.GateOpen, gate.Operable() && gate.Name == o.gate.Name:
		case gate.Operable() && (gate.Type == o.gate.Type || gate.Service == o.gate.Service):
			notes = append(notes, actions.Finding{
				Name: "shared-gate", Message: fmt.Sprintf("this also passes %s (%s)", gate.Name, gate.Type),
			})
		case gate.Type == o.gate.Type:
			notes = append(notes, actions.Finding{
				Name: "other-gate", Message: fmt.Sprintf("%s at %s must say yes too, and signalbox cannot operate it", gate.Name, gate.URL),
			})
		}
	}
	return notes
}

type noPodsError struct{ gate model.Gate }

func (e noPodsError) Error() string {
	return fmt.Sprintf("no ready pod is behind port %d of Service %s", e.gate.Port, e.gate.Service.Path())
}

// pods lists every pod that Flagger's call may reach. Each keeps its own flags.
func (o *opening) pods(ctx context.Context) ([]kube.PodPort, error) {
	var all []kube.PodPort
	for _, keeper := range o.keepers {
		pods, err := o.cluster.PodsBehind(ctx, keeper.Service, keeper.Port)
		if err != nil {
			return nil, err
		}
		if len(pods) == 0 {
			return nil, noPodsError{keeper}
		}
		for _, pod := range pods {
			if !slices.Contains(all, pod) {
				all = append(all, pod)
			}
		}
	}
	return all, nil
}

func (o *opening) open(ctx context.Context, say actions.Say) error {
	release, err := actions.Reread(ctx, o.cluster, o.release.Ref)
	if err != nil {
		return err
	}
	if change := o.seen.outdated(release); change != "" {
		return actions.Refuse("%s since the plan was shown; the gate was not opened", change)
	}
	if err := o.override.Enforce(model.GuardGate(release, o.gate.Type)); err != nil {
		return err
	}
	deed := fmt.Sprintf("approved revision %s at %s (%s)", release.Revision(), o.gate.Type, o.gate.Name)
	if err := o.override.Record(ctx, o.cluster, &release.Meta, "Approved", deed); err != nil {
		if o.override.Given() {
			return fmt.Errorf("an override must be on record: %w", err)
		}
		say("no Event was recorded: " + err.Error())
	}
	return o.openNewPods(ctx)
}

func (o *opening) openNewPods(ctx context.Context) error {
	pods, err := o.pods(ctx)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		if slices.Contains(o.touched, pod) {
			continue
		}
		// Noted first, and never cut short: an opening that is still on its way could
		// otherwise land after the closing.
		o.touched = append(o.touched, pod)
		if err := o.cluster.SetFlag(context.WithoutCancel(ctx), pod, o.release.Ref, flagger.FlagOf(o.gate.Type), true); err != nil {
			return err
		}
	}
	return nil
}

// hold keeps the gate open until Flagger has passed it, and no longer than the
// release stays what was approved.
func (o *opening) hold(ctx context.Context, say actions.Say) error {
	// Blue/green asks for promotion twice, and only on every second tick.
	patience := 2*o.release.Interval + 20*time.Second
	if o.gate.Type == model.GatePromotion {
		patience += 3 * o.release.Interval
	}
	err := actions.Await(ctx, patience, func(ctx context.Context) (bool, error) {
		release, err := actions.Reread(ctx, o.cluster, o.release.Ref)
		if err != nil {
			return false, err
		}
		say(release.Phase)
		if moved, err := o.judge(release); moved || err != nil {
			return moved, err
		}
		return false, o.openNewPods(ctx)
	})
	if errors.Is(err, actions.ErrTimeout) {
		return actions.CannotTell("Flagger did not move on within %s; is it running, and are the pods ready?", patience)
	}
	return err
}

func (o *opening) judge(release *model.Release) (moved bool, err error) {
	_, waiting := release.WaitingAt()
	if change := o.seen.replaced(release); change != "" {
		if o.passed(release) {
			return false, actions.Refuse("%s: it changed while the gate was open, and may have got through unapproved", change)
		}
		return false, actions.Refuse("%s: it changed while the gate was open", change)
	}
	switch {
	case release.Stage == model.StageFailed:
		return false, actions.Refuse("the release failed while the gate was open: %s", release.Summary)
	case o.passed(release):
		return true, nil
	case o.gate.Type == model.GatePromotion && !waiting, release.Step < o.release.Step && o.gate.Type != model.GatePromotion:
		return false, actions.Refuse("Flagger restarted the run while the gate was open")
	default:
		return false, o.override.Enforce(model.GuardGate(release, o.gate.Type))
	}
}

func (o *opening) passed(release *model.Release) bool {
	switch o.gate.Type {
	case model.GateRollout:
		return release.Stage != model.StageQueued
	case model.GateTrafficIncrease:
		return release.Step > o.release.Step || release.Phase != o.release.Phase
	default:
		return release.Stage == model.StagePromoting || release.Stage == model.StageSucceeded
	}
}

func (o *opening) close(ctx context.Context, say actions.Say) error {
	if len(o.touched) == 0 {
		say("it was never opened")
		return nil
	}
	var lastErr error
	open := slices.Clone(o.touched)
	err := actions.Await(ctx, 10*time.Second, func(ctx context.Context) (bool, error) {
		open = slices.DeleteFunc(open, func(pod kube.PodPort) bool {
			err := o.cluster.SetFlag(ctx, pod, o.release.Ref, flagger.FlagOf(o.gate.Type), false)
			// A pod that is gone took its flags with it.
			if err != nil && !apierrors.IsNotFound(err) {
				lastErr = err
				return false
			}
			return true
		})
		return len(open) == 0, nil
	})
	if err == nil {
		say("closed on " + countPods(o.touched))
		return nil
	}
	names := make([]string, len(open))
	for i, pod := range open {
		names[i] = pod.Pod
	}
	return actions.CannotTell("THE GATE MAY STILL BE OPEN, for any revision (%w); `kubectl -n %s delete pod %s` closes it",
		lastErr, open[0].Namespace, strings.Join(names, " "))
}

func countPods(pods []kube.PodPort) string {
	if len(pods) == 1 {
		return "1 pod"
	}
	return fmt.Sprintf("%d pods", len(pods))
}
