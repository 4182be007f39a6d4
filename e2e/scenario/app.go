package scenario

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/signalbox-console/signalbox/e2e/lab/load"
	"github.com/signalbox-console/signalbox/e2e/lab/node"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
)

// Deploy applies app, in the Traefik API group that the scenario's controller writes, and waits
// until it is available and answers through Traefik.
func (s *Scenario) Deploy(app sample.App) {
	s.t.Helper()
	app.TraefikGroup = cmp.Or(app.TraefikGroup, s.stack.TraefikGroup())
	s.Apply(app.YAML())
	s.AwaitAvailable(app.Name)
	if s.stack.Traefik != "" && app.Route != sample.NoRoute {
		s.AwaitAnswer(app.Name)
	}
}

// AwaitAnswer waits until a request for app succeeds through Traefik.
func (s *Scenario) AwaitAnswer(app string) {
	s.t.Helper()
	s.Eventually(app+" to answer through Traefik", func() error {
		_, err := s.Lab.Get(s.t.Context(), sample.Host(app))
		return err
	})
}

// AwaitAvailable waits until a Deployment has exactly its desired pods, all current, available and in its Services.
func (s *Scenario) AwaitAvailable(deployment string) {
	s.t.Helper()
	s.must(s.Lab.AwaitAvailable(s.t.Context(), deployment))
}

// SetImage changes the image of a Deployment's first container.
func (s *Scenario) SetImage(deployment, image string) {
	s.t.Helper()
	s.replace(deployment, "/spec/template/spec/containers/0/image", fmt.Sprintf("%q", image))
}

// Scale sets a Deployment's replicas.
func (s *Scenario) Scale(deployment string, replicas int) {
	s.t.Helper()
	s.replace(deployment, "/spec/replicas", fmt.Sprint(replicas))
}

func (s *Scenario) replace(deployment, path, value string) {
	s.t.Helper()
	patch := fmt.Appendf(nil, `[{"op": "replace", "path": %q, "value": %s}]`, path, value)
	_, err := s.Client.AppsV1().Deployments(s.Namespace).Patch(s.t.Context(), deployment, types.JSONPatchType, patch, metav1.PatchOptions{})
	s.must(err)
}

// Pods returns the pods whose app label is app, terminating ones included.
func (s *Scenario) Pods(app string) []corev1.Pod {
	s.t.Helper()
	list, err := s.Client.CoreV1().Pods(s.Namespace).List(s.t.Context(), metav1.ListOptions{LabelSelector: "app=" + app})
	s.must(err)
	return list.Items
}

// AwaitPodsGone waits until no pod has the app label app.
func (s *Scenario) AwaitPodsGone(app string) {
	s.t.Helper()
	s.Eventually("the pods of "+app+" to go", func() error {
		if left := len(s.Pods(app)); left > 0 {
			return fmt.Errorf("%d left", left)
		}
		return nil
	})
}

// SetReady makes the running pods whose app label is app fail their readiness probe, or pass it again.
func (s *Scenario) SetReady(app string, ready bool) {
	s.t.Helper()
	s.Kubectl("annotate", "pods", "--selector=app="+app, "--overwrite", fmt.Sprintf("%s=%t", node.UnreadyAnnotation, !ready))
}

// Load sends 200 requests a second to app through Traefik, until it is stopped or the test ends.
// It returns once the first has completed.
func (s *Scenario) Load(app string) *load.Load {
	s.t.Helper()
	traffic := load.Start(s.Lab.TraefikURL(), sample.Host(app))
	s.t.Cleanup(func() { traffic.Stop() })
	s.AwaitRequests(traffic, 1)
	return traffic
}

// AwaitRequests waits until count more requests have completed.
func (s *Scenario) AwaitRequests(traffic *load.Load, count int) {
	s.t.Helper()
	want := traffic.Report().Total + count
	s.Eventually(fmt.Sprintf("%d more requests", count), func() error {
		if report := traffic.Report(); report.Total < want {
			return fmt.Errorf("so far %s", report)
		}
		return nil
	})
}

// AwaitImages waits until each of images has answered some of traffic.
func (s *Scenario) AwaitImages(traffic *load.Load, images ...string) {
	s.t.Helper()
	s.Eventually(fmt.Sprintf("answers from %v", images), func() error {
		report := traffic.Report()
		if slices.ContainsFunc(images, func(image string) bool { return report.Images[image] == 0 }) {
			return fmt.Errorf("so far %s", report)
		}
		return nil
	})
}

// Settle stops traffic after three more seconds' worth of requests, which outlasts Traefik's
// throttle, so that the report covers the effect of every change made before the call.
func (s *Scenario) Settle(traffic *load.Load) load.Report {
	s.t.Helper()
	s.AwaitRequests(traffic, 3*load.Rate)
	return traffic.Stop()
}

// LoadAt is Load at a lower rate, for scenarios with many apps.
func (s *Scenario) LoadAt(rate int, app string) *load.Load {
	s.t.Helper()
	traffic := load.StartAt(rate, s.Lab.TraefikURL(), sample.Host(app))
	s.t.Cleanup(func() { traffic.Stop() })
	s.AwaitRequests(traffic, 1)
	return traffic
}
