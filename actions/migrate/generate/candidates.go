package generate

import (
	"context"
	"errors"
	"slices"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// Candidates lists the Deployments that have pods and that no release manages.
func Candidates(ctx context.Context, cluster *kube.Cluster, namespace string) ([]*model.Workload, error) {
	all := func(kind model.Kind) model.Query {
		return model.Ref{Namespace: namespace}.QueryInNamespace(kind, model.Tag{})
	}
	deployments, err := kube.FindAll[*model.Workload](ctx, cluster, all(model.KindDeployment))
	if err != nil {
		return nil, err
	}
	snapshot, err := feed.Read(ctx, cluster, feed.Selection{Ref: model.Ref{Namespace: namespace}})
	if err != nil {
		return nil, err
	}
	if snapshot.Unlisted {
		return nil, actions.CannotTell("%s", snapshot.WhyUnlisted)
	}
	managed := map[model.Ref]bool{}
	for _, release := range snapshot.Releases {
		if release.Kind.IsControlled() {
			managed[release.Stable.Workload], managed[release.Canary.Workload] = true, true
		}
		if controller := release.Controller; controller != nil {
			managed[controller.Sibling(model.KindDeployment, controller.Name)] = true
		}
	}
	deployments = slices.DeleteFunc(deployments, func(d *model.Workload) bool {
		return managed[d.Ref] || !d.Owner.IsZero() || !d.Desired.IsPositive()
	})
	slices.SortFunc(deployments, func(a, b *model.Workload) int { return a.Compare(b.Ref) })
	return deployments, nil
}

// DefaultKind is the kind of release that a cluster has a controller's CRD for.
func DefaultKind(ctx context.Context, cluster *kube.Cluster) (model.Kind, error) {
	_, err := cluster.Locate(ctx, model.KindCanary)
	if errors.Is(err, kube.ErrNotInstalled) {
		return model.KindRollout, nil
	}
	return model.KindCanary, err
}
