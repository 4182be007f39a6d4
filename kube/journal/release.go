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
		{Kind: model.KindMigration, APIKind: "ConfigMap", Plural: "configmaps", Versions: v1, LabelSelector: Label, Decoder: decode.Typed(decodeJournal)},
		{Kind: KindLease, Group: coordinationv1.GroupName, Plural: "leases", Versions: v1, LabelSelector: Label, Decoder: decode.Typed(decodeLease)},
	}
}

// release is a journal, shown among the Canaries and Rollouts.
type release struct {
	model.Meta
	journal *Journal
}

func decodeJournal(meta model.Meta, object *corev1.ConfigMap) model.Object {
	if _, marked := object.Labels[Label]; !marked {
		return nil
	}
	journal, err := Parse(object.Data[Key])
	if err != nil {
		return &model.Malformed{Meta: meta, Problem: err.Error()}
	}
	// The saved objects are large, and only a resumed run needs them.
	journal.Originals, journal.Entry, journal.Ejected = nil, nil, nil
	if journal.Manifest != nil {
		journal.Manifest.Objects = nil
	}
	return &release{Meta: meta, journal: journal}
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
func (r *release) ControllerStatus(inputs model.Inputs) model.ControllerStatus {
	j := r.journal
	status := model.ControllerStatus{Since: r.Changed, Step: j.Stage, Reported: model.Reported{
		Phase: j.phase(), Lifecycle: model.Running, Strategy: model.StrategyBlueGreen,
		Migration: &model.Migration{
			Release: r.Sibling(j.Release.Kind, j.Release.Name), Eject: j.Command == Eject, Undoing: j.Undoing,
			ResumeNeedsFile: j.NeedsFile(false), UndoNeedsFile: j.NeedsFile(true),
		},
	}}
	for _, title := range j.Stages {
		status.Steps = append(status.Steps, model.Step{Type: model.StepStage, Label: title})
	}
	if j.Service != "" {
		status.AppService = r.Sibling(model.KindService, j.Service)
	}
	status.Stable, status.Canary = r.side(inputs.Read, Object{model.KindDeployment, j.Deployment}), r.side(inputs.Read, j.ControllerWorkload)
	if !j.TowardController() {
		status.Stable, status.Canary = status.Canary, status.Stable
	}
	status.Size = model.Known(j.Replicas)
	if j.Stage >= 1 && j.Stage <= len(j.Stages) {
		status.Message = j.Stages[j.Stage-1]
	}
	lock, known := model.Get[*lease](inputs.Read.Optional(), r.Sibling(KindLease, Name(j.Deployment)))
	switch {
	case lock != nil && lock.expires.After(inputs.Now):
		status.ValidUntil = lock.expires
	case known:
		status.ActionNeeded = "half done: run " + j.HowToFinish(r.Namespace)
		status.Risks = r.remainingPins(inputs.Read)
		for _, raised := range j.Minimums {
			status.ActionNeeded += fmt.Sprintf("; %s %s still has a raised minimum", raised.Kind, raised.Name)
		}
	default:
		status.ActionNeeded = fmt.Sprintf("half done, unless %s is still running it", j.By)
	}
	return status
}

// remainingPins finds the pins that a stopped run has left on Services.
func (r *release) remainingPins(read model.Reader) (risks []model.Risk) {
	for _, pin := range r.journal.Pins {
		if service, _ := model.Get[*model.Service](read, r.Sibling(model.KindService, pin.Service)); service != nil && pin.IsOn(service) {
			risks = append(risks, model.Risk{
				Object:  service.Ref,
				Message: fmt.Sprintf("%s still selects %s, and would go empty at the next change of template", service.Ref, pin.Label),
				Fix:     fmt.Sprintf("Run %s, or `%s`", r.journal.HowToFinish(r.Namespace), pin.Removal(r.Namespace)),
			})
		}
	}
	return risks
}

// side leaves out a workload that does not exist, which is normal during a migration.
func (r *release) side(read model.Reader, object Object) model.SideRefs {
	ref := r.Sibling(object.Kind, object.Name)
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
