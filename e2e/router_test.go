package e2e_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/jsonpath"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// routedApp is an app behind one router, and a way to read that router without signalbox.
type routedApp struct {
	name string
	// object is "plural.version.group/name". Its field at path reads as wrote, in
	// which CANARY and STABLE stand for the weights.
	object, path, wrote string
	// related lists further objects that the router's fixture needs.
	related []string
	// proxied is set if a real proxy serves the app.
	proxied bool
}

func installRouterKinds(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	if err := s.Cluster.InstallKinds(t.Context(),
		lab.Kind{Group: "projectcontour.io", Version: "v1", Kind: "HTTPProxy"},
		lab.Kind{Group: "gateway.solo.io", Version: "v1", Kind: "RouteTable"},
		lab.Kind{Group: "gloo.solo.io", Version: "v1", Kind: "Upstream"},
		lab.Kind{Group: "kuma.io", Version: "v1alpha1", Kind: "TrafficRoute", ClusterScoped: true},
		lab.Kind{Group: "apisix.apache.org", Version: "v2", Kind: "ApisixRoute"},
		lab.Kind{Group: "split.smi-spec.io", Version: "v1alpha1", Kind: "TrafficSplit"},
		lab.Kind{Group: "appmesh.k8s.aws", Version: "v1beta2", Kind: "VirtualService"},
		lab.Kind{Group: "appmesh.k8s.aws", Version: "v1beta2", Kind: "VirtualRouter"},
		lab.Kind{Group: "appmesh.k8s.aws", Version: "v1beta2", Kind: "VirtualNode"},
		lab.Kind{Group: "getambassador.io", Version: "v2", Kind: "Mapping"},
		lab.Kind{Group: "serving.knative.dev", Version: "v1", Kind: "Service"},
		lab.Kind{Group: "serving.knative.dev", Version: "v1", Kind: "Revision"},
	); err != nil {
		t.Fatal(err)
	}
}

func routerManifest(t *testing.T, s *scenario.Scenario, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", "routers", name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(content), "NAMESPACE", s.Namespace)
}

// awaitWritten waits until the controller has written a weight to the router.
func (a routedApp) awaitWritten(t *testing.T, s *scenario.Scenario, weight int) {
	t.Helper()
	kind, name, _ := strings.Cut(a.object, "/")
	resource, _ := schema.ParseResourceArg(kind)
	namespace := s.Namespace
	if resource.Group == "kuma.io" {
		namespace = ""
	}
	path := jsonpath.New(a.name)
	if err := path.Parse(a.path); err != nil {
		t.Fatal(err)
	}
	want := strings.NewReplacer("CANARY", fmt.Sprint(weight), "STABLE", fmt.Sprint(100-weight)).Replace(a.wrote)
	s.Eventually(fmt.Sprintf("%s to have %s", a.object, want), func() error {
		object, err := s.Cluster.Dynamic.Resource(*resource).Namespace(namespace).Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		var got strings.Builder
		if err := path.Execute(&got, object.Object); err != nil || !strings.Contains(got.String(), want) {
			return fmt.Errorf("it has %q (%w)", got.String(), err)
		}
		return nil
	})
}

// expectShares checks what signalbox shows of apps whose routers all stand at one weight.
func expectShares(t *testing.T, s *scenario.Scenario, apps []routedApp, weight int) {
	t.Helper()
	releases := s.Report(s.Expect(0, "get", "-o", "json")).Items
	for _, app := range apps {
		at := slices.IndexFunc(releases, func(r scenario.Release) bool { return r.Name == app.name })
		if at < 0 {
			t.Fatalf("get does not list %s", app.name)
		}
		if err := showsShare(releases[at], float64(weight)); err != nil {
			t.Errorf("%s at weight %d: %v\n%s", app.name, weight, err, s.Run("get", app.name))
		}
	}
}

func showsShare(release scenario.Release, weight float64) error {
	if release.Share == nil || *release.Share != weight || len(release.Unknown) > 0 || len(release.Routes) == 0 {
		return fmt.Errorf("its share is wrong or unknown; gaps: %v", release.Unknown)
	}
	// Rules for some users come before the one that takes the rest.
	shares := map[string]float64{}
	for _, backend := range release.Routes[len(release.Routes)-1].Backends {
		shares[backend.Role] += *backend.Share
		if *backend.Share > 0 && (backend.Ready == nil || *backend.Ready != 1) {
			return fmt.Errorf("%s does not show its one ready pod", backend.Name)
		}
	}
	if shares["canary"] != weight || shares["stable"] != 100-weight {
		return fmt.Errorf("its route gives %v", shares)
	}
	for _, hazard := range release.Hazards {
		if hazard.Severity == "critical" {
			return fmt.Errorf("false alarm: %v", hazard)
		}
	}
	return nil
}

// expectRequestsSplit sends real requests. A batch may catch the proxy before it
// has the new weight, so it waits for one within four standard errors of that
// weight, a band that leaves out the other steps.
func expectRequestsSplit(t *testing.T, s *scenario.Scenario, apps []routedApp, weight int) {
	t.Helper()
	const requests = 400
	share := float64(weight) / 100
	tolerance := 4 * math.Sqrt(requests*share*(1-share))
	for _, app := range apps {
		if !app.proxied {
			continue
		}
		s.Eventually(fmt.Sprintf("%d%% of requests to reach the canary of %s", weight, app.name), func() error {
			canary := 0
			for range requests {
				reply, err := s.Lab.Get(t.Context(), sample.Host(app.name))
				if err != nil {
					return err
				}
				if reply.Image == app.name+":2" {
					canary++
				}
			}
			if math.Abs(float64(canary)-requests*share) > tolerance {
				return fmt.Errorf("%d of %d did", canary, requests)
			}
			t.Logf("%s at %d%%: the canary answered %d of %d", app.name, weight, canary, requests)
			return nil
		})
	}
}

// captureRouters rewrites the fixtures of kube/router, if SIGNALBOX_CAPTURE is set.
func captureRouters(t *testing.T, s *scenario.Scenario, controller string, apps []routedApp) {
	t.Helper()
	if os.Getenv("SIGNALBOX_CAPTURE") == "" {
		return
	}
	for _, app := range apps {
		objects := s.Kubectl(slices.Concat([]string{"get", "--output=yaml", "--show-managed-fields", app.object}, app.related)...)
		path := filepath.Join("..", "kube", "router", "testdata", controller+"-"+app.name+".yaml")
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(objects, s.Namespace, "shop")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
