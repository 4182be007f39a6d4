package kube

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/signalbox-console/signalbox/model"
)

// Field is one field to set. A nil value removes it.
type Field struct {
	path  []string
	value any
}

// Set names a field by its path, as in "spec", "paused".
func Set(value any, path ...string) Field { return Field{path, value} }

// Annotate sets an annotation to a value's JSON, or removes it if value is nil.
func Annotate(key string, value any) Field {
	if value != nil {
		encoded, _ := json.Marshal(value) //nolint:errchkjson // the values are plain structs
		value = string(encoded)
	}
	return Set(value, "metadata", "annotations", key)
}

// Patch sets fields of an object as it was read: the server answers Conflict if
// anyone has written to it since. It returns the object as stored.
func (c *Cluster) Patch(ctx context.Context, object *model.Meta, fields ...Field) (*unstructured.Unstructured, error) {
	return c.mergePatch(ctx, object, patchOptions(), fields)
}

// PatchAs is [Cluster.Patch] under another field manager's name.
func (c *Cluster) PatchAs(ctx context.Context, manager string, object *model.Meta, fields ...Field) error {
	_, err := c.mergePatch(ctx, object, metav1.PatchOptions{FieldManager: manager}, fields)
	return err
}

// DryRunPatch returns what [Cluster.Patch] would store, and stores nothing.
func (c *Cluster) DryRunPatch(ctx context.Context, object *model.Meta, fields ...Field) (*unstructured.Unstructured, error) {
	options := patchOptions()
	options.DryRun = []string{metav1.DryRunAll}
	return c.mergePatch(ctx, object, options, fields)
}

// PatchStatus is [Cluster.Patch] on the status subresource.
func (c *Cluster) PatchStatus(ctx context.Context, object *model.Meta, fields ...Field) error {
	_, err := c.mergePatch(ctx, object, patchOptions(), fields, "status")
	return err
}

func (c *Cluster) mergePatch(
	ctx context.Context, object *model.Meta, options metav1.PatchOptions, fields []Field, subresource ...string,
) (*unstructured.Unstructured, error) {
	body := map[string]any{"metadata": map[string]any{"resourceVersion": object.ResourceVersion}}
	for _, field := range fields {
		parent, last := body, len(field.path)-1
		for _, name := range field.path[:last] {
			child, exists := parent[name].(map[string]any)
			if !exists {
				child = map[string]any{}
				parent[name] = child
			}
			parent = child
		}
		parent[field.path[last]] = field.value
	}
	patch, err := json.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("encode a change to %s: %w", object.Ref, err)
	}
	client, err := c.Client(ctx, object.Ref)
	if err != nil {
		return nil, err
	}
	stored, err := client.Patch(ctx, object.Name, types.MergePatchType, patch, options, subresource...)
	if err != nil {
		return nil, fmt.Errorf("change %s: %w", object.Ref, err)
	}
	return stored, nil
}

// ReplaceTemplate replaces the pod template of an object as it was read. It sends
// a JSON patch, because a merge patch would keep the fields that template leaves out.
func (c *Cluster) ReplaceTemplate(ctx context.Context, object *model.Meta, template *corev1.PodTemplateSpec) error {
	patch, err := json.Marshal([]map[string]any{
		{"op": "add", "path": "/metadata/resourceVersion", "value": object.ResourceVersion},
		{"op": "add", "path": "/spec/template", "value": template},
	})
	if err != nil {
		return fmt.Errorf("encode a change to %s: %w", object.Ref, err)
	}
	client, err := c.Client(ctx, object.Ref)
	if err != nil {
		return err
	}
	if _, err := client.Patch(ctx, object.Name, types.JSONPatchType, patch, patchOptions()); err != nil {
		return fmt.Errorf("change %s: %w", object.Ref, err)
	}
	return nil
}

func patchOptions() metav1.PatchOptions { return metav1.PatchOptions{FieldManager: FieldManager} }

// Update writes back a whole object, unless it has changed since it was read.
func (c *Cluster) Update(ctx context.Context, ref model.Ref, object *unstructured.Unstructured) error {
	client, err := c.Client(ctx, ref)
	if err != nil {
		return err
	}
	if _, err := client.Update(ctx, object, metav1.UpdateOptions{FieldManager: FieldManager}); err != nil {
		return fmt.Errorf("change %s: %w", ref, err)
	}
	return nil
}
