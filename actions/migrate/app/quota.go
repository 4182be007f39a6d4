package app

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podresource "k8s.io/component-helpers/resource"
)

// quotaUse counts as Kubernetes does, with init containers, sidecars and overhead.
func quotaUse(spec *corev1.PodSpec, replicas int) corev1.ResourceList {
	pod := &corev1.Pod{Spec: *spec.DeepCopy()}
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		for i := range containers {
			// A request that is left out is as large as its limit.
			requests := corev1.ResourceList{}
			maps.Copy(requests, containers[i].Resources.Limits)
			maps.Copy(requests, containers[i].Resources.Requests)
			containers[i].Resources.Requests = requests
		}
	}
	count := *resource.NewQuantity(int64(replicas), resource.DecimalSI)
	use := corev1.ResourceList{corev1.ResourcePods: count, "count/pods": count}
	requests, limits := podresource.PodRequests(pod, podresource.PodResourcesOptions{}), podresource.PodLimits(pod, podresource.PodResourcesOptions{})
	for prefix, amounts := range map[corev1.ResourceName]corev1.ResourceList{"": requests, "requests.": requests, "limits.": limits} {
		for name, amount := range amounts {
			all := amount.DeepCopy()
			all.Mul(int64(replicas))
			use[prefix+name] = all
		}
	}
	return use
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
				total.Add(need)
				if counted && total.Cmp(hard) > 0 && len(quota.Spec.Scopes) == 0 && quota.Spec.ScopeSelector == nil {
					found = append(found, Unsafe("quota", fmt.Sprintf("Raise it to %s while the app moves", &total),
						"ResourceQuota %s allows %s of %s, too little for both sets of pods", quota.Name, &hard, name)...)
				}
			}
		}
		return found, nil
	}
}
