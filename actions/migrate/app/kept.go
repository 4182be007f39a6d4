package app

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// KeepManifest puts in the journal the objects of the file that a run applies, less what may be a credential.
func (a *App) KeepManifest() error {
	if a.File == nil || a.File.FromJournal {
		return nil
	}
	objects := []*unstructured.Unstructured{a.File.Object}
	for _, other := range a.File.others {
		if other.GetKind() == model.KindService.Short() && a.Ref.Kind == model.KindRollout {
			objects = append(objects, other)
		}
	}
	kept, redactor := &journal.Manifest{File: filepath.Base(a.File.File), Line: a.File.Line}, newRedactor(a.Ref.Name)
	for _, object := range objects {
		clean := AsManifest(object)
		unstructured.RemoveNestedField(clean.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
		encoded, err := json.Marshal(redactor.redact(clean.Object))
		if err != nil {
			return fmt.Errorf("encode %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		kept.Objects = append(kept.Objects, encoded)
	}
	kept.Withheld = redactor.first
	a.Journal.Manifest = kept
	return nil
}

// UseKeptManifest takes the release from the journal, in place of a file.
func (a *App) UseKeptManifest(ctx context.Context, undo bool) error {
	kept := a.Journal.Manifest
	switch {
	case kept == nil || len(kept.Objects) == 0:
		return actions.BadInput("the journal of %s has no copy of the manifest; give it with -f FILE", a.Ref.Path())
	case kept.Withheld != "" && !undo:
		return actions.BadInput("%s of %s may hold a credential, so the journal does not have it; resume with -f FILE, or add --undo", kept.Withheld, kept.File)
	}
	objects := make([]*unstructured.Unstructured, len(kept.Objects))
	for i, encoded := range kept.Objects {
		objects[i] = &unstructured.Unstructured{}
		if err := objects[i].UnmarshalJSON(encoded); err != nil {
			return actions.CannotTell("the journal's copy of the manifest cannot be read: %w", err)
		}
	}
	a.Ref.Kind, a.Release = a.Journal.Release.Kind, objects[0]
	if a.Release.GetKind() != a.Ref.Kind.Short() || a.Release.GetName() != a.Ref.Name || a.Release.GetNamespace() != a.Ref.Namespace {
		return actions.CannotTell("the journal's copy of the manifest is not that of %s; give it with -f FILE", a.Ref)
	}
	a.File = &File{Ref: a.Ref, FromJournal: true, others: objects[1:]}
	a.File.Object, a.File.File, a.File.Line = a.Release, kept.File, kept.Line
	if kept.Withheld == "" || a.Ref.Kind != model.KindRollout {
		return nil
	}
	return a.restorePodFields(ctx)
}

// restorePodFields takes from the live Rollout the fields that an undo may write, since the journal's may have blanks.
func (a *App) restorePodFields(ctx context.Context) error {
	live, err := a.Get(ctx, a.Ref)
	if err != nil || live == nil {
		return err
	}
	template := [][]string{{"spec", "template"}}
	// Until the switch, the live Rollout has a canary strategy whichever the manifest has.
	metadata := [][]string{{"spec", "strategy", "canary", "stableMetadata"}, {"spec", "strategy", "blueGreen", "activeMetadata"}}
	for _, paths := range [][][]string{template, metadata} {
		in := func(object *unstructured.Unstructured) int {
			return slices.IndexFunc(paths, func(path []string) bool {
				_, has, _ := unstructured.NestedMap(object.Object, path...)
				return has
			})
		}
		if from, to := in(live), in(a.Release); from >= 0 && to >= 0 {
			value, _, _ := unstructured.NestedMap(live.Object, paths[from]...)
			if err := Set(a.Release, value, paths[to]...); err != nil {
				return err
			}
		}
	}
	return nil
}
