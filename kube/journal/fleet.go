package journal

import (
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// KindLease is the Lease of a migration.
const KindLease model.Kind = "Lease"

// Resources lists the kinds by which an unfinished migration shows in the fleet.
func Resources() []decode.Resource {
	v1 := []string{"v1"}
	return []decode.Resource{
		{Kind: model.KindMigration, APIKind: "ConfigMap", Plural: "configmaps", Versions: v1, LabelSelector: Label, Decoder: decode.Typed(decodeEntry)},
		{Kind: KindLease, Group: coordinationv1.GroupName, Plural: "leases", Versions: v1, LabelSelector: Label, Decoder: decode.Typed(decodeLease)},
	}
}

// entry is a journal, shown as a release.
type entry struct {
	model.Meta
	journal *Journal
}

func decodeEntry(meta model.Meta, object *corev1.ConfigMap) model.Object {
	if _, marked := object.Labels[Label]; !marked {
		return nil
	}
	journal, err := Parse(object.Data[Key])
	if err != nil {
		return &model.Malformed{Meta: meta, Problem: err.Error()}
	}
	journal.Saved, journal.Entry, journal.Ejected = nil, nil, nil
	return &entry{Meta: meta, journal: journal}
}

type lease struct {
	model.Meta
	expires time.Time
}

func decodeLease(meta model.Meta, object *coordinationv1.Lease) model.Object {
	if _, marked := object.Labels[Label]; !marked {
		return nil
	}
	return &lease{Meta: meta, expires: Expiry(object)}
}

// Expiry is when a Lease runs out, by its holder's clock.
func Expiry(l *coordinationv1.Lease) time.Time {
	if l.Spec.RenewTime == nil {
		return time.Time{}
	}
	return l.Spec.RenewTime.Add(time.Duration(ptr.Deref(l.Spec.LeaseDurationSeconds, 0)) * time.Second)
}

// ControllerStatus implements [model.ReleaseObject]. The plain Deployment is one side, and the
// release's pods the other; the canary side is the one that traffic is moving to.
func (e *entry) ControllerStatus(around model.Inputs) model.ControllerStatus {
	j := e.journal
	claim := model.ControllerStatus{Since: e.Changed, Step: j.Stage, Reported: model.Reported{
		Phase: j.phase(), Lifecycle: model.Running, Strategy: model.StrategyBlueGreen,
		Migration: &model.Migration{Release: e.Sibling(j.Release.Kind, j.Release.Name), Eject: j.Command == Eject, Undoing: j.Undoing},
	}}
	for _, title := range j.Stages {
		claim.Steps = append(claim.Steps, model.Step{Type: model.StepStage, Label: title})
	}
	if j.Service != "" {
		claim.Entry = e.Sibling(model.KindService, j.Service)
	}
	from, to := e.side(around.Read, Object{model.KindDeployment, j.Deployment}), e.side(around.Read, j.Counterpart)
	if claim.Stable, claim.Canary = from, to; !j.Inward() {
		claim.Stable, claim.Canary = to, from
	}
	claim.Size = model.Known(j.Replicas)
	if j.Stage >= 1 && j.Stage <= len(j.Stages) {
		claim.Message = j.Stages[j.Stage-1]
	}
	held, known := model.Get[*lease](around.Read.Optional(), e.Sibling(KindLease, Name(j.Deployment)))
	switch {
	case held != nil && held.expires.After(around.Now):
		claim.ValidUntil = held.expires
	case known:
		claim.ActionNeeded = fmt.Sprintf("half done: run `signalbox %s` again, or with --undo", j.Command)
		claim.Risks = e.leftPins(around.Read)
		for _, raised := range j.Minimums {
			claim.ActionNeeded += fmt.Sprintf("; %s %s still has a raised minimum", raised.Kind, raised.Name)
		}
	default:
		claim.ActionNeeded = fmt.Sprintf("half done, unless %s is still running it", j.By)
	}
	return claim
}

// leftPins finds the pins of a run that has ended without removing them.
func (e *entry) leftPins(read model.Reader) (risks []model.Risk) {
	for _, pin := range e.journal.Pins {
		if service, _ := model.Get[*model.Service](read, e.Sibling(model.KindService, pin.Service)); service != nil && pin.IsOn(service) {
			risks = append(risks, model.Risk{
				Object:  service.Ref,
				Message: fmt.Sprintf("%s still selects %s, and would go empty at the next change of template", service.Ref, pin.Label),
				Fix:     fmt.Sprintf("Run `signalbox %s` again or with --undo, or `%s`", e.journal.Command, pin.Removal(e.Namespace)),
			})
		}
	}
	return risks
}

// side leaves out a workload that does not exist, which in a migration is no gap.
func (e *entry) side(read model.Reader, object Object) model.SideRefs {
	ref := e.Sibling(object.Kind, object.Name)
	if workload, known := model.Get[*model.Workload](read, ref); workload == nil && known {
		return model.SideRefs{}
	}
	return model.SideRefs{Workload: ref}
}

func (j *Journal) phase() string {
	switch {
	case j.Undoing:
		return "Undoing"
	case j.Command == Eject:
		return "Ejecting"
	default:
		return "Migrating"
	}
}
