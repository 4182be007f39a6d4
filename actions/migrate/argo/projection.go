package argo

import (
	"context"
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
	before, err := m.TopologyAsFound(ctx)
	if err != nil {
		return nil, err
	}
	pods := app.PodsOf(m.Ref, m.template, m.Journal.Replicas)
	maps.Copy(pods.Labels, m.stableLabels())
	pods.Labels[argo.PinLabel] = newPin
	after := before.WithPods(pods).ScaledToZero(m.deploymentRef())
	for _, name := range m.servicesIn(before) {
		ref := m.At(model.KindService, name)
		pinned := m.unpinned(name, before.Service(ref).Selector)
		pinned[argo.PinLabel] = newPin
		after = after.WithSelector(ref, pinned)
	}
	// A Service from the manifest has no pin until the controller has the strategy.
	for _, name := range named(m.stable, m.canary) {
		given := m.File.Other(model.KindService, name)
		if given == nil || before.Service(m.At(model.KindService, name)) != nil {
			continue
		}
		var service corev1.Service
		if err := decode.Into(given, &service); err != nil {
			return nil, m.BadRelease("Service %s: %w", name, err)
		}
		service.Namespace = m.Ref.Namespace
		after = after.WithService(app.ServiceOf(&service))
	}
	// Subsets have checks of their own, as the controller rewrites them.
	before.Subsets, after.Subsets, before.Routes, after.Routes = nil, nil, nil, nil
	return m.Judge(m.Damage(before, after), nil), nil
}

// checkReturn projects who would answer once the Services have no pin. A pin may have
// been all that kept another workload's pods out.
func (m *Migration) checkReturn(ctx context.Context) (app.Findings, error) {
	before, err := m.TopologyAsFound(ctx)
	if err != nil {
		return nil, err
	}
	after := before.Without(m.Ref, m.deploymentRef()).WithPods(app.PodsOf(m.deploymentRef(), m.template, m.Journal.Replicas))
	for _, name := range m.servicesIn(before) {
		ref := m.At(model.KindService, name)
		after = after.WithSelector(ref, m.unpinned(name, before.Service(ref).Selector))
	}
	for i, subset := range after.Subsets {
		if subset.Rule == m.destinationRule() {
			after.Subsets[i].Labels = m.unpinned("", subset.Labels)
		}
	}
	var found app.Findings
	for _, damage := range m.Damage(before, after) {
		if damage.Harm == model.OrphanedService {
			found = append(found, app.Unsafe(string(damage.Harm), "Have it select only labels of the pod template",
				"%s selects a label that only the controller sets", damage.Path)...)
		} else {
			found = append(found, m.Judge([]model.Damage{damage}, nil)...)
		}
	}
	return found, nil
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
		shared := len(t.Behind(service.Ref).Others(m.Own())) > 0
		if pinned || !shared || slices.Contains([]string{m.stable, m.canary, m.Journal.Service}, service.Name) {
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
