package app

import (
	"context"
	"fmt"
	"maps"
	"slices"

	networkingv1 "k8s.io/api/networking/v1"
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

// LosesLabels reports whether a selector matches the old pods and not the new ones.
func (r Relabelling) LosesLabels(selector model.Labels) bool {
	return selector.Selects(r.Before) && !selector.Selects(r.After)
}

// Fix says how a selector keeps both sets of pods.
func (r Relabelling) Fix() string {
	for _, key := range slices.Sorted(maps.Keys(r.Before)) {
		if after := r.After[key]; after != r.Before[key] && after != "" {
			return fmt.Sprintf("Have it select %s=%s too, or a label that does not change", key, after)
		}
	}
	return "Have it select a label that both sets of pods carry"
}

// CheckPolicies finds the policies and budgets that select the old pods, and would miss the new ones.
func (a *App) CheckPolicies(change Relabelling) Check {
	return func(ctx context.Context) (Findings, error) {
		var found Findings
		policies, err := a.lostPolicies(ctx, change)
		for _, policy := range policies {
			found = append(found, a.Overridable("orphaned-policy", change.Fix(), nil, "%s selects the old pods, and not the new ones", policy)...)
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
