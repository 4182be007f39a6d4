package flagger

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/actions/migrate/checkout"
	"github.com/signalbox-console/signalbox/actions/migrate/gitops"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// Git deals with the tool that delivers the app.
func (m *Migration) Git() *gitops.Git { return m.git }

// needs keeps the Service and the router in the manifests as they are without Flagger, so that an eject can go back to them.
func (m *Migration) needs(ctx context.Context) (n gitops.Needs, err error) {
	if n.Shared, err = m.sharedFields(ctx); err != nil {
		return n, err
	}
	if m.Journal.TowardController() {
		n.Changes = []checkout.Change{gitops.Add(m.Ref, m.Release), gitops.Replicas(m.canary.Target(), 0, true)}
		return n, nil
	}
	n.Changes = []checkout.Change{{Op: checkout.Delete, Object: m.Ref}, gitops.Replicas(m.canary.Target(), m.Journal.Replicas, m.Autoscaled)}
	var missing []model.Ref
	if rule := m.RefTo(router.KindDestinationRule, m.Journal.Service); m.Created(rule.Kind, rule.Name) {
		missing = append(missing, rule)
	}
	for _, s := range n.Shared {
		switch delivered, err := m.git.IsDelivered(ctx, s.Object); {
		case err != nil:
			return n, err
		case delivered:
			n.Changes = append(n.Changes, m.withoutPrimaryChange(s))
		default:
			missing = append(missing, s.Object)
		}
	}
	for _, ref := range missing {
		object, err := m.Get(ctx, ref)
		if err != nil {
			return n, err
		}
		if object != nil {
			n.Last = append(n.Last, gitops.Add(ref, object))
		}
	}
	scalers, err := m.git.Scalers(ctx)
	n.Shared = slices.Concat(n.Shared, scalers)
	return n, err
}

// withoutPrimaryChange is for manifests that were copied from the cluster.
func (m *Migration) withoutPrimaryChange(s gitops.Shared) checkout.Change {
	change := s.Set()
	if change.OnlyIf = m.primaryService; s.Object.Kind == model.KindService {
		change.OnlyIf = m.primary
	}
	return change
}

// sharedFields are those of the app's Service and router, which Flagger rewrites.
func (m *Migration) sharedFields(ctx context.Context) (shared []gitops.Shared, err error) {
	entry, err := m.Service(ctx, m.Journal.Service)
	if err != nil {
		return nil, err
	}
	if entry != nil {
		selector := m.Journal.Selector
		if selector == nil {
			selector = m.withoutPrimary(entry.Spec.Selector)
		}
		shared = append(shared, gitops.Shared{Object: m.EntryService(), Field: model.SelectorField(), Value: gitops.JSON(selector)})
	}
	for _, ref := range m.routersOf(m.provider) {
		object, err := m.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if object != nil {
			field := router.WeightsField(ref.Kind, object.GetAPIVersion())
			field.InEach = ""
			router.Collapse(object, m.primaryService, m.canaryService, m.Journal.Service)
			shared = append(shared, gitops.Shared{Object: ref, Field: field, Value: gitops.ValueOf(object, field)})
		}
	}
	return shared, nil
}

// checkPromotedInGit finds a template that the tool would put back over the promoted one.
func (m *Migration) checkPromotedInGit(ctx context.Context) (app.Findings, error) {
	primary, err := m.Deployment(ctx, m.primary)
	if err != nil || primary == nil || !m.GitOps || equality.Semantic.DeepEqual(m.promoted(primary), &m.target.Spec.Template) {
		return nil, err
	}
	return app.Unsafe("gitops", "Revert that in Git first", "Git has a pod template that was not promoted (%s), and it would get all the traffic",
		app.Images(&m.target.Spec.Template)), nil
}
