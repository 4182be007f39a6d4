package apiserver_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	"github.com/signalbox-console/signalbox/kube/demo/apiserver"
)

type fixture struct {
	*testing.T
	*kubernetes.Clientset
	server *apiserver.Server
	ctx    context.Context
}

func widgets() apiserver.Resource {
	return apiserver.Resource{Group: "example.com", Version: "v1", Name: "widgets", Kind: "Widget", Status: true}
}

func run(t *testing.T, test func(f fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		server := apiserver.New(t.Context(), apiserver.Options{
			Resources: append(apiserver.BuiltIns(), widgets()),
			PodLog:    func(pod *corev1.Pod) string { return "log of " + pod.Name },
			PodProxy: func(pod *corev1.Pod, port, path string, body []byte) (int, string) {
				return http.StatusOK, fmt.Sprintf("%s %s %s %s", pod.Name, port, path, body)
			},
		})
		test(fixture{t, kubernetes.NewForConfigOrDie(server.Config()), server, t.Context()})
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f fixture) equal(what string, got, want any) {
	f.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (f fixture) deployment() *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "cart"}, Spec: appsv1.DeploymentSpec{Replicas: new(int32(2))}}
	return must(f.AppsV1().Deployments("shop").Create(f.ctx, d, metav1.CreateOptions{FieldManager: "helm"}))
}

func (f fixture) pod(meta metav1.ObjectMeta) *corev1.Pod {
	return must(f.CoreV1().Pods("shop").Create(f.ctx, &corev1.Pod{ObjectMeta: meta}, metav1.CreateOptions{}))
}

func (f fixture) podNames(options metav1.ListOptions) (names []string) {
	for _, pod := range must(f.CoreV1().Pods("").List(f.ctx, options)).Items {
		names = append(names, pod.Name)
	}
	return names
}

func TestDiscoveryListsOnlyTheGivenResources(t *testing.T) {
	run(t, func(f fixture) {
		_, lists, err := f.Discovery().ServerGroupsAndResources()
		f.equal("error", err, nil)
		f.equal("custom resource listed", slices.ContainsFunc(lists, func(l *metav1.APIResourceList) bool {
			return l.GroupVersion == "example.com/v1" && l.APIResources[0].Kind == "Widget"
		}), true)
		_, err = f.Discovery().ServerResourcesForGroupVersion("flagger.app/v1beta1")
		f.equal("absent group", apierrors.ReasonForError(err), metav1.StatusReasonNotFound)
		f.equal("major version", must(f.Discovery().ServerVersion()).Major, "1")
		f.equal("readyz", string(must(f.RESTClient().Get().AbsPath("/readyz").DoRaw(f.ctx))), "ok")
	})
}

func TestOnlySpecChangesBumpTheGeneration(t *testing.T) {
	run(t, func(f fixture) {
		client, d := f.AppsV1().Deployments("shop"), f.deployment()
		d.Status.Replicas, d.Spec.Paused = 2, true
		d = must(client.UpdateStatus(f.ctx, d, metav1.UpdateOptions{}))
		f.equal("after a status write", []any{d.Generation, d.Status.Replicas, d.Spec.Paused}, []any{int64(1), int32(2), false})
		f.equal("version after a no-op", must(client.Update(f.ctx, d, metav1.UpdateOptions{})).ResourceVersion, d.ResourceVersion)
		d.Status.Replicas, d.Spec.Paused = 9, true
		d = must(client.Update(f.ctx, d, metav1.UpdateOptions{}))
		f.equal("after a spec write", []any{d.Generation, d.Status.Replicas, d.Spec.Paused}, []any{int64(2), int32(2), true})
	})
}

func TestRefusedAndDryRunWritesChangeNothing(t *testing.T) {
	run(t, func(f fixture) {
		client, d := f.AppsV1().Deployments("shop"), f.deployment()
		dry := []string{metav1.DryRunAll}
		patch := func(kind types.PatchType, body string, dryRun ...string) error {
			_, err := client.Patch(f.ctx, "cart", kind, []byte(body), metav1.PatchOptions{DryRun: dryRun})
			return err
		}
		create := func(name string, dryRun ...string) error {
			_, err := client.Create(f.ctx, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{DryRun: dryRun})
			return err
		}
		for name, c := range map[string]struct {
			err  error
			want metav1.StatusReason
		}{
			"stale version":  {patch(types.MergePatchType, `{"metadata":{"resourceVersion":"1"}}`), metav1.StatusReasonConflict},
			"other UID":      {patch(types.MergePatchType, `{"metadata":{"uid":"x"}}`), metav1.StatusReasonConflict},
			"wrong type":     {patch(types.MergePatchType, `{"spec":{"replicas":"two"}}`), metav1.StatusReasonBadRequest},
			"failed test":    {patch(types.JSONPatchType, `[{"op":"test","path":"/spec/replicas","value":3}]`), metav1.StatusReasonInvalid},
			"strategic":      {patch(types.StrategicMergePatchType, `{}`), metav1.StatusReasonUnsupportedMediaType},
			"duplicate":      {create("cart"), metav1.StatusReasonAlreadyExists},
			"nameless":       {create(""), metav1.StatusReasonInvalid},
			"delete absent":  {client.Delete(f.ctx, "nope", metav1.DeleteOptions{}), metav1.StatusReasonNotFound},
			"delete another": {client.Delete(f.ctx, "cart", *metav1.NewPreconditionDeleteOptions("x")), metav1.StatusReasonConflict},
		} {
			f.equal(name, apierrors.ReasonForError(c.err), c.want)
		}
		f.equal("dry create", create("search", dry...), nil)
		f.equal("dry patch", patch(types.JSONPatchType, `[{"op":"replace","path":"/spec/replicas","value":3}]`, dry...), nil)
		f.equal("dry delete", client.Delete(f.ctx, "cart", metav1.DeleteOptions{DryRun: dry}), nil)
		f.equal("store version", must(client.List(f.ctx, metav1.ListOptions{})).ResourceVersion, d.ResourceVersion)
	})
}

func TestScalingTakesOwnershipOfReplicas(t *testing.T) {
	run(t, func(f fixture) {
		client := f.AppsV1().Deployments("shop")
		f.deployment()
		scale := must(client.GetScale(f.ctx, "cart", metav1.GetOptions{}))
		f.equal("replicas before", scale.Spec.Replicas, int32(2))
		scale.Spec.Replicas = 0
		must(client.UpdateScale(f.ctx, "cart", scale, metav1.UpdateOptions{FieldManager: "flux"}))
		_, err := client.UpdateScale(f.ctx, "cart", scale, metav1.UpdateOptions{})
		f.equal("stale scale", apierrors.ReasonForError(err), metav1.StatusReasonConflict)

		d := must(client.Get(f.ctx, "cart", metav1.GetOptions{}))
		f.equal("replicas after", *d.Spec.Replicas, int32(0))
		owners := map[string]string{}
		for _, entry := range d.ManagedFields {
			owners[entry.Manager] = entry.FieldsV1.GetRawString()
		}
		f.equal("owners", owners, map[string]string{
			"helm": `{"f:spec":{"f:strategy":{},"f:template":{}}}`,
			"flux": `{"f:spec":{"f:replicas":{}}}`,
		})
	})
}

func TestSelectors(t *testing.T) {
	run(t, func(f fixture) {
		f.pod(metav1.ObjectMeta{Name: "a", Labels: map[string]string{"app": "cart"}})
		generated := f.pod(metav1.ObjectMeta{GenerateName: "b-"}).Name
		f.equal("by label", f.podNames(metav1.ListOptions{LabelSelector: "app=cart"}), []string{"a"})
		f.equal("by field", f.podNames(metav1.ListOptions{FieldSelector: "metadata.name!=a"}), []string{generated})
		f.equal("by namespace", len(must(f.CoreV1().Pods("pay").List(f.ctx, metav1.ListOptions{})).Items), 0)
	})
}

func TestDeleteCascadesUnlessOrphaning(t *testing.T) {
	for policy, want := range map[metav1.DeletionPropagation][]string{
		metav1.DeletePropagationBackground: nil,
		metav1.DeletePropagationOrphan:     {"child", "grandchild"},
	} {
		run(t, func(f fixture) {
			child := f.pod(metav1.ObjectMeta{Name: "child", OwnerReferences: []metav1.OwnerReference{{UID: f.deployment().UID}}})
			f.pod(metav1.ObjectMeta{Name: "grandchild", OwnerReferences: []metav1.OwnerReference{{UID: child.UID}}})
			f.equal("error", f.AppsV1().Deployments("shop").Delete(f.ctx, "cart", metav1.DeleteOptions{PropagationPolicy: &policy}), nil)
			f.equal(string(policy), f.podNames(metav1.ListOptions{}), want)
		})
	}
}

func TestWatchFollowsObjectsInAndOutOfItsSelector(t *testing.T) {
	run(t, func(f fixture) {
		pods, from := f.CoreV1().Pods("shop"), f.pod(metav1.ObjectMeta{Name: "a"}).ResourceVersion
		for _, labels := range []string{`{"app":"cart"}`, `{"tier":"web"}`, `{"app":null}`, `{"tier":null}`} {
			must(pods.Patch(f.ctx, "a", types.MergePatchType, []byte(`{"metadata":{"labels":`+labels+`}}`), metav1.PatchOptions{}))
		}
		var got []watch.EventType
		w := must(pods.Watch(f.ctx, metav1.ListOptions{LabelSelector: "app=cart", ResourceVersion: from, TimeoutSeconds: new(int64(60))}))
		for event := range w.ResultChan() {
			got = append(got, event.Type)
		}
		f.equal("events", got, []watch.EventType{watch.Added, watch.Modified, watch.Deleted})
	})
}

func TestAStalledWatchExpiresAndBlocksNoWriter(t *testing.T) {
	run(t, func(f fixture) {
		w := must(f.CoreV1().Pods("").Watch(f.ctx, metav1.ListOptions{}))
		f.pod(metav1.ObjectMeta{Name: "first"})
		synctest.Wait()
		for i := range 1100 {
			f.pod(metav1.ObjectMeta{Name: strconv.Itoa(i)})
		}
		var last watch.Event
		for event := range w.ResultChan() {
			last = event
		}
		f.equal("last event", apierrors.ReasonForError(apierrors.FromObject(last.Object)), metav1.StatusReasonExpired)
	})
}

func TestReflectorStreamsACustomResourceWithoutListing(t *testing.T) {
	run(t, func(f fixture) {
		client := dynamic.NewForConfigOrDie(f.server.Config()).Resource(widgets().GroupVersionResource()).Namespace("shop")
		create := func(name string) {
			u := &unstructured.Unstructured{}
			u.SetName(name)
			must(client.Create(f.ctx, u, metav1.CreateOptions{}))
		}
		create("before")
		store := cache.NewStore(cache.MetaNamespaceKeyFunc)
		go cache.NewReflector(&cache.ListWatch{WatchFuncWithContext: client.Watch}, &unstructured.Unstructured{}, store, 0).RunWithContext(f.ctx)
		synctest.Wait()
		f.equal("initial objects", store.ListKeys(), []string{"shop/before"})

		time.Sleep(time.Hour) // several watches time out and resume
		create("after")
		f.equal("error", client.Delete(f.ctx, "before", metav1.DeleteOptions{}), nil)
		synctest.Wait()
		f.equal("later objects", store.ListKeys(), []string{"shop/after"})
	})
}

func TestPodProxyAndLog(t *testing.T) {
	run(t, func(f fixture) {
		f.pod(metav1.ObjectMeta{Name: "a"})
		proxy := func(name string) ([]byte, error) {
			return f.CoreV1().RESTClient().Post().Namespace("shop").Resource("pods").Name(name).
				SubResource("proxy").Suffix("gate/open").Body([]byte("hello")).DoRaw(f.ctx)
		}
		f.equal("reply", string(must(proxy("a:8080"))), "a 8080 /gate/open hello")
		_, err := proxy("b:8080")
		f.equal("absent pod", apierrors.ReasonForError(err), metav1.StatusReasonNotFound)
		f.equal("log", string(must(f.CoreV1().Pods("shop").GetLogs("a", &corev1.PodLogOptions{}).DoRaw(f.ctx))), "log of a")
	})
}

func TestSelfReviews(t *testing.T) {
	run(t, func(f fixture) {
		who := must(f.AuthenticationV1().SelfSubjectReviews().Create(f.ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{}))
		f.equal("user", who.Status.UserInfo.Username, apiserver.User)
		may := must(f.AuthorizationV1().SelfSubjectAccessReviews().Create(f.ctx, &authorizationv1.SelfSubjectAccessReview{}, metav1.CreateOptions{}))
		f.equal("allowed", may.Status.Allowed, true)
	})
}

func TestStoppingEndsWatchesAndRefusesRequests(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		pods := kubernetes.NewForConfigOrDie(apiserver.New(ctx, apiserver.Options{Resources: apiserver.BuiltIns()}).Config()).CoreV1().Pods("")
		w := must(pods.Watch(t.Context(), metav1.ListOptions{}))
		stop()
		if event, open := <-w.ResultChan(); open {
			t.Errorf("got %v, want the watch to end", event)
		}
		if _, err := pods.List(t.Context(), metav1.ListOptions{}); err == nil {
			t.Error("a stopped server answered a list")
		}
	})
}
