// Package metrics reads the figures of a release: what its pods consume, and from Prometheus its
// requests and the values of its checks.
package metrics

import (
	"context"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// PodUsage measures a release's pods, with one narrow request for each group of them.
func PodUsage(ctx context.Context, cluster *kube.Cluster, release *model.Release) (model.Usages, error) {
	usages := model.Usages{}
	for _, group := range release.PodGroups() {
		if len(group.Pods) == 0 {
			continue
		}
		options := metav1.ListOptions{LabelSelector: sharedLabels(group.Pods).String()}
		list, err := cluster.Metrics.MetricsV1beta1().PodMetricses(release.Namespace).List(ctx, options)
		if apierrors.IsNotFound(err) {
			return nil, errors.New("the cluster does not serve " + metricsv1.GroupName)
		}
		if err != nil {
			return nil, fmt.Errorf("list pod metrics: %w", err)
		}
		for _, pod := range list.Items {
			usages[release.Sibling(model.KindPod, pod.Name)] = model.Usage{
				Millicores: total(pod, corev1.ResourceCPU, 1000),
				Bytes:      total(pod, corev1.ResourceMemory, 1),
			}
		}
	}
	return usages, nil
}

func sharedLabels(pods []*model.Pod) model.Labels {
	shared := maps.Clone(pods[0].Labels)
	for _, pod := range pods[1:] {
		maps.DeleteFunc(shared, func(key, value string) bool { return !model.Labels{key: value}.Selects(pod.Labels) })
	}
	return shared
}

// total is unknown unless every container was measured.
func total(pod metricsv1.PodMetrics, resource corev1.ResourceName, scale float64) model.Maybe[float64] {
	if len(pod.Containers) == 0 {
		return model.Maybe[float64]{}
	}
	sum := 0.0
	for _, container := range pod.Containers {
		quantity, measured := container.Usage[resource]
		if !measured {
			return model.Maybe[float64]{}
		}
		sum += quantity.AsApproximateFloat64() * scale
	}
	return model.Known(sum)
}
