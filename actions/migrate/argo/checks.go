package argo

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

func (m *Migration) ChecksIn() []app.Check {
	checks := []app.Check{
		m.checkStrategy, m.CheckController, m.CheckManifest, m.checkRollout, m.checkServices, m.checkRouters, m.checkSubsets, m.checkTemplates,
		m.CheckNeighbours(app.Relabelling{Before: m.plain.Spec.Template.Labels, After: m.template.Labels}), m.CheckQuota(&m.template.Spec),
		m.CheckDelivery(m.deploymentRef(), "put its replicas back", false),
	}
	for _, ref := range m.weightedRouters() {
		checks = append(checks, m.CheckDelivery(ref, "put its weights back", false))
	}
	return checks
}

func (m *Migration) ChecksOut() []app.Check {
	return []app.Check{m.checkStrategy, m.CheckAtRest, m.checkDeploymentFits, m.CheckQuota(&m.template.Spec), m.CheckDelivery(m.Ref, "create it again", true)}
}

func (m *Migration) checkRollout(ctx context.Context) (app.Findings, error) {
	var found app.Findings
	for _, risk := range m.rollout.Risks(m.Journal.Replicas) {
		if risk.Name != argo.LostReplicas {
			found = append(found, app.Risky(risk)...)
		}
	}
	if wanted := m.rollout.Replicas(); wanted != m.Journal.Replicas && wanted > 0 {
		found = append(found, app.Note("replicas", "Put that in the manifest too, unless an autoscaler sets it",
			"the Rollout gets the live %d replicas, where the manifest would give it %d", m.Journal.Replicas, wanted)...)
	}
	if before, after := decode.Template(&m.plain.Spec.Template).Images, decode.Template(m.template).Images; !slices.Equal(before, after) {
		found = append(found, m.Loss("new-revision", "Migrate with the images that run now",
			[]string{"- " + strings.Join(before, ", "), "+ " + strings.Join(after, ", ")},
			"the Rollout has other images than the Deployment, and a first revision skips every step")...)
	}
	live, err := m.liveRollout(ctx)
	if live != nil && !m.Made(m.Ref.Kind, m.Ref.Name) {
		found = append(found, app.Unsafe("name-taken", "Delete it first", "%s exists already, beside a Deployment that still has pods", m.Ref)...)
	}
	return found, err
}

// checkDeploymentFits finds what selects the Rollout's pods by a label that only the
// controller gives them, and a Deployment that cannot take the template.
func (m *Migration) checkDeploymentFits(ctx context.Context) (app.Findings, error) {
	if m.plain != nil && !model.Labels(m.plain.Spec.Selector.MatchLabels).Selects(m.template.Labels) {
		return app.Unsafe("name-taken", "Delete or rename it", "Deployment %s exists, and selects other pods", m.plain.Name), nil
	}
	live := maps.Clone(m.template.Labels)
	added, _, _ := unstructured.NestedStringMap(m.bareStrategy(), "canary", "stableMetadata", "labels")
	maps.Copy(live, added)
	services, err := m.Services(ctx)
	if err != nil {
		return nil, err
	}
	found, err := m.checkSubsets(ctx)
	for _, service := range services {
		if (app.Relabelling{Before: live, After: m.template.Labels}).LosesLabels(m.unpinned(service.Name, service.Selector)) {
			found = append(found, app.Unsafe("orphaned-service", "Have it select only labels of the pod template",
				"Service %s selects a label that only the controller sets", service.Name)...)
		}
	}
	return found, err
}
