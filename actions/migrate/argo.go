package migrate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// argoMove moves an app between a Deployment and a Rollout. Their pods carry the same
// labels, so a Service leads to both unless its selector is pinned to one ReplicaSet.
type argoMove struct {
	*migration
	rollout *argo.Rollout
	// stable and canary are the Services that the strategy names, if it does.
	stable, canary string
	routing        argo.TrafficRouting
	// plain is the Deployment as the plan saw it. An eject may have to create it.
	plain *appsv1.Deployment
	// template is that of the Rollout's pods, as they would be if it were created now.
	template *corev1.PodTemplateSpec
	// held is the pin that keeps each Service on the Deployment's pods until the switch.
	held map[string]model.Labels
	// putOff are the stages of an undo that had nothing to do when their turn came.
	putOff []stageFunc
	nudger actions.Nudger
}

// startupSilence is longer than an order's, since a Rollout is also silent while its pods start.
const startupSilence = 10 * time.Second

func newArgo(m *migration) (controller, error) {
	rollout, err := decodeRelease[*argo.Rollout](m)
	if err != nil {
		return nil, err
	}
	if ref := rollout.Spec.WorkloadRef; ref.Name != "" && ref.Kind != model.KindDeployment.Short() {
		return nil, actions.Refuse("unsupported-target: the workloadRef is a %s, and only a Deployment can be moved", ref.Kind)
	}
	a := &argoMove{migration: m, rollout: rollout, nudger: actions.Nudger{After: startupSilence}}
	if strategy := rollout.Spec.Strategy.BlueGreen; strategy != nil {
		a.stable, a.canary = strategy.ActiveService, strategy.PreviewService
	} else if strategy := rollout.Spec.Strategy.Canary; strategy.TrafficRouting != nil {
		a.stable, a.canary, a.routing = strategy.StableService, strategy.CanaryService, *strategy.TrafficRouting
	} else {
		a.stable, a.canary = strategy.StableService, strategy.CanaryService
	}
	return a, nil
}

func (a *argoMove) survey(ctx context.Context) (done string, err error) {
	j := a.journal
	if j.Deployment == "" {
		if j.Deployment, err = a.findDeployment(ctx); err != nil {
			return "", err
		}
	}
	if a.plain, err = a.deployment(ctx, j.Deployment); err != nil {
		return "", err
	}
	live, err := a.liveRollout(ctx)
	if err != nil {
		return "", err
	}
	if a.stored == nil && j.Command == journal.Migrate && live != nil && (a.plain == nil || replicasOf(a.plain) == 0) {
		return fmt.Sprintf("Rollout %s manages it already. Change the Rollout with kubectl apply.", a.ref.Path()), nil
	}
	if a.plain == nil && j.Command == journal.Migrate {
		return "", a.badRelease("there is no Deployment %s/%s for the Rollout to take over from", a.ref.Namespace, j.Deployment)
	}
	if a.template, err = a.findTemplate(ctx); err != nil {
		return "", err
	}
	if a.plain != nil {
		j.Revision = revisionOf(a.plain)
	}
	if a.stored != nil {
		return "", nil
	}
	if j.Service, err = a.findEntry(ctx); err != nil {
		return "", err
	}
	if j.Command == journal.Migrate {
		j.Replicas = max(1, replicasOf(a.plain))
		return "", nil
	}
	j.Replicas = max(1, a.rollout.Replicas())
	return "", a.rememberRelease()
}

// findDeployment goes by the workloadRef, else by the selector, else by the name.
func (a *argoMove) findDeployment(ctx context.Context) (string, error) {
	if name := a.rollout.Spec.WorkloadRef.Name; name != "" {
		return name, nil
	}
	deployments, err := kube.FindAll[*model.Workload](ctx, a.cluster, a.ref.Beside(model.KindDeployment, model.Tag{}))
	deployments = slices.DeleteFunc(deployments, func(d *model.Workload) bool {
		return !model.Labels(a.rollout.Spec.Selector.MatchLabels).Selects(d.Template.Labels)
	})
	if len(deployments) == 1 {
		return deployments[0].Name, err
	}
	return a.ref.Name, err
}

func (a *argoMove) findTemplate(ctx context.Context) (*corev1.PodTemplateSpec, error) {
	if a.journal.Command == journal.Eject {
		if promoted, err := a.promotedTemplate(ctx); err != nil || promoted != nil {
			return promoted, err
		}
	}
	var inline struct {
		Spec struct{ Template corev1.PodTemplateSpec }
	}
	if err := decode.Into(a.release, &inline); err != nil {
		return nil, a.badRelease("%w", err)
	}
	switch {
	case a.rollout.Spec.WorkloadRef.Name == "" && len(inline.Spec.Template.Spec.Containers) > 0:
		return &inline.Spec.Template, nil
	case a.plain != nil:
		return &a.plain.Spec.Template, nil
	default:
		return nil, a.badRelease("it has no pod template, and there is no Deployment %s", a.journal.Deployment)
	}
}

// findEntry is the Service that users reach, or "" for an app that has none.
func (a *argoMove) findEntry(ctx context.Context) (string, error) {
	services, err := a.appServices(ctx)
	for _, name := range []string{a.stable, a.ref.Name, a.journal.Deployment} {
		if slices.Contains(services, name) {
			return name, err
		}
	}
	return cmp.Or(services...), err
}

// appServices names the Services that would lead to the Rollout's pods and the
// Deployment's alike, if they had no pin.
func (a *argoMove) appServices(ctx context.Context) ([]string, error) {
	services, err := a.services(ctx)
	var names []string
	for _, service := range services {
		selector := a.unpinned(service.Name, service.Selector)
		if selector.Selects(a.template.Labels) && (a.plain == nil || a.journal.Command == journal.Eject || selector.Selects(a.plain.Spec.Template.Labels)) {
			names = append(names, service.Name)
		}
	}
	return names, err
}

func (a *argoMove) liveRollout(ctx context.Context) (*argo.Rollout, error) {
	return kube.Find[*argo.Rollout](ctx, a.cluster, a.ref)
}

// stableCrew is the pods of the Rollout's stable revision. The first revision counts as
// stable from the start, so that word says nothing of readiness.
func (a *argoMove) stableCrew(ctx context.Context, live *argo.Rollout) (crew, error) {
	selector := model.Labels{argo.PinLabel: live.Status.StableRS}
	return a.crewOf(ctx, a.ref, selector, func(*model.Workload) bool { return live.Status.StableRS != "" })
}

// promotedTemplate is nil if there is no Rollout, or it has no stable revision.
func (a *argoMove) promotedTemplate(ctx context.Context) (*corev1.PodTemplateSpec, error) {
	live, err := a.liveRollout(ctx)
	if err != nil || live == nil {
		return nil, err
	}
	c, err := a.stableCrew(ctx, live)
	if err != nil || c.set == nil {
		return nil, err
	}
	whole, err := a.cluster.Get(ctx, c.set.Ref)
	if err != nil {
		return nil, err
	}
	var set appsv1.ReplicaSet
	a.journal.Counterpart = objectOf(c.set.Ref)
	if err := decode.Into(whole, &set); err != nil {
		return nil, err
	}
	return argo.Original(&set), nil
}

// bareStrategy manages pods and nothing else: it names no Service and no router.
func (a *argoMove) bareStrategy() map[string]any {
	canary := map[string]any{}
	for _, path := range [][]string{{"canary", "stableMetadata"}, {"blueGreen", "activeMetadata"}} {
		if metadata, has, _ := unstructured.NestedMap(a.release.Object, append([]string{"spec", "strategy"}, path...)...); has {
			canary["stableMetadata"] = metadata
		}
	}
	return map[string]any{"canary": canary}
}

func (a *argoMove) isBare(rollout *unstructured.Unstructured) bool {
	strategy, _, _ := unstructured.NestedMap(rollout.Object, "spec", "strategy")
	return equality.Semantic.DeepEqual(strategy, a.bareStrategy())
}

// destinationRule is zero unless the sides are Istio subsets.
func (a *argoMove) destinationRule() model.Ref {
	if istio := a.routing.Istio; istio != nil && istio.DestinationRule != nil {
		return a.at(router.KindDestinationRule, istio.DestinationRule.Name)
	}
	return model.Ref{}
}

// retarget points the app's autoscalers at the workload that has the traffic.
func (a *argoMove) retarget(ctx context.Context, from, to model.Ref, apiVersion string) error {
	scalers, err := a.scalersOf(ctx, from)
	for _, scaler := range scalers {
		err := a.edit(ctx, scaler, func(object *unstructured.Unstructured) error {
			target, _, _ := unstructured.NestedStringMap(object.Object, "spec", "scaleTargetRef")
			maps.Copy(target, map[string]string{"apiVersion": apiVersion, "kind": to.Kind.Short(), "name": to.Name})
			return set(object, target, "spec", "scaleTargetRef")
		})
		if err != nil {
			return err
		}
	}
	return err
}

func (a *argoMove) plainRef() model.Ref { return a.at(model.KindDeployment, a.journal.Deployment) }

// checkPlainUnchanged stops the run if the Deployment has a new template.
func (a *argoMove) checkPlainUnchanged(ctx context.Context) error {
	plain, err := a.deployment(ctx, a.journal.Deployment)
	if err == nil && plain != nil && revisionOf(plain) != a.journal.Revision {
		err = actions.Refuse("the pod template of Deployment %s changed during the migration", plain.Name)
	}
	return err
}

func (a *argoMove) defaults() (drain, timeout time.Duration) {
	if a.routing.Istio != nil {
		return meshDrain, a.rollout.Deadline()
	}
	return proxyDrain, a.rollout.Deadline()
}

func (a *argoMove) permissions() []kube.Permission {
	permissions := slices.Concat(
		a.may(model.KindDeployment, "create", "update"),
		a.may(model.KindService, "create", "update", "delete"),
		a.may(model.KindRollout, "create", "update", "delete"),
	)
	if a.stable != "" {
		permissions = append(permissions, a.may(model.KindService, "watch")...)
	}
	if a.routing.Istio != nil {
		permissions = slices.Concat(permissions, a.may(router.KindVirtualService, "update"), a.may(router.KindDestinationRule, "create", "update"))
	}
	if a.autoscaled {
		permissions = append(permissions, a.may(kube.KindAutoscaler, "update")...)
	}
	return permissions
}
