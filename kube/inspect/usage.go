package inspect

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/signalbox-console/signalbox/model"
)

// Usage measures a release's pods, with one narrow request for each group of them.
func (i *Inspector) Usage(ctx context.Context, release *model.Release) (model.Usages, error) {
	usages := model.Usages{}
	for _, group := range release.PodGroups() {
		if len(group.Pods) == 0 {
			continue
		}
		list, err := i.podMetrics(ctx, release.Namespace, sharedLabels(group.Pods))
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

func (i *Inspector) podMetrics(ctx context.Context, namespace string, selector model.Labels) (*metricsv1.PodMetricsList, error) {
	body, err := i.cluster.Typed.CoreV1().RESTClient().Get().
		AbsPath("/apis", metricsv1.SchemeGroupVersion.String()).Namespace(namespace).Resource("pods").
		Param("labelSelector", selector.String()).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	var list metricsv1.PodMetricsList
	return &list, json.Unmarshal(body, &list)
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
