package demo_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/signalbox-console/signalbox/kube/demo"
)

// fixture sees a cluster as the rest of the program does: through client-go.
type fixture struct {
	*testing.T
	*demo.Cluster
	typed   *kubernetes.Clientset
	dynamic *dynamic.DynamicClient
}

func run(t *testing.T, start func(context.Context) (*demo.Cluster, error), test func(f fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		cluster := must(start(t.Context()))
		test(fixture{t, cluster, kubernetes.NewForConfigOrDie(cluster.Config()), dynamic.NewForConfigOrDie(cluster.Config())})
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) equal(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// await steps through fake time until done holds, and returns how long that took.
func (f fixture) await(what string, done func() bool) time.Duration {
	f.Helper()
	start := time.Now()
	for synctest.Wait(); !done(); synctest.Wait() {
		if time.Since(start) > 15*time.Minute {
			f.Fatalf("never saw %s", what)
		}
		time.Sleep(time.Second)
	}
	return time.Since(start)
}

func (f fixture) awaitPhase(name string, phase demo.Phase) {
	f.Helper()
	f.await(name+" "+string(phase), func() bool { return f.Phase("shop", name) == phase })
}

func (f fixture) canaries(namespace string) dynamic.ResourceInterface {
	return f.dynamic.Resource(schema.GroupVersionResource{Group: "flagger.app", Version: "v1beta1", Resource: "canaries"}).Namespace(namespace)
}

func (f fixture) routers() dynamic.ResourceInterface {
	return f.dynamic.Resource(schema.GroupVersionResource{Group: "traefik.io", Version: "v1alpha1", Resource: "traefikservices"}).Namespace("shop")
}

func (f fixture) status(name string) map[string]any {
	return must(f.canaries("shop").Get(f.Context(), name, metav1.GetOptions{})).Object["status"].(map[string]any)
}

func (f fixture) weights(name string) map[string]int64 {
	backends, _, err := unstructured.NestedSlice(must(f.routers().Get(f.Context(), name, metav1.GetOptions{})).Object, "spec", "weighted", "services")
	f.ok(err)
	weights := map[string]int64{}
	for _, b := range backends {
		backend := b.(map[string]any)
		weights[backend["name"].(string)], _ = backend["weight"].(int64)
	}
	return weights
}

func (f fixture) ready(service string) (count int) {
	options := metav1.ListOptions{LabelSelector: "kubernetes.io/service-name=" + service}
	for _, slice := range must(f.typed.DiscoveryV1().EndpointSlices("shop").List(f.Context(), options)).Items {
		for _, endpoint := range slice.Endpoints {
			if *endpoint.Conditions.Ready {
				count++
			}
		}
	}
	return count
}

func (f fixture) harmed(name string) bool {
	for service, weight := range f.weights(name) {
		if weight > 0 && f.ready(service) == 0 {
			return true
		}
	}
	return false
}

func (f fixture) deployment(name string) *appsv1.Deployment {
	return must(f.typed.AppsV1().Deployments("shop").Get(f.Context(), name, metav1.GetOptions{}))
}

func (f fixture) image(name string) string {
	return f.deployment(name).Spec.Template.Spec.Containers[0].Image
}

func (f fixture) pods() []corev1.Pod {
	return must(f.typed.CoreV1().Pods("shop").List(f.Context(), metav1.ListOptions{})).Items
}

func (f fixture) sawEvent(message string) {
	f.Helper()
	options := metav1.ListOptions{FieldSelector: "involvedObject.kind=Canary,involvedObject.name=web"}
	events := must(f.typed.CoreV1().Events("shop").List(f.Context(), options)).Items
	if !slices.ContainsFunc(events, func(e corev1.Event) bool { return e.Message == message }) {
		f.Errorf("no event %q", message)
	}
}

func (f fixture) post(pod, path, name string) (status int) {
	err := f.typed.CoreV1().RESTClient().Post().Namespace(demo.FlaggerNamespace).Resource("pods").Name(pod + ":8080").SubResource("proxy").
		Suffix(path).Body(fmt.Appendf(nil, `{"name":%q,"namespace":"shop"}`, name)).Do(f.Context()).StatusCode(&status).Error()
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return int(refusal.Status().Code)
	}
	return status
}

func (f fixture) tellLoadtesters(path, name string) {
	f.Helper()
	for pod := range f.OpenGates("shop", name) {
		f.equal(path, f.post(pod, path, name), 202)
	}
}

func TestRollingUpdateKeepsEveryReplicaServing(t *testing.T) {
	run(t, demo.StartEmpty, func(f fixture) {
		f.ok(f.AddApp(demo.App{Namespace: "shop", Name: "web", Replicas: 3}))
		f.equal("start-up", f.await("ready pods", func() bool { return f.ready("web") == 3 }), 3*time.Second)
		f.ok(f.SetImage("shop", "web", "web:2"))
		f.await("the update", func() bool {
			if ready, pods := f.ready("web"), len(f.pods()); ready < 3 || pods > 4 {
				f.Fatalf("%d of %d pods are ready", ready, pods)
			}
			s := f.deployment("web").Status
			return s.ObservedGeneration == 2 && s.Replicas == 3 && s.UpdatedReplicas == 3 && s.AvailableReplicas == 3
		})
		f.equal("revision", f.deployment("web").Annotations["deployment.kubernetes.io/revision"], "2")
		f.equal("reason", f.deployment("web").Status.Conditions[1].Reason, "NewReplicaSetAvailable")
	})
}

func TestBrokenImagesNeverGetReady(t *testing.T) {
	for image, want := range map[string]struct{ reason, log string }{
		"web:never-ready": {"", "/readyz 503"},
		"web:crash":       {"CrashLoopBackOff", "FATAL"},
		"web:missing":     {"ImagePullBackOff", ""},
	} {
		run(t, demo.StartEmpty, func(f fixture) {
			f.ok(f.AddApp(demo.App{Namespace: "shop", Name: "web", Image: image}))
			f.await("the deadline", func() bool { return f.deployment("web").Status.Conditions[1].Reason == "ProgressDeadlineExceeded" })
			pod, reason := f.pods()[0], ""
			if waiting := pod.Status.ContainerStatuses[0].State.Waiting; waiting != nil {
				reason = waiting.Reason
			}
			log := string(must(f.typed.CoreV1().Pods("shop").GetLogs(pod.Name, &corev1.PodLogOptions{}).DoRaw(f.Context())))
			f.equal(image, []any{f.ready("web"), reason, strings.Contains(log, want.log)}, []any{0, want.reason, true})
		})
	}
}

func TestAPodThatOutlivedItsOwnerIsCollected(t *testing.T) {
	run(t, demo.StartEmpty, func(f fixture) {
		owner := metav1.OwnerReference{Kind: "ReplicaSet", Name: "gone", UID: "gone", Controller: new(true)}
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "stray", OwnerReferences: []metav1.OwnerReference{owner}}}
		must(f.typed.CoreV1().Pods("shop").Create(f.Context(), pod, metav1.CreateOptions{}))
		f.await("its deletion", func() bool { return len(f.pods()) == 0 })
	})
}

func TestEditsReportTheirErrors(t *testing.T) {
	run(t, demo.StartEmpty, func(f fixture) {
		f.equal("error", fmt.Sprint(f.Scale("shop", "web", 1)), "edit Deployment shop/web: not found")
	})
}

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		ctx, stop := context.WithCancel(b.Context())
		must(demo.Start(ctx))
		stop()
	}
}
