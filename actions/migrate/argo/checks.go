package argo

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/model"
)

// ChecksIn are the preflight of a migration.
func (m *Migration) ChecksIn() []app.Check {
	checks := []app.Check{
		m.checkStrategy, m.checkSpec, m.CheckController, m.CheckManifest, m.checkRollout, m.checkServices, m.checkRouters, m.checkSubsets, m.checkTemplates,
		m.checkTakeOver, m.CheckQuota(&m.template.Spec),
	}
	if m.deployment != nil {
		checks = append(checks, m.CheckRolledOut(m.deployment.Name), m.checkSameTemplate,
			m.CheckPolicies(app.Relabelling{Before: m.deployment.Spec.Template.Labels, After: m.template.Labels}))
	}
	return checks
}

// ChecksOut are the preflight of an eject.
func (m *Migration) ChecksOut() []app.Check {
	return []app.Check{
		m.checkStrategy, m.CheckAtRest, m.checkDeploymentFits, m.CheckNotPaused(m.Journal.Deployment), m.checkSubsets, m.checkEject,
		m.CheckQuota(&m.template.Spec), m.checkPromotedInGit,
	}
}

func (m *Migration) checkRollout(ctx context.Context) (app.Findings, error) {
	found := app.RiskFindings(slices.DeleteFunc(m.rollout.Risks(m.Journal.Replicas), func(r model.Risk) bool { return r.Name == argo.LostReplicas })...)
	if wanted := m.rollout.Replicas(); wanted != m.Journal.Replicas && wanted > 0 {
		found = append(found, app.Note("replicas", "Put that in the manifest too, unless an autoscaler sets it",
			"the Rollout gets the live %d replicas, where the manifest would give it %d", m.Journal.Replicas, wanted)...)
	}
	live, err := m.liveRollout(ctx)
	if live != nil && !m.Created(m.Ref.Kind, m.Ref.Name) {
		found = append(found, app.Unsafe("name-taken", "Delete it first", "%s exists already, beside a Deployment that still has pods", m.Ref)...)
	} else if m.liveTemplate != nil && !equality.Semantic.DeepDerivative(m.template, m.liveTemplate) {
		// Not DeepEqual: the API server fills in defaults, such as a port's protocol.
		found = append(found, app.Unsafe("changed", "Undo the run, and migrate again",
			"the Rollout that the unfinished run created (%s) has another pod template than the manifest", app.Images(m.liveTemplate))...)
	}
	return found, err
}
