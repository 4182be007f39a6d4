package e2e_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/signalbox-console/signalbox/e2e/scenario"
)

func awaitInventory(t *testing.T, s *scenario.Scenario, app string, want []string) {
	t.Helper()
	s.Eventually("nothing to be left behind", func() error { return differences(inventory(t, s, app), want) })
}

func differences(got, want []string) error {
	without := func(lines, others []string) []string {
		return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
	}
	if extra, missing := without(got, want), without(want, got); len(extra)+len(missing) > 0 {
		return fmt.Errorf("unwanted:\n  %s\nmissing:\n  %s", strings.Join(extra, "\n  "), strings.Join(missing, "\n  "))
	}
	return nil
}

// inventory lists an app's objects, each with its owners and what decides where traffic goes.
// The app's name and Argo's hash are masked, so that two apps compare.
func inventory(t *testing.T, s *scenario.Scenario, app string) (lines []string) {
	t.Helper()
	hash := regexp.MustCompile(`(pod-template-hash":)"\w+"`)
	for resource, field := range map[string]string{
		"configmaps.v1.": "", "secrets.v1.": "", "leases.v1.coordination.k8s.io": "",
		"services.v1.": "spec.selector", "deployments.v1.apps": "spec.replicas",
		"horizontalpodautoscalers.v2.autoscaling": "spec.scaleTargetRef", "ingresses.v1.networking.k8s.io": "spec",
		"canaries.v1beta1.flagger.app": "spec", "rollouts.v1alpha1.argoproj.io": "spec.strategy",
		"traefikservices.v1alpha1.traefik.io": "spec", "traefikservices.v1alpha1.traefik.containo.us": "spec",
		"virtualservices.v1beta1.networking.istio.io": "spec", "destinationrules.v1beta1.networking.istio.io": "spec",
		"httproutes.v1.gateway.networking.k8s.io": "spec",
	} {
		for _, object := range objectsOf(t, s, resource, app) {
			line := object.GetKind() + " " + object.GetName()
			for _, owner := range object.GetOwnerReferences() {
				line += " of " + owner.Kind + " " + owner.Name
			}
			if value, has, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(field, ".")...); has {
				encoded, _ := json.Marshal(value) //nolint:errchkjson // it came from JSON
				line += " " + hash.ReplaceAllString(string(encoded), `$1"HASH"`)
			}
			lines = append(lines, strings.ReplaceAll(line, app, "APP"))
		}
	}
	slices.Sort(lines)
	return lines
}

// objectsOf lists an app's objects of a resource such as "deployments.v1.apps".
func objectsOf(t *testing.T, s *scenario.Scenario, resource, app string) []unstructured.Unstructured {
	t.Helper()
	gvr, _ := schema.ParseResourceArg(resource)
	list, err := s.Cluster.Dynamic.Resource(*gvr).Namespace(s.Namespace).List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatalf("list %s: %v", resource, err)
	}
	return slices.DeleteFunc(list.Items, func(object unstructured.Unstructured) bool {
		name := object.GetName()
		return name != app && !strings.HasPrefix(name, app+"-") && !strings.HasPrefix(name, app+".")
	})
}
