package scenario

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/signalbox-console/signalbox/e2e/lab/node"
)

// ServeMetrics has Prometheus scrape what text returns every two seconds, with honor_labels, in
// place of what an earlier call supplied. text is called from other goroutines.
func (s *Scenario) ServeMetrics(text func() string) {
	s.t.Helper()
	s.must(s.Lab.ServeMetrics(text))
}

// PausePrometheus makes Prometheus hang until resume is called, which a test need not do.
func (s *Scenario) PausePrometheus() (resume func()) {
	s.t.Helper()
	s.must(s.Lab.PausePrometheus())
	return func() {
		s.t.Helper()
		s.must(s.Lab.ResumePrometheus())
	}
}

// FailRequests makes the running pods that have image answer percent of their requests with 500,
// and stay ready. 0 heals them. Pods that start later are not affected.
func (s *Scenario) FailRequests(image string, percent int) {
	s.t.Helper()
	pods := s.Client.CoreV1().Pods(s.Namespace)
	list, err := pods.List(s.t.Context(), metav1.ListOptions{FieldSelector: "status.phase=Running"})
	s.must(err)
	patch := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: "%d"}}}`, node.FailPercentAnnotation, percent)
	annotated := 0
	for _, pod := range list.Items {
		if !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Image == image }) {
			continue
		}
		if _, err := pods.Patch(s.t.Context(), pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}); !apierrors.IsNotFound(err) {
			s.must(err)
			annotated++
		}
	}
	if annotated == 0 {
		s.t.Fatalf("no running pod has the image %s", image)
	}
}
