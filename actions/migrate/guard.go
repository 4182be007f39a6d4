package migrate

import (
	"context"
	"fmt"
	"slices"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// guardPrimary judges whether a Service's endpoints are the primary's pods, all of
// them ready and no others. The Deployment's status alone is only a claim.
func (m *migration) guardPrimary(ctx context.Context, s *survey, service model.Ref) (model.Verdict, error) {
	if s.primary == nil {
		return model.Verdict{}, actions.Refuse("Deployment %s was deleted during the migration", m.canary.Primary().Name)
	}
	query := m.canary.Beside(model.KindPod, model.OwnedBy(m.canary.Primary()))
	query.Selector = s.adoption.Selector().String()
	pods, err := kube.FindAll[*model.Pod](ctx, m.cluster, query)
	if err != nil {
		return model.Verdict{}, err
	}
	parts, err := kube.FindAll[*model.EndpointSlice](ctx, m.cluster, service.Beside(model.KindEndpointSlice, model.EndpointsOf(service.Name)))
	if err != nil {
		return model.Verdict{}, err
	}
	port := model.ServicePort{Name: s.adoption.Ports()[0].Name}
	verdict := model.GuardSwitch(pods, model.ReadyEndpoints(parts, &port), int(s.adoption.Replicas()))
	if status := s.primary.Status; verdict.Outcome == model.Safe && (status.ObservedGeneration < s.primary.Generation ||
		status.UpdatedReplicas < status.Replicas || status.AvailableReplicas < s.adoption.Replicas()) {
		verdict = model.Verdict{Outcome: model.Unsafe, Reason: fmt.Sprintf("%s, but not yet available", verdict.Reason)}
	}
	return verdict, nil
}

func (m *migration) enforce(ctx context.Context, s *survey, service model.Ref) error {
	verdict, err := m.guardPrimary(ctx, s, service)
	if err != nil {
		return err
	}
	return actions.Override{}.Enforce(verdict)
}

func stillSwitched(s *survey) error {
	if s.switched() {
		return nil
	}
	writer := "another writer"
	if writers := slices.DeleteFunc(decode.Writers(s.entry, "spec", "selector"), func(w string) bool { return w == kube.FieldManager }); len(writers) > 0 {
		writer = writers[0]
	}
	return actions.Refuse("%s set the selector of Service %s back to %s; stop it from managing that field",
		writer, s.entry.Name, model.Labels(s.entry.Spec.Selector))
}
