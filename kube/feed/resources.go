package feed

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/delivery"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// Resources lists every kind that a connection must know, for [kube.New].
func Resources() []decode.Resource {
	return append(WatchedResources(),
		decode.Resource{Kind: flagger.KindMetricTemplate, Group: "flagger.app", Plural: "metrictemplates", Versions: []string{"v1beta1"}},
		decode.Resource{Kind: flagger.KindAlertProvider, Group: "flagger.app", Plural: "alertproviders", Versions: []string{"v1beta1"}},
	)
}

// WatchedResources lists the kinds that are decoded into the model.
func WatchedResources() []decode.Resource {
	return slices.Concat(
		decode.Builtins(), decode.Controllers(), []decode.Resource{decode.ScaledObjects()},
		flagger.Resources(), argo.Resources(), router.Resources(), journal.Resources(), delivery.Resources(),
	)
}

// Resource describes a kind. Of one that is not in [WatchedResources], it has only the name.
func Resource(kind model.Kind) decode.Resource {
	for _, resource := range WatchedResources() {
		if resource.Kind == kind {
			return resource
		}
	}
	return decode.Resource{Kind: kind, Plural: kind.Short()}
}

// releaseKinds lists the kinds that are shown as releases, journals included.
func releaseKinds() []model.Kind {
	var kinds []model.Kind
	for _, resource := range WatchedResources() {
		if resource.Kind.IsRelease() {
			kinds = append(kinds, resource.Kind)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// CheckInstalled makes sure that the cluster answers, and has a rollout controller's CRD.
func CheckInstalled(ctx context.Context, c *kube.Cluster) error {
	if err := c.Ping(ctx); err != nil {
		return err
	}
	for _, kind := range releaseKinds() {
		if !kind.IsControlled() {
			continue
		}
		_, err := c.Locate(ctx, kind)
		if err == nil {
			return nil
		}
		if !errors.Is(err, kube.ErrNotInstalled) {
			return c.Unreachable(err)
		}
	}
	return fmt.Errorf("the CRDs canaries.flagger.app and rollouts.argoproj.io are %w in %s; "+
		"install Flagger or Argo Rollouts, or choose another --context",
		kube.ErrNotInstalled, c.Context)
}
