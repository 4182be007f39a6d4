package migrate_test

import (
	"bytes"
	"context"
	"net/http"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/migrate"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

const (
	namespace = "shop"
	app       = "cart"
	// podStartup outlasts the start of a simulated pod.
	podStartup = 4 * time.Second
)

// fixture is a simulated cluster, to be used inside a synctest bubble. It proves the
// engine's logic, and nothing about a controller: the lab does that.
type fixture struct {
	*testing.T
	sim *demo.Cluster
	// admin is the test's own connection.
	admin *kube.Cluster
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	sim, err := demo.StartEmpty(t.Context())
	f := &fixture{T: t, sim: sim}
	f.ok(err)
	f.admin = f.connect(nil)
	return f
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

// connect sends every request through tap, if there is one.
func (f *fixture) connect(tap func(*http.Request, http.RoundTripper) (*http.Response, error)) *kube.Cluster {
	config := f.sim.Config()
	if tap != nil {
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(request *http.Request) (*http.Response, error) { return tap(request, next) })
		})
	}
	cluster, err := kube.New(config, kube.Identity{Context: "sim", Namespace: namespace}, feed.Resources())
	f.ok(err)
	return cluster
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// deployForCanary runs the plain app, and returns the manifest to migrate it to.
func (f *fixture) deployForCanary() []byte {
	f.ok(f.sim.AddApp(demo.App{Namespace: namespace, Name: app}))
	time.Sleep(podStartup)
	return demo.Canary{Namespace: namespace, Name: app}.YAML()
}

func (f *fixture) deployForRollout(rollout demo.Rollout) []byte {
	rollout.Namespace, rollout.Name = namespace, app
	f.ok(f.sim.AddAppBefore(rollout))
	time.Sleep(podStartup)
	return rollout.YAML()
}

func quick() migrate.Options {
	return migrate.Options{Drain: new(time.Second), Timeout: 2 * podStartup}
}

func plan(ctx context.Context, cluster *kube.Cluster, manifest []byte, options migrate.Options) (actions.Action, error) {
	if manifest == nil {
		return migrate.PlanEject(ctx, cluster, model.Ref{Namespace: namespace, Name: app}, options)
	}
	return migrate.Plan(ctx, cluster, migrate.Request{Options: options, Name: "release.yaml", Manifest: bytes.NewReader(manifest)})
}

// move migrates to a manifest, or ejects if it is nil.
func move(ctx context.Context, cluster *kube.Cluster, manifest []byte, options migrate.Options, report actions.Reporter) error {
	action, err := plan(ctx, cluster, manifest, options)
	if err != nil {
		return err
	}
	if report == nil {
		report = func(actions.Progress) {}
	}
	return action.Apply(ctx, report)
}

// create makes an object of a resource such as "networkpolicies".
func (f *fixture) create(resource, manifest string) {
	f.Helper()
	object := &unstructured.Unstructured{}
	f.ok(yaml.Unmarshal([]byte(manifest), object))
	gvr := object.GroupVersionKind().GroupVersion().WithResource(resource)
	_, err := f.admin.Dynamic.Resource(gvr).Namespace(namespace).Create(f.Context(), object, metav1.CreateOptions{})
	f.ok(err)
}

// patch merges YAML into the app's object of a resource.
func (f *fixture) patch(resource schema.GroupVersionResource, manager, patch string) {
	f.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(patch))
	f.ok(err)
	_, err = f.admin.Dynamic.Resource(resource).Namespace(namespace).
		Patch(f.Context(), app, types.MergePatchType, encoded, metav1.PatchOptions{FieldManager: manager})
	f.ok(err)
}

func services() schema.GroupVersionResource {
	return schema.GroupVersionResource{Version: "v1", Resource: "services"}
}

func deployments() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "deployments"}
}

func rollouts() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "rollouts"}
}

func traefikServices() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: "traefik.io", Version: "v1alpha1", Resource: "traefikservices"}
}

func (f *fixture) fleet() []*model.Release {
	f.Helper()
	snapshot, err := feed.Read(f.Context(), f.admin, feed.Selection{Ref: model.Ref{Namespace: namespace}})
	f.ok(err)
	return snapshot.Releases
}
