package demo_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	metrics "k8s.io/metrics/pkg/client/clientset/versioned"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/demo"
)

const pinLabel = "rollouts-pod-template-hash"

func (f fixture) argo(resource string) dynamic.ResourceInterface {
	return f.dynamic.Resource(schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: resource}).Namespace("shop")
}

func (f fixture) patchRollout(patch string, subresource ...string) {
	must(f.argo("rollouts").Patch(f.Context(), "web", types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...))
}

func (f fixture) patchStatus(status string) { f.patchRollout(`{"status": {`+status+`}}`, "status") }

func (f fixture) awaitRollout(phase string, index int) time.Duration {
	f.Helper()
	return f.await(fmt.Sprint(phase, " at ", index), func() bool {
		gotPhase, gotIndex := f.RolloutPhase("shop", "web")
		return gotPhase == phase && gotIndex == index
	})
}

// startUpdate waits until a Rollout is healthy, and then gives it a new image.
func (f fixture) startUpdate(spec demo.Rollout, image string) {
	spec.Namespace, spec.Name, spec.Image = "shop", "web", "web:1"
	f.ok(f.AddRollout(spec))
	f.await("a healthy Rollout", func() bool { phase, _ := f.RolloutPhase("shop", "web"); return phase == "Healthy" })
	f.ok(f.SetRolloutImage("shop", "web", image))
}

func (f fixture) images() map[string]int {
	count := map[string]int{}
	for _, pod := range f.pods() {
		count[pod.Spec.Containers[0].Image]++
	}
	return count
}

func (f fixture) pin(service string) string {
	return must(f.typed.CoreV1().Services("shop").Get(f.Context(), service, metav1.GetOptions{})).Spec.Selector[pinLabel]
}

func TestRolloutStepsThroughTraefik(t *testing.T) {
	run(t, demo.StartEmpty, func(f fixture) {
		steps := []demo.Step{demo.SetWeight(20), demo.Pause(0), demo.Analysis(), demo.SetWeight(60), demo.Pause(time.Minute)}
		f.startUpdate(demo.Rollout{Strategy: demo.Traefik, WorkloadRef: true, Steps: steps}, "web:2")
		f.awaitRollout("Paused", 1)
		f.equal("first step", f.weights("web"), map[string]int64{"web": 80, "web-canary": 20})
		f.patchStatus(`"pauseConditions": null`)
		f.awaitRollout("Paused", 4)
		f.equal("second step", f.weights("web"), map[string]int64{"web": 40, "web-canary": 60})
		f.equal("timed pause", f.awaitRollout("Healthy", 5), time.Minute)
		f.await("the old pods to go", func() bool {
			f.equal("harmed", f.harmed("web"), false)
			return f.images()["web:1"] == 0
		})
	})
}

func TestRolloutWithNoRouterIsAbortedRetriedPromotedAndRestarted(t *testing.T) {
	run(t, demo.StartEmpty, func(f fixture) {
		f.startUpdate(demo.Rollout{Replicas: 4}, "web:2")
		f.awaitRollout("Paused", 1)
		f.equal("paused", f.images(), map[string]int{"web:1": 2, "web:2": 2})
		f.patchStatus(`"abort": true`)
		f.awaitRollout("Degraded", 0)
		f.equal("aborted", f.images(), map[string]int{"web:1": 4})
		f.patchStatus(`"abort": false`)
		f.awaitRollout("Paused", 1)
		f.patchStatus(`"promoteFull": true`)
		f.awaitRollout("Healthy", 2)
		f.equal("promoted", f.images(), map[string]int{"web:2": 4})

		time.Sleep(time.Minute)
		restart := metav1.Now()
		f.patchRollout(fmt.Sprintf(`{"spec": {"restartAt": %q}}`, restart.Format(time.RFC3339)))
		f.await("the restart", func() bool {
			f.equal("most pods serve", f.ready("web") >= 3, true)
			return !slices.ContainsFunc(f.pods(), func(pod corev1.Pod) bool { return pod.CreationTimestamp.Before(&restart) })
		})
		f.awaitRollout("Healthy", 2)
	})
}

func TestAFailedAnalysisAbortsTheRollout(t *testing.T) {
	run(t, demo.StartEmpty, func(f fixture) {
		f.startUpdate(demo.Rollout{Strategy: demo.Traefik, Steps: []demo.Step{demo.SetWeight(20), demo.Analysis()}}, "web:faulty")
		f.awaitRollout("Degraded", 0)
		f.equal("weights", f.weights("web"), map[string]int64{"web": 100, "web-canary": 0})
		runs := must(f.argo("analysisruns").List(f.Context(), metav1.ListOptions{})).Items
		f.equal("runs", []any{len(runs), runs[0].Object["status"].(map[string]any)["phase"]}, []any{1, "Failed"})
	})
}

func TestBlueGreenSwitchesOnceApproved(t *testing.T) {
	run(t, demo.StartEmpty, func(f fixture) {
		f.startUpdate(demo.Rollout{Strategy: demo.BlueGreen}, "web:2")
		f.awaitRollout("Paused", 0)
		preview := f.pin("web-preview")
		f.equal("switched early", f.pin("web") == preview, false)
		f.patchStatus(`"pauseConditions": null`)
		f.awaitRollout("Healthy", 0)
		f.equal("active", f.pin("web"), preview)
	})
}

func TestAFirstRolloutPinsOnlyReadyPodsAndLaterUnpins(t *testing.T) {
	run(t, demo.StartEmpty, func(f fixture) {
		spec := demo.Rollout{Namespace: "shop", Name: "web", Strategy: demo.Traefik, Paused: true}
		f.ok(f.AddAppBefore(spec))
		manifest := &unstructured.Unstructured{}
		f.ok(yaml.Unmarshal(spec.YAML(), manifest))
		must(f.argo("rollouts").Create(f.Context(), manifest, metav1.CreateOptions{}))
		f.awaitRollout("Paused", 2)
		f.equal("while paused", []any{len(f.pods()), f.pin("web")}, []any{2, ""})

		f.patchRollout(`{"spec": {"paused": false}}`)
		f.equal("pinned after", f.await("the pin", func() bool { return f.pin("web") != "" }), 3*time.Second)

		f.patchRollout(`{"spec": {"strategy": {"canary": {"stableService": null, "canaryService": null, "trafficRouting": null, "steps": null}}}}`)
		f.awaitRollout("Healthy", 0)
		f.equal("unpinned", []any{f.pin("web"), f.ready("web")}, []any{"", 4})
	})
}

func TestRunningPodsHaveMetrics(t *testing.T) {
	run(t, demo.StartEmpty, func(f fixture) {
		usage := metrics.NewForConfigOrDie(f.Config()).MetricsV1beta1().PodMetricses("shop")
		hasMetrics := func(want int) func() bool {
			return func() bool {
				return len(must(usage.List(f.Context(), metav1.ListOptions{LabelSelector: "app=web"})).Items) == want
			}
		}
		f.ok(f.AddApp(demo.App{Namespace: "shop", Name: "web"}))
		f.await("metrics", hasMetrics(2))
		f.ok(f.Scale("shop", "web", 1))
		f.await("one to go", hasMetrics(1))
	})
}
