package argo

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/signalbox-console/signalbox/kube/decode"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// newPin stands in for the hash that the controller will give the first revision.
const newPin = "new"

// checkTakeOver projects who would answer once the app's Services are pinned to the Rollout's pods.
func (m *Migration) checkTakeOver(ctx context.Context) (app.Findings, error) {
	before, err := m.TopologyBeforeRun(ctx)
	if err != nil {
		return nil, err
	}
	pods := app.PodsOf(m.Ref, m.template, m.Journal.Replicas)
	maps.Copy(pods.Labels, m.stableLabels())
	pods.Labels[argo.PinLabel] = newPin
	after := m.withPins(before, before.WithPods(pods).ScaledToZero(m.deploymentRef()))
	// A Service from the manifest has no pin until the controller has the strategy.
	for _, name := range nonEmpty(m.stable, m.canary) {
		given := m.File.Other(model.KindService, name)
		if given == nil || before.Service(m.RefTo(model.KindService, name)) != nil {
			continue
		}
		var service corev1.Service
		if err := decode.Into(given, &service); err != nil {
			return nil, m.BadRelease("Service %s: %w", name, err)
		}
		service.Namespace = m.Ref.Namespace
		after = after.WithService(app.ServiceOf(&service))
	}
	// What the controller rewrites has checks of its own.
	rewritten := append([]model.Ref{m.destinationRule()}, m.Routers...)
	return m.DamageFindings(m.Damage(before.Without(rewritten...), after.Without(rewritten...)), nil), nil
}

// checkEject projects who would answer once the Services have no pin. A pin may have
// been all that kept another workload's pods out.
func (m *Migration) checkEject(ctx context.Context) (app.Findings, error) {
	before, err := m.TopologyBeforeRun(ctx)
	if err != nil {
		return nil, err
	}
	after := before.Without(m.Ref, m.deploymentRef()).WithPods(app.PodsOf(m.deploymentRef(), m.template, m.Journal.Replicas))
	for _, name := range m.servicesIn(before) {
		ref := m.RefTo(model.KindService, name)
		after = after.WithSelector(ref, m.unpinned(name, before.Service(ref).Selector))
	}
	for i, subset := range after.Subsets {
		if subset.Rule == m.destinationRule() {
			after.Subsets[i].Labels = m.unpinned("", subset.Labels)
		}
	}
	// For the drain the Services are pinned, which cuts off any other workload.
	cutOff := slices.DeleteFunc(m.Damage(before, m.withPins(before, after)), func(d model.Damage) bool { return d.Kind != model.CutOffPods })
	found := m.DamageFindings(cutOff, nil)
	for _, damage := range m.Damage(before, after) {
		switch {
		case damage.Kind == model.OrphanedService:
			found = append(found, app.Unsafe(string(damage.Kind), "Have it select only labels of the pod template",
				"%s selects a label that only the controller sets", damage.Path)...)
		case m.mayBeOldDeployment(after, damage):
			found = append(found, m.DamageFindings([]model.Damage{damage}, map[model.DamageKind]string{damage.Kind: fmt.Sprintf(
				"If that is this app's old Deployment, name it with --deployment %s", damage.Others[0].Name)})...)
		default:
			found = append(found, m.DamageFindings([]model.Damage{damage}, nil)...)
		}
	}
	return found, nil
}

// mayBeOldDeployment reports whether the other workload is a Deployment with no pods, and the app has none.
func (m *Migration) mayBeOldDeployment(t model.Topology, damage model.Damage) bool {
	if m.deployment != nil || damage.Kind != model.MixedPods || len(damage.Others) != 1 {
		return false
	}
	other := damage.Others[0]
	return other.Kind == model.KindDeployment && t.Behind(damage.Path.Service)[other] == 0
}

// withPins narrows the app's Services to the pods that carry [newPin].
func (m *Migration) withPins(before, after model.Topology) model.Topology {
	for _, name := range m.servicesIn(before) {
		ref := m.RefTo(model.KindService, name)
		pinned := m.unpinned(name, before.Service(ref).Selector)
		pinned[argo.PinLabel] = newPin
		after = after.WithSelector(ref, pinned)
	}
	return after
}

// appServices names the Services that a migration pins.
func (m *Migration) appServices(ctx context.Context) ([]string, error) {
	t, err := m.Topology(ctx)
	return m.servicesIn(t), err
}

// servicesIn names the Services that would lead to the Rollout's pods and the Deployment's
// alike, if they had no pin. One that leads to another workload too is not the app's to
// narrow, unless the strategy names it or it is the app's own.
func (m *Migration) servicesIn(t model.Topology) (names []string) {
	for _, service := range t.Services {
		if !m.selectsBothSides(service) {
			continue
		}
		pinned := slices.ContainsFunc(m.Journal.Pins, func(pin journal.Pin) bool { return pin.Service == service.Name })
		behind := t.Behind(service.Ref)
		_, ours := behind.Of(m.Workloads())
		shared := len(behind.Others(m.Workloads())) > 0
		// An undo has no plan in which to accept that the other workload is cut off.
		entry := service.Name == m.Journal.Service && (!shared || !m.Journal.Undoing)
		if pinned || entry || (ours && !shared) || service.Name == m.stable || service.Name == m.canary {
			names = append(names, service.Name)
		}
	}
	return names
}

// selectsBothSides leaves out a Service that another Rollout has pinned.
func (m *Migration) selectsBothSides(service *model.Service) bool {
	if !service.PinnedFor.IsZero() && service.PinnedFor != m.Ref {
		return false
	}
	selector := m.unpinned(service.Name, service.Selector)
	return selector.Selects(m.template.Labels) &&
		(m.deployment == nil || m.Journal.Command == journal.Eject || selector.Selects(m.deployment.Spec.Template.Labels))
}
