package argo

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/actions/migrate/checkout"
	"github.com/signalbox-console/signalbox/actions/migrate/gitops"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// Git deals with the tool that delivers the app.
func (m *Migration) Git() *gitops.Git { return m.git }

// needs gives the same answer before and after the run's own writes, so that the plan can show it.
func (m *Migration) needs(ctx context.Context) (n gitops.Needs, err error) {
	deployment, target := m.deploymentRef(), scaleTarget(m.Ref, argo.GroupVersion().String())
	if m.Journal.TowardController() {
		n.Changes = []checkout.Change{
			gitops.Add(m.Ref, m.Release), gitops.Replicas(m.Ref, m.Journal.Replicas, m.Autoscaled), gitops.Replicas(deployment, 0, false),
		}
	} else {
		if m.rollout.Spec.WorkloadRef.Name == "" {
			n.Changes = []checkout.Change{{Op: checkout.CopyTemplate, Object: deployment, From: m.Ref}}
		}
		n.Changes = append(n.Changes, checkout.Change{Op: checkout.Delete, Object: m.Ref}, gitops.Replicas(deployment, m.Journal.Replicas, m.Autoscaled))
		target = scaleTarget(deployment, appsv1.SchemeGroupVersion.String())
	}
	if err := m.serviceNeeds(ctx, &n); err != nil {
		return n, err
	}
	if err := m.routerNeeds(ctx, &n); err != nil {
		return n, err
	}
	scalers, err := m.git.Scalers(ctx)
	for _, s := range scalers {
		n.Changes = append(n.Changes, checkout.Change{Op: checkout.Set, Object: s.Object, Path: []string{"spec", "scaleTargetRef"}, Value: gitops.JSON(target)})
	}
	n.Shared = append(n.Shared, scalers...)
	return n, err
}

func scaleTarget(workload model.Ref, apiVersion string) map[string]string {
	return map[string]string{"apiVersion": apiVersion, "kind": workload.Kind.Short(), "name": workload.Name}
}

func (m *Migration) serviceNeeds(ctx context.Context, n *gitops.Needs) error {
	names, err := m.appServices(ctx)
	names = append(names, nonEmpty(m.stable, m.canary)...)
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		ref := m.RefTo(model.KindService, name)
		service, err := m.Get(ctx, ref)
		if isNew := service == nil || m.Created(ref.Kind, name); err == nil && isNew && m.Journal.TowardController() {
			if service, err = m.newService(ctx, name); service != nil {
				n.Changes = append(n.Changes, gitops.Add(ref, service))
			}
		}
		if err != nil {
			return err
		}
		if service != nil {
			selector, _, _ := unstructured.NestedStringMap(service.Object, "spec", "selector")
			n.Shared = append(n.Shared, gitops.Shared{
				Object: ref, Field: model.SelectorField(), Value: gitops.JSON(m.unpinned(name, selector)), Temporary: name != m.stable && name != m.canary,
			})
		}
	}
	return err
}

func (m *Migration) routerNeeds(ctx context.Context, n *gitops.Needs) error {
	refs := m.weightedRouters()
	if rule := m.destinationRule(); !rule.IsZero() {
		refs = append(refs, rule)
	}
	for _, ref := range refs {
		object, err := m.Get(ctx, ref)
		if err != nil {
			return err
		}
		isNew := ref == m.destinationRule() && (object == nil || m.Created(ref.Kind, ref.Name))
		switch {
		case isNew:
			object = m.newDestinationRule()
		case object == nil:
			continue
		case ref == m.destinationRule():
			m.addSubsets(object)
			m.removeSubsetPins(object)
		default:
			// The preflight reports a router that does not fit.
			_ = m.addCanary(object)
		}
		field := router.WeightsField(ref.Kind, object.GetAPIVersion())
		shared := gitops.Shared{Object: ref, Field: field, Value: gitops.ValueOf(object, field)}
		n.Shared = append(n.Shared, shared)
		switch {
		case !m.Journal.TowardController():
		case isNew:
			n.Changes = append(n.Changes, gitops.Add(ref, object))
		default:
			n.Changes = append(n.Changes, shared.Set())
		}
	}
	return nil
}

// checkPromotedInGit finds a template that the tool would give the Deployment in place of the promoted one.
func (m *Migration) checkPromotedInGit(ctx context.Context) (app.Findings, error) {
	live, err := m.liveRollout(ctx)
	if err != nil || live == nil || !m.GitOps || !live.Updating() {
		return nil, err
	}
	return app.Unsafe("gitops", "Revert that in Git first", "Git has a pod template that was not promoted, and it would get all the traffic"), nil
}
