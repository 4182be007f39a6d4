package router_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/router"
	"github.com/signalbox-console/signalbox/model"
)

// fakeRelease is a release that only has a router. It records the router's split.
type fakeRelease struct {
	model.Meta
	routing model.Router
	split   model.Split
}

func (s *fakeRelease) ControllerStatus(inputs model.Inputs) model.ControllerStatus {
	s.split = s.routing.Split(inputs.Read)
	return model.ControllerStatus{Reported: model.Reported{Lifecycle: model.Running}, Routers: []model.Router{s.routing}}
}

type evaluation struct {
	*model.Release
	split model.Split
}

// evaluate joins a router to objects, with some kinds forbidden.
func evaluate(routing model.Router, objects []unstructured.Unstructured, forbidden ...model.Kind) evaluation {
	world, now := model.NewWorld(model.Options{}), time.Time{}
	for _, kind := range []model.Kind{model.KindCanary, model.KindService} {
		world.SetSource(model.Scope{Kind: kind}, model.Source{State: model.Live})
	}
	for _, resource := range router.Resources() {
		source := model.Source{State: model.Live}
		if slices.Contains(forbidden, resource.Kind) {
			source.State = model.Forbidden
		}
		world.SetSource(model.Scope{Kind: resource.Kind}, source)
		for _, object := range objects {
			if object.GroupVersionKind().GroupKind() == resource.GroupKind() {
				world.Put(resource.Decode(&object), now)
			}
		}
	}
	s := &fakeRelease{Meta: model.Meta{Ref: model.Ref{Kind: model.KindCanary, Namespace: "shop", Name: "cart"}}, routing: routing}
	world.Put(s, now)
	release := world.Snapshot(now).Releases[0]
	return evaluation{release, s.split}
}

// String says how traffic divides, rule by rule, and then what is unknown.
func (o evaluation) String() string {
	var rules []string
	for i, route := range o.Routes {
		var parts []string
		for at, b := range route.Backends {
			parts = append(parts, describeBackend(b, o.split.Rules[i].Targets[at]))
		}
		rule := strings.Join(parts, ", ")
		if route.Selective {
			rule = "if " + route.Match + ": " + rule
		}
		if rejected := o.split.Rules[i].Rejected; rejected != "" {
			rule += " rejected: " + rejected
		}
		if fault := o.split.Rules[i].Fault; fault.Message != "" {
			rule = strings.TrimSpace(fmt.Sprintf("%s %s: %s", rule, fault.Severity, fault.Message))
		}
		rules = append(rules, rule)
	}
	var parts []string
	if len(rules) > 0 {
		parts = append(parts, strings.Join(rules, "; "))
	}
	for _, gap := range o.Unknown {
		parts = append(parts, string(gap.Cause))
	}
	return strings.Join(slices.Compact(parts), ", ")
}

func describeBackend(b model.Backend, target model.Target) string {
	text := strings.TrimPrefix(b.Object.Path(), "shop/")
	if target.Subset != nil {
		text += "[" + target.Subset.Labels.String() + "]"
	}
	text += fmt.Sprint(" ", cmp.Or(b.Weight, b.Share))
	if b.Mirror {
		text += " mirrored"
	}
	if target.Broken != "" {
		text += " (" + target.Broken + ")"
	}
	return text
}

// object is a router's object in flow style. Its name may start with a namespace
// other than shop, and may be followed by more metadata; spec by a status.
type object struct {
	kind       model.Kind
	name, spec string
}

func (o object) parse(t *testing.T) (loose unstructured.Unstructured) {
	t.Helper()
	resources := router.Resources()
	resource := resources[slices.IndexFunc(resources, func(r decode.Resource) bool { return r.Kind == o.kind })]
	namespace, name := "shop", o.name
	if before, after, cut := strings.Cut(o.name, "/"); cut && !strings.Contains(before, ",") {
		namespace, name = before, after
	}
	spec, status, _ := strings.Cut(o.spec, " STATUS ")
	manifest := fmt.Sprintf("{apiVersion: %s/v1, kind: %s, metadata: {namespace: %q, name: %s}, spec: {%s}, status: {%s}}",
		resource.Group, o.kind.Short(), namespace, name, spec, status)
	if err := yaml.Unmarshal([]byte(manifest), &loose.Object); err != nil {
		t.Fatalf("%v in %s", err, manifest)
	}
	return loose
}

func split(t *testing.T, routing model.Router, objects []object, forbidden ...model.Kind) string {
	t.Helper()
	var parsed []unstructured.Unstructured
	for _, o := range objects {
		parsed = append(parsed, o.parse(t))
	}
	return evaluate(routing, parsed, forbidden...).String()
}

type splitCase struct {
	name    string
	objects []object
	want    string
}

func testSplits(t *testing.T, routing model.Router, cases []splitCase) {
	t.Helper()
	for _, tc := range cases {
		if got := split(t, routing, tc.objects); got != tc.want {
			t.Errorf("%s:\n got %q\nwant %q", tc.name, got, tc.want)
		}
	}
}

// captured loads what a real controller wrote. The lab's router tests refresh it.
func captured(t testing.TB, name string) []unstructured.Unstructured {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name+".yaml"))
	if err != nil {
		t.Fatal(err)
	}
	var loose unstructured.Unstructured
	if err := yaml.Unmarshal(content, &loose); err != nil {
		t.Fatal(err)
	}
	if !loose.IsList() {
		return []unstructured.Unstructured{loose}
	}
	list, err := loose.ToList()
	if err != nil {
		t.Fatal(err)
	}
	return list.Items
}
