package demo

import (
	"hash/crc32"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

// reportUsage gives a running pod its usage, which is made up from its name and never changes. A faulty image uses more.
func (c *Cluster) reportUsage(pod *corev1.Pod) {
	if pod.Status.Phase != corev1.PodRunning || c.usage.get(pod.Namespace, pod.Name) != nil {
		return
	}
	spread := int64(crc32.ChecksumIEEE([]byte(pod.Name)) % 24)
	millicores, mebibytes := 60+spread, 110+spread
	if runsImage(pod.Spec, imageFaulty) {
		millicores, mebibytes = 4*millicores, 3*mebibytes
	}
	usage := &metricsv1.PodMetrics{
		ObjectMeta: c.pods.child(pod, pod.Name, pod.Labels), Timestamp: metav1.NewTime(c.now()), Window: metav1.Duration{Duration: 15 * time.Second},
	}
	for _, container := range pod.Spec.Containers {
		usage.Containers = append(usage.Containers, metricsv1.ContainerMetrics{Name: container.Name, Usage: corev1.ResourceList{
			corev1.ResourceCPU:    *resource.NewMilliQuantity(millicores, resource.DecimalSI),
			corev1.ResourceMemory: *resource.NewQuantity(mebibytes<<20, resource.BinarySI),
		}})
	}
	c.usage.create(byKubelet, usage)
}
