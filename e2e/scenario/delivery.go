package scenario

import (
	"context"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
)

// toolObject is an object of Flux or Argo CD. It lives in the tool's namespace, and ends with the test.
type toolObject struct {
	s       *Scenario
	client  dynamic.ResourceInterface
	name    string
	manager string
}

func (s *Scenario) parseYAML(text string) map[string]any {
	s.t.Helper()
	var object map[string]any
	s.must(yaml.Unmarshal([]byte(text), &object))
	return object
}

// patched returns the object in manifest with merge patches applied. All are YAML.
func (s *Scenario) patched(manifest string, patches ...string) *unstructured.Unstructured {
	s.t.Helper()
	object := s.parseYAML(manifest)
	for _, patch := range patches {
		mergePatch(object, s.parseYAML(patch))
	}
	return &unstructured.Unstructured{Object: object}
}

func mergePatch(object, patch map[string]any) {
	for key, value := range patch {
		from, fromMap := value.(map[string]any)
		into, intoMap := object[key].(map[string]any)
		switch {
		case value == nil:
			delete(object, key)
		case fromMap && intoMap:
			mergePatch(into, from)
		default:
			object[key] = value
		}
	}
}

func (s *Scenario) createToolObject(client dynamic.ResourceInterface, manager string, object *unstructured.Unstructured) toolObject {
	s.t.Helper()
	_, err := client.Create(s.t.Context(), object, metav1.CreateOptions{FieldManager: manager, FieldValidation: metav1.FieldValidationStrict})
	s.must(err)
	o := toolObject{s: s, client: client, name: object.GetName(), manager: manager}
	s.t.Cleanup(func() {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		if last, err := client.Get(ctx, o.name, metav1.GetOptions{}); err == nil && s.t.Failed() {
			s.t.Logf("status of %s %s: %v", last.GetKind(), o.name, last.Object["status"])
		}
		// This fails if the test left its own cluster broken.
		_ = client.Delete(ctx, o.name, metav1.DeleteOptions{})
	})
	return o
}

func (o toolObject) patch(text string, subresource ...string) {
	o.s.t.Helper()
	patch, err := json.Marshal(o.s.parseYAML(text))
	o.s.must(err)
	options := metav1.PatchOptions{FieldManager: o.manager, FieldValidation: metav1.FieldValidationStrict}
	_, err = o.client.Patch(o.s.t.Context(), o.name, types.MergePatchType, patch, options, subresource...)
	o.s.must(err)
}

func (o toolObject) read(into any) error {
	object, err := o.client.Get(o.s.t.Context(), o.name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into)
}
