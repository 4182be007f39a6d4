// Package argo plans the move of an app between a Deployment and a Rollout.
package argo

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
	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/actions/migrate/gitops"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/argo"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// Migration moves an app between a Deployment and a Rollout. Their pods carry the same
// labels, so a Service leads to both unless its selector is pinned to one ReplicaSet.
type Migration struct {
	*app.App
	git     *gitops.Git
	rollout *argo.Rollout
	// stable and canary are the Services that the strategy names, if it does.
	stable, canary string
	routing        argo.TrafficRouting
	// deployment is the Deployment as the plan saw it. An eject may have to create it.
	deployment *appsv1.Deployment
	// template is that of the Rollout's pods, as they would be if it were created now.
	template *corev1.PodTemplateSpec
	// liveTemplate is the one in the live Rollout's own spec, as this run last saw or wrote it. It may be nil.
	liveTemplate *corev1.PodTemplateSpec
	// pinned is the pin that keeps each Service on the Deployment's pods until the switch.
	pinned map[string]model.Labels
	// deferred are the stages that an undo skipped because the Rollout's pods were not ready yet.
	deferred []app.StageFunc
	nudger   actions.Nudger
}

// nudgeAfter is longer than a verb's, since a Rollout does not change while its pods start.
const nudgeAfter = 10 * time.Second

// New plans for the release of an app.
func New(a *app.App) (*Migration, error) {
	rollout, err := app.DecodeRelease[*argo.Rollout](a)
	if err != nil {
		return nil, err
	}
	if ref := rollout.Spec.WorkloadRef; ref.Name != "" && ref.Kind != model.KindDeployment.Short() {
		return nil, actions.Refuse("unsupported-target: the workloadRef is a %s, and only a Deployment can be moved", ref.Kind)
	}
	m := &Migration{App: a, rollout: rollout, nudger: actions.Nudger{After: nudgeAfter}}
	m.git = gitops.New(a, m.needs)
	if strategy := rollout.Spec.Strategy.BlueGreen; strategy != nil {
		m.stable, m.canary = strategy.ActiveService, strategy.PreviewService
	} else if strategy := rollout.Spec.Strategy.Canary; strategy.TrafficRouting != nil {
		m.stable, m.canary, m.routing = strategy.StableService, strategy.CanaryService, *strategy.TrafficRouting
	} else {
		m.stable, m.canary = strategy.StableService, strategy.CanaryService
	}
	return m, nil
}

// LoadState reads the app, and fills in a new journal. If there is nothing to do, it says why.
func (m *Migration) LoadState(ctx context.Context) (done string, err error) {
	j := m.Journal
	if j.Deployment == "" {
		if j.Deployment, err = m.findDeployment(ctx); err != nil {
			return "", err
		}
	}
	if m.deployment, err = m.Deployment(ctx, j.Deployment); err != nil {
		return "", err
	}
	live, err := m.liveRollout(ctx)
	if err != nil {
		return "", err
	}
	if !m.Resumed() && j.Command == journal.Migrate && live != nil && (m.deployment == nil || app.ReplicasOf(m.deployment) == 0) {
		return fmt.Sprintf("Rollout %s manages it already. Change the Rollout with kubectl apply.", m.Ref.Path()), nil
	}
	// Git may have pruned the Deployment of a run that is half done.
	if m.deployment == nil && j.Command == journal.Migrate && (!m.Resumed() || (live == nil && !j.Undoing)) {
		return "", m.BadRelease("there is no Deployment %s/%s for the Rollout to take over from; name it with --deployment", m.Ref.Namespace, j.Deployment)
	}
	if m.template, err = m.findTemplate(ctx); err != nil {
		return "", err
	}
	if m.deployment != nil {
		j.Revision = app.RevisionOf(m.deployment)
	}
	m.Routers = m.weightedRouters()
	if m.liveTemplate, err = m.readLiveTemplate(ctx); err != nil {
		return "", err
	}
	if !m.Resumed() {
		err = m.fillNewJournal(ctx)
	}
	if rule := m.destinationRule(); !rule.IsZero() {
		m.IdleSubset = model.Path{Through: rule, Service: m.EntryService(), Subset: m.routing.Istio.DestinationRule.CanarySubsetName}
	}
	return "", err
}

func (m *Migration) fillNewJournal(ctx context.Context) (err error) {
	m.Journal.Service, err = m.findEntryService(ctx)
	if m.Journal.Command == journal.Migrate {
		m.Journal.Replicas = max(1, app.ReplicasOf(m.deployment))
		return err
	}
	m.Journal.Replicas = max(1, m.rollout.Replicas())
	return cmp.Or(err, m.RememberRelease())
}

func (m *Migration) findTemplate(ctx context.Context) (*corev1.PodTemplateSpec, error) {
	if m.Journal.Command == journal.Eject {
		if promoted, err := m.promotedTemplate(ctx); err != nil || promoted != nil {
			return promoted, err
		}
	}
	inline, err := m.inlineTemplate()
	switch {
	case err != nil || inline != nil:
		return inline, err
	case m.deployment != nil:
		return &m.deployment.Spec.Template, nil
	default:
		return nil, m.BadRelease("it has no pod template, and there is no Deployment %s", m.Journal.Deployment)
	}
}

// inlineTemplate is nil unless the Rollout has a pod template of its own.
func (m *Migration) inlineTemplate() (*corev1.PodTemplateSpec, error) { return m.templateIn(m.Release) }

func (m *Migration) readLiveTemplate(ctx context.Context) (*corev1.PodTemplateSpec, error) {
	live, err := m.Get(ctx, m.Ref)
	if err != nil || live == nil {
		return nil, err
	}
	return m.templateIn(live)
}

func (m *Migration) templateIn(rollout *unstructured.Unstructured) (*corev1.PodTemplateSpec, error) {
	template, err := decode.PodTemplate(rollout)
	if err != nil {
		return nil, m.BadRelease("%w", err)
	}
	if m.rollout.Spec.WorkloadRef.Name != "" || len(template.Spec.Containers) == 0 {
		return nil, nil
	}
	return template, nil
}

// Images are those that the app will run.
func (m *Migration) Images(context.Context) (string, error) {
	if m.Journal.Command == journal.Migrate && m.Journal.Undoing && m.deployment != nil {
		return app.Images(&m.deployment.Spec.Template), nil
	}
	return app.Images(m.template), nil
}

// findEntryService is the Service that users reach, or "" for an app that has none.
func (m *Migration) findEntryService(ctx context.Context) (string, error) {
	t, err := m.Topology(ctx)
	for _, name := range nonEmpty(m.stable, m.Ref.Name, m.Journal.Deployment) {
		if service := t.Service(m.RefTo(model.KindService, name)); service != nil && m.selectsBothSides(service) {
			return name, err
		}
	}
	return cmp.Or(m.servicesIn(t)...), err
}

func (m *Migration) liveRollout(ctx context.Context) (*argo.Rollout, error) {
	return kube.Find[*argo.Rollout](ctx, m.Cluster, m.Ref)
}

// stablePods is the pods of the Rollout's stable revision. The first revision counts as
// stable from the start, whether or not its pods are ready.
func (m *Migration) stablePods(ctx context.Context, live *argo.Rollout) (app.PodSet, error) {
	selector := model.Labels{argo.PinLabel: live.Status.StableRS}
	return m.ReadPodSet(ctx, m.Ref, selector, func(*model.Workload) bool { return live.Status.StableRS != "" })
}

// promotedTemplate is nil if there is no Rollout, or it has no stable revision.
func (m *Migration) promotedTemplate(ctx context.Context) (*corev1.PodTemplateSpec, error) {
	live, err := m.liveRollout(ctx)
	if err != nil || live == nil {
		return nil, err
	}
	set, err := m.stablePods(ctx, live)
	if err != nil || set.ReplicaSet == nil {
		return nil, err
	}
	whole, err := m.Cluster.Get(ctx, set.ReplicaSet.Ref)
	if err != nil {
		return nil, err
	}
	var stored appsv1.ReplicaSet
	m.Journal.ControllerWorkload = app.ObjectOf(set.ReplicaSet.Ref)
	if err := decode.Into(whole, &stored); err != nil {
		return nil, err
	}
	return argo.Original(&stored), nil
}

// podsOnlyStrategy manages pods and nothing else: it names no Service and no router.
func (m *Migration) podsOnlyStrategy() map[string]any {
	canary := map[string]any{}
	for _, path := range [][]string{{"canary", "stableMetadata"}, {"blueGreen", "activeMetadata"}} {
		if metadata, has, _ := unstructured.NestedMap(m.Release.Object, append([]string{"spec", "strategy"}, path...)...); has {
			canary["stableMetadata"] = metadata
		}
	}
	return map[string]any{"canary": canary}
}

// stableLabels are those that the controller adds to the stable pods.
func (m *Migration) stableLabels() model.Labels {
	added, _, _ := unstructured.NestedStringMap(m.podsOnlyStrategy(), "canary", "stableMetadata", "labels")
	return added
}

func (m *Migration) hasPodsOnlyStrategy(rollout *unstructured.Unstructured) bool {
	strategy, _, _ := unstructured.NestedMap(rollout.Object, "spec", "strategy")
	return equality.Semantic.DeepEqual(strategy, m.podsOnlyStrategy())
}

// destinationRule is zero unless the sides are Istio subsets.
func (m *Migration) destinationRule() model.Ref {
	if istio := m.routing.Istio; istio != nil && istio.DestinationRule != nil {
		return m.RefTo(router.KindDestinationRule, istio.DestinationRule.Name)
	}
	return model.Ref{}
}

// retarget points the app's autoscalers at the workload that has the traffic.
func (m *Migration) retarget(ctx context.Context, from, to model.Ref, apiVersion string) error {
	scalers, err := m.ScalersOf(ctx, from)
	for _, scaler := range scalers {
		err := m.Edit(ctx, scaler, func(object *unstructured.Unstructured) error {
			target, _, _ := unstructured.NestedStringMap(object.Object, "spec", "scaleTargetRef")
			maps.Copy(target, scaleTarget(to, apiVersion))
			return app.Set(object, target, "spec", "scaleTargetRef")
		})
		if err != nil {
			return err
		}
	}
	return err
}

func (m *Migration) deploymentRef() model.Ref {
	return m.RefTo(model.KindDeployment, m.Journal.Deployment)
}

// Defaults are the drain that suits the router, and the Rollout's progress deadline.
func (m *Migration) Defaults() (drain, timeout time.Duration) {
	if m.routing.Istio != nil {
		return app.MeshDrain, m.rollout.Deadline()
	}
	return app.ProxyDrain, m.rollout.Deadline()
}

// Permissions are those for both directions.
func (m *Migration) Permissions() []kube.Permission {
	permissions := slices.Concat(
		m.PermissionsFor(model.KindDeployment, "create", "update"),
		m.PermissionsFor(model.KindService, "create", "update", "delete"),
		m.PermissionsFor(model.KindRollout, "create", "update", "delete"),
	)
	if m.stable != "" {
		permissions = append(permissions, m.PermissionsFor(model.KindService, "watch")...)
	}
	if m.routing.Istio != nil {
		permissions = slices.Concat(permissions, m.PermissionsFor(router.KindVirtualService, "update"), m.PermissionsFor(router.KindDestinationRule, "create", "update"))
	}
	if m.Autoscaled {
		permissions = append(permissions, m.PermissionsFor(kube.KindAutoscaler, "update")...)
	}
	return permissions
}
