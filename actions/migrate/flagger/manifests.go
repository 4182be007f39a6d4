package flagger

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/actions/migrate/checkout"
	"github.com/signalbox-console/signalbox/actions/migrate/gitops"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// Git deals with the tool that delivers the app.
func (m *Migration) Git() *gitops.Git { return m.git }

// needs takes the router out of the manifests: Flagger resets its weights whenever a tool has marked it as its own.
func (m *Migration) needs(ctx context.Context) (n gitops.Needs, err error) {
	if n.Shared, err = m.sharedFields(ctx); err != nil {
		return n, err
	}
	if m.Journal.TowardController() {
		keep, err := m.keepRouter(ctx)
		n.Changes = slices.Concat([]checkout.Change{gitops.Add(m.Ref, m.Release)}, keep, []checkout.Change{gitops.Replicas(m.canary.Target(), 0, true)})
		// Removing the field can leave one pod, and Flagger would promote that size.
		n.Commands = []string{fmt.Sprintf("kubectl -n %s scale deployment/%s --replicas=0", m.Ref.Namespace, m.Journal.Deployment)}
		return n, err
	}
	n.Changes = []checkout.Change{{Op: checkout.Delete, Object: m.Ref}, gitops.Replicas(m.canary.Target(), m.Journal.Replicas, m.Autoscaled)}
	var missing []model.Ref
	if rule := m.RefTo(router.KindDestinationRule, m.Journal.Service); m.Created(rule.Kind, rule.Name) {
		missing = append(missing, rule)
	}
	for _, s := range n.Shared {
		delivered, err := m.git.IsDelivered(ctx, s.Object)
		var changes []checkout.Change
		if delivered {
			changes, err = m.catchUp(ctx, s)
		} else {
			missing = append(missing, s.Object)
		}
		if err != nil {
			return n, err
		}
		n.Changes = append(n.Changes, changes...)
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

// keepRouter has Flagger itself mark a router that leaves the manifests, as it drops every other annotation. It does so anyway for Flux.
func (m *Migration) keepRouter(ctx context.Context) ([]checkout.Change, error) {
	key, value := m.git.Origin().Tool.KeepAnnotation()
	for _, ref := range m.Routers {
		if delivered, err := m.git.IsDelivered(ctx, ref); err != nil || (delivered && key != "" && key != model.FluxReconcile) {
			return []checkout.Change{{Op: checkout.Set, Object: m.Ref, Path: []string{"spec", "service", "apex", "annotations", key}, Value: gitops.JSON(value)}}, err
		}
	}
	return nil, nil
}

// catchUp gives a manifest what the Canary has changed while the tool left the object alone.
func (m *Migration) catchUp(ctx context.Context, s gitops.Shared) ([]checkout.Change, error) {
	change := s.Set()
	if s.Object.Kind != model.KindService {
		return []checkout.Change{change}, nil
	}
	change.OnlyIf = m.primary
	entry, err := m.Service(ctx, s.Object.Name)
	if err != nil || entry == nil || !slices.Contains(decode.Writers(entry, "spec", "ports"), model.FlaggerManager) {
		return []checkout.Change{change}, err
	}
	return []checkout.Change{change, {Op: checkout.Set, Object: s.Object, Path: []string{"spec", "ports"}, Value: gitops.JSON(entry.Spec.Ports)}}, nil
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
			field := model.Field{APIVersion: object.GetAPIVersion(), Path: []string{"spec"}}
			router.Collapse(object, m.primaryService, m.canaryService, m.Journal.Service)
			shared = append(shared, gitops.Shared{Object: ref, Field: field, Value: gitops.ValueOf(object, field), Leaves: m.Journal.TowardController()})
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
