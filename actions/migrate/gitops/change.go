package gitops

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions/migrate/app"
	"github.com/signalbox-console/signalbox/actions/migrate/checkout"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// JSON encodes a value that was decoded from JSON, or a plain struct.
func JSON[T any](value T) json.RawMessage {
	encoded, _ := json.Marshal(value) //nolint:errchkjson // as above
	return encoded
}

// ValueOf is a field of an object.
func ValueOf(object *unstructured.Unstructured, field model.Field) json.RawMessage {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, field.Path...)
	return JSON(value)
}

// Set is the change that gives a shared field its value.
func (s Shared) Set() checkout.Change {
	return checkout.Change{Op: checkout.Set, Object: s.Object, Path: s.Field.Path, Value: s.Value}
}

// Replicas sets a workload's, or takes them out if an autoscaler does that.
func Replicas(workload model.Ref, replicas int, autoscaled bool) checkout.Change {
	if autoscaled {
		return checkout.Change{Op: checkout.Unset, Object: workload, Path: model.ReplicasField().Path}
	}
	return checkout.Change{Op: checkout.Set, Object: workload, Path: model.ReplicasField().Path, Value: JSON(replicas)}
}

// Add is the change that puts an object in the manifests, without what a cluster has added to it.
func Add(ref model.Ref, object *unstructured.Unstructured) checkout.Change {
	clean := app.AsManifest(object)
	clean.SetOwnerReferences(nil)
	if ref.Kind == model.KindService {
		for _, field := range []string{"clusterIPs", "ipFamilies", "ipFamilyPolicy"} {
			unstructured.RemoveNestedField(clean.Object, "spec", field)
		}
		if address, _, _ := unstructured.NestedString(clean.Object, "spec", "clusterIP"); address != corev1.ClusterIPNone {
			unstructured.RemoveNestedField(clean.Object, "spec", "clusterIP")
		}
	}
	annotations := clean.GetAnnotations()
	for _, key := range append(flaggerAnnotations(), corev1.LastAppliedConfigAnnotation) {
		if !ref.Kind.IsControlled() {
			delete(annotations, key)
		}
	}
	if len(annotations) == 0 {
		annotations = nil
	}
	clean.SetAnnotations(annotations)
	return checkout.Change{Op: checkout.Add, Object: ref, Value: JSON(clean.Object)}
}

// flaggerAnnotations are those that keep tools from the objects of a Canary.
func flaggerAnnotations() []string {
	helm, _ := model.Helm.KeepAnnotation()
	argoCD, _ := model.ArgoCD.KeepAnnotation()
	return []string{model.FluxReconcile, model.FluxDriftDetection, helm, argoCD, "flagger.kubernetes.io/original-configuration"}
}

// Scalers lists the autoscalers of the app, whose minimum and target a run changes.
func (g *Git) Scalers(ctx context.Context) (shared []Shared, err error) {
	if !g.Autoscaled {
		return nil, nil
	}
	scalers, err := g.ScalersOf(ctx, g.deployment(), g.Ref)
	for _, ref := range scalers {
		field := model.Field{APIVersion: "keda.sh/v1alpha1", Path: []string{"spec"}}
		if ref.Kind == kube.KindAutoscaler {
			field.APIVersion = "autoscaling/v2"
		}
		shared = append(shared, Shared{Object: ref, Field: field, Temporary: true})
	}
	return shared, err
}

// ejectedAnnotation has the UID of a release that has left the Deployment's chart. Nothing else shows that,
// since a chart cannot be read, and the release is kept.
const ejectedAnnotation = "signalbox.dev/ejected"

func (g *Git) markEjected(ctx context.Context) ([]checkout.Change, error) {
	release, err := g.read(ctx, g.Ref)
	if !g.GitOps || g.Journal.TowardController() || !release.origin.Tool.UsesCharts() {
		return nil, err
	}
	return []checkout.Change{{Op: checkout.Set, Object: g.deployment(), Path: []string{"metadata", "annotations", ejectedAnnotation}, Value: JSON(release.object.GetUID())}}, err
}

// commit is all that the manifests need at one point of a run.
type commit struct {
	changes []checkout.Change
	// lookups are the fields that a chart has to take from the cluster.
	lookups []Shared
}

// due is the commit to ask for: the changes that the controller needs, and the annotations or lookups that keep
// each tool from the shared fields. Argo CD gets none of those, since its Application holds the exemptions.
func (g *Git) due(ctx context.Context) (c commit, err error) {
	needs, err := g.needs(ctx)
	if err != nil {
		return c, err
	}
	mark, err := g.markEjected(ctx)
	if err != nil {
		return c, err
	}
	fields, err := g.shared(ctx, needs)
	c.changes = slices.Concat(needs.Changes, mark)
	annotate := func(s sharedObject, key, value string) {
		change := checkout.Change{Op: checkout.Unset, Object: s.Object, Path: []string{"metadata", "annotations", key}}
		if g.Journal.TowardController() {
			change.Op, change.Value = checkout.Set, JSON(value)
		}
		if !s.Temporary {
			c.changes = append(c.changes, change)
		}
	}
	for _, s := range fields {
		if s.Leaves {
			c.changes = append(c.changes, checkout.Change{Op: checkout.Delete, Object: s.Object})
			continue
		}
		if s.origin.Tool.UsesCharts() && s.Value != nil {
			c.changes = slices.DeleteFunc(c.changes, func(c checkout.Change) bool { return c.Object == s.Object && slices.Equal(c.Path, s.Field.Path) })
			c.lookups = append(c.lookups, s.Shared)
		}
		switch {
		case s.origin.Tool == model.FluxKustomize:
			annotate(s, model.FluxApplyPolicy, "IfNotPresent")
		case s.origin.Tool == model.FluxHelm && g.Journal.TowardController():
			annotate(s, model.FluxDriftDetection, "disabled")
		}
	}
	return c, err
}
