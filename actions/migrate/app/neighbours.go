package app

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// Relabelling is the labels of the pods that serve now, and of those that will.
type Relabelling struct{ Before, After model.Labels }

func (r Relabelling) loses(selector *metav1.LabelSelector) bool {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(r.Before)) && !parsed.Matches(labels.Set(r.After))
}

func (r Relabelling) LosesLabels(selector model.Labels) bool {
	return selector.Selects(r.Before) && !selector.Selects(r.After)
}

// fix says how a selector keeps both sets of pods.
func (r Relabelling) Fix() string {
	for _, key := range slices.Sorted(maps.Keys(r.Before)) {
		if after := r.After[key]; after != r.Before[key] && after != "" {
			return fmt.Sprintf("Have it select %s=%s too, or a label that does not change", key, after)
		}
	}
	return "Have it select a label that both sets of pods carry"
}

// CheckNeighbours finds what selects the old pods, and would miss the new ones.
// switched are the Services that the migration repoints itself.
func (a *App) CheckNeighbours(change Relabelling, switched ...string) Check {
	return func(ctx context.Context) (Findings, error) {
		services, err := a.Services(ctx)
		if err != nil {
			return nil, err
		}
		var found Findings
		for _, service := range services {
			if !slices.Contains(switched, service.Name) && change.LosesLabels(service.Selector) {
				found = append(found, a.Loss("orphaned-service", change.Fix(), nil, "Service %s selects only the old pods, and would go empty", service.Name)...)
			}
		}
		policies, err := a.lostPolicies(ctx, change)
		for _, policy := range policies {
			found = append(found, a.Loss("orphaned-policy", change.Fix(), nil, "%s selects the old pods, and not the new ones", policy)...)
		}
		if err != nil {
			return nil, err
		}
		budgets, err := a.Cluster.Typed.PolicyV1().PodDisruptionBudgets(a.Ref.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("list disruption budgets: %w", err)
		}
		for _, budget := range budgets.Items {
			if change.loses(budget.Spec.Selector) {
				found = append(found, Note("orphaned-budget", change.Fix(), "PodDisruptionBudget %s will not protect the new pods", budget.Name)...)
			}
		}
		return found, nil
	}
}

func (a *App) lostPolicies(ctx context.Context, change Relabelling) ([]string, error) {
	policies, err := a.Cluster.Typed.NetworkingV1().NetworkPolicies(a.Ref.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list network policies: %w", err)
	}
	var lost []string
	for _, policy := range policies.Items {
		if slices.ContainsFunc(podSelectors(policy.Spec), change.loses) {
			lost = append(lost, "NetworkPolicy "+policy.Name)
		}
	}
	for _, kind := range []model.Kind{kube.KindAuthorizationPolicy, kube.KindPeerAuthentication} {
		objects, err := a.List(ctx, kind)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if selector, _, _ := unstructured.NestedStringMap(object.Object, "spec", "selector", "matchLabels"); change.LosesLabels(selector) {
				lost = append(lost, kind.Short()+" "+object.GetName())
			}
		}
	}
	return lost, nil
}

// podSelectors lists whom a policy applies to, and whom it lets in or out.
func podSelectors(spec networkingv1.NetworkPolicySpec) []*metav1.LabelSelector {
	var peers []networkingv1.NetworkPolicyPeer
	for _, rule := range spec.Ingress {
		peers = append(peers, rule.From...)
	}
	for _, rule := range spec.Egress {
		peers = append(peers, rule.To...)
	}
	selectors := []*metav1.LabelSelector{&spec.PodSelector}
	for _, peer := range peers {
		selectors = append(selectors, peer.PodSelector)
	}
	return selectors
}

// CheckQuota finds whether the namespace has room for the pods a second time.
func (a *App) CheckQuota(pod *corev1.PodSpec) Check {
	return func(ctx context.Context) (Findings, error) {
		// A run that is resumed may have its pods already.
		if a.stored != nil {
			return nil, nil
		}
		quotas, err := a.Cluster.Typed.CoreV1().ResourceQuotas(a.Ref.Namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return nil, fmt.Errorf("list quotas: %w", err)
		}
		var found Findings
		needs := quotaUse(pod, a.Journal.Replicas)
		for _, quota := range quotas.Items {
			for _, name := range slices.Sorted(maps.Keys(quota.Spec.Hard)) {
				total, hard := quota.Status.Used[name].DeepCopy(), quota.Spec.Hard[name]
				need, counted := needs[name]
				if total.Add(need); counted && total.Cmp(hard) > 0 && len(quota.Spec.Scopes) == 0 && quota.Spec.ScopeSelector == nil {
					found = append(found, Unsafe("quota", fmt.Sprintf("Raise it to %s while the app moves", &total),
						"ResourceQuota %s allows %s of %s, too little for both sets of pods", quota.Name, &hard, name)...)
				}
			}
		}
		return found, nil
	}
}

func quotaUse(pod *corev1.PodSpec, replicas int) corev1.ResourceList {
	count := *resource.NewQuantity(int64(replicas), resource.DecimalSI)
	use := corev1.ResourceList{corev1.ResourcePods: count, "count/pods": count}
	add := func(prefix string, amounts corev1.ResourceList) {
		for name, amount := range amounts {
			key, all := corev1.ResourceName(prefix)+name, amount.DeepCopy()
			all.Mul(int64(replicas))
			all.Add(use[key])
			use[key] = all
		}
	}
	for _, container := range pod.Containers {
		// A request that is left out is as large as its limit.
		requests := corev1.ResourceList{}
		maps.Copy(requests, container.Resources.Limits)
		maps.Copy(requests, container.Resources.Requests)
		add("", requests)
		add("requests.", requests)
		add("limits.", container.Resources.Limits)
	}
	return use
}

// ScalersOf lists the autoscalers of some workloads. An HPA that KEDA made is left out.
func (a *App) ScalersOf(ctx context.Context, targets ...model.Ref) ([]model.Ref, error) {
	var scalers []model.Ref
	for _, kind := range []model.Kind{kube.KindAutoscaler, kube.KindScaledObject} {
		objects, err := a.List(ctx, kind)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			target, _, _ := unstructured.NestedStringMap(object.Object, "spec", "scaleTargetRef")
			if target["kind"] == "" && kind == kube.KindScaledObject {
				target = map[string]string{"kind": model.KindDeployment.Short(), "name": target["name"]}
			}
			owner := metav1.GetControllerOf(&object)
			if slices.Contains(targets, a.At(model.Kind(target["kind"]), target["name"])) && (owner == nil || owner.Kind != kube.KindScaledObject.Short()) {
				scalers = append(scalers, a.At(kind, object.GetName()))
			}
		}
	}
	return scalers, nil
}
