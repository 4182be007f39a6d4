package node

import (
	"encoding/json"
	"net/http"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
)

const metricsVersion = "metrics.k8s.io/v1beta1"

func (n *Node) routeMetrics(mux *http.ServeMux) {
	const root = "GET /apis/" + metricsVersion
	mux.HandleFunc(root, func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, metav1.APIResourceList{
			TypeMeta:     metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"},
			GroupVersion: metricsVersion,
			APIResources: []metav1.APIResource{{Name: "pods", Kind: "PodMetrics", Namespaced: true, Verbs: []string{"get", "list"}}},
		})
	})
	mux.HandleFunc(root+"/pods", n.listMetrics)
	mux.HandleFunc(root+"/namespaces/{namespace}/pods", n.listMetrics)
	mux.HandleFunc(root+"/namespaces/{namespace}/pods/{pod}", func(w http.ResponseWriter, r *http.Request) {
		pod, err := n.lister.Pods(r.PathValue("namespace")).Get(r.PathValue("pod"))
		if err != nil || pod.Status.Phase != corev1.PodRunning {
			http.NotFound(w, r)
			return
		}
		writeJSON(w, podMetrics(pod))
	})
}

func (n *Node) listMetrics(w http.ResponseWriter, r *http.Request) {
	selector, err := labels.Parse(r.FormValue("labelSelector"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	pods, err := n.lister.Pods(r.PathValue("namespace")).List(selector)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	list := metricsv1beta1.PodMetricsList{TypeMeta: metav1.TypeMeta{APIVersion: metricsVersion, Kind: "PodMetricsList"}}
	for _, pod := range pods {
		if pod.Status.Phase == corev1.PodRunning {
			list.Items = append(list.Items, podMetrics(pod))
		}
	}
	writeJSON(w, list)
}

// podMetrics measures nothing: usage is what the pod's annotations say, so that a test can choose it.
func podMetrics(pod *corev1.Pod) metricsv1beta1.PodMetrics {
	usage := func(annotation, fallback string) resource.Quantity {
		if quantity, err := resource.ParseQuantity(pod.Annotations[annotation]); err == nil {
			return quantity
		}
		return resource.MustParse(fallback)
	}
	metrics := metricsv1beta1.PodMetrics{
		TypeMeta:   metav1.TypeMeta{APIVersion: metricsVersion, Kind: "PodMetrics"},
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name, Labels: pod.Labels},
		Timestamp:  metav1.Now(),
		Window:     metav1.Duration{Duration: 15 * time.Second},
	}
	for _, container := range pod.Spec.Containers {
		metrics.Containers = append(metrics.Containers, metricsv1beta1.ContainerMetrics{
			Name:  container.Name,
			Usage: corev1.ResourceList{corev1.ResourceCPU: usage(CPUAnnotation, "5m"), corev1.ResourceMemory: usage(MemoryAnnotation, "32Mi")},
		})
	}
	return metrics
}

func writeJSON(w http.ResponseWriter, body any) {
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(body); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}
