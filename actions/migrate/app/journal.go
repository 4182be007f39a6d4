package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// JournalRef names the ConfigMap that holds the journal.
func (a *App) JournalRef() model.Ref { return a.RefTo(kube.KindConfigMap, journal.Name(a.Ref.Name)) }

// Load reads the journal of an unfinished run, if there is one.
func (a *App) Load(ctx context.Context, command journal.Command) (err error) {
	if a.stored, err = a.Get(ctx, a.JournalRef()); err != nil || a.stored == nil {
		return err
	}
	text, _, _ := unstructured.NestedString(a.stored.Object, "data", journal.Key)
	if a.Journal, err = journal.Parse(text); err != nil {
		return actions.CannotTell("%s: %w", a.JournalRef(), err)
	}
	if j := a.Journal; j.Command != command || (a.Ref.Kind != "" && a.Ref.Kind != j.Release.Kind) {
		return actions.Refuse("`signalbox %s` of %s %s is half done; finish or undo that first", j.Command, j.Release.Kind, j.Release.Name)
	}
	return nil
}

// CheckNoOtherRun refuses if another run has started, or finished, since the plan was made.
func (a *App) CheckNoOtherRun(ctx context.Context) error {
	stored, err := a.Get(ctx, a.JournalRef())
	if err != nil {
		return err
	}
	moved := (stored != nil) != a.Resumed() || (stored != nil && stored.GetResourceVersion() != a.stored.GetResourceVersion())
	if !moved && !a.Resumed() {
		live, err := IgnoreNotFound(a.Cluster.Metadata(ctx, a.Ref))
		if err != nil {
			return err
		}
		// A manifest has no UID, and neither has a release that does not exist.
		moved = cmp.Or(live, &metav1.PartialObjectMetadata{}).UID != a.Release.GetUID()
	}
	if moved {
		return actions.Refuse("another migrate or eject of this app has run since the plan was made; nothing was written")
	}
	return nil
}

// Save writes the journal. One that has gone is not created again: another run has ended it.
func (a *App) Save(ctx context.Context) error {
	ref := a.JournalRef()
	return actions.RetryConflicts(ctx, func(ctx context.Context) error {
		stored, err := a.Get(ctx, ref)
		switch {
		case err != nil:
			return err
		case stored == nil && (a.saved || a.Resumed()):
			return actions.Refuse("the journal was removed meanwhile, so nothing more was written")
		case stored == nil:
			return a.CreateUnchecked(ctx, kube.KindConfigMap, &corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Name: ref.Name, Labels: map[string]string{journal.Label: "true"}},
				Data:       map[string]string{journal.Key: a.Journal.String()},
			})
		}
		a.saved = true
		if text, _, _ := unstructured.NestedString(stored.Object, "data", journal.Key); text == a.Journal.String() {
			return nil
		}
		if err := Set(stored, a.Journal.String(), "data", journal.Key); err != nil {
			return err
		}
		return a.Cluster.Update(ctx, ref, stored)
	})
}

// noteCreated lists only what the forward run makes: that is what an undo takes away.
func (a *App) noteCreated(ctx context.Context, object journal.Object) error {
	if !a.Journal.Undoing && !a.Created(object.Kind, object.Name) {
		a.Journal.Created = append(a.Journal.Created, object)
	}
	return a.Save(ctx)
}

// Created reports whether the journal lists an object as created by this migration.
func (a *App) Created(kind model.Kind, name string) bool {
	return slices.Contains(a.Journal.Created, journal.Object{Kind: kind, Name: name})
}

// Remember keeps an object as it is now, unless it has been kept already. A nil
// object is remembered as not existing.
func (a *App) Remember(ref model.Ref, object *unstructured.Unstructured) error {
	saved := journal.Saved{Object: ObjectOf(ref)}
	if a.Journal.Undoing || slices.ContainsFunc(a.Journal.Originals, func(s journal.Saved) bool { return s.Object == saved.Object }) {
		return nil
	}
	if object != nil {
		spec, err := json.Marshal(object.Object["spec"])
		if err != nil {
			return fmt.Errorf("encode %s: %w", ref, err)
		}
		saved.Spec, saved.Labels, saved.Annotations = spec, object.GetLabels(), object.GetAnnotations()
	}
	a.Journal.Originals = append(a.Journal.Originals, saved)
	return nil
}

// Restore puts back the remembered objects of the chosen kinds.
func (a *App) Restore(ctx context.Context, chosen func(model.Kind) bool) error {
	for _, saved := range a.Journal.Originals {
		if !chosen(saved.Kind) {
			continue
		}
		var err error
		if len(saved.Spec) == 0 {
			err = a.RemoveAll(ctx, []journal.Object{saved.Object})
		} else {
			err = a.EditUnchecked(ctx, a.RefTo(saved.Kind, saved.Name), func(object *unstructured.Unstructured) error {
				var spec map[string]any
				err := utiljson.Unmarshal(saved.Spec, &spec)
				object.Object["spec"] = spec
				object.SetLabels(saved.Labels)
				object.SetAnnotations(saved.Annotations)
				return err
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// RememberRelease keeps what it takes to undo an eject. Pod templates, and the
// annotation that repeats them, stay out of the journal.
func (a *App) RememberRelease() (err error) {
	kept := AsManifest(a.Release)
	unstructured.RemoveNestedField(kept.Object, "spec", "template")
	unstructured.RemoveNestedField(kept.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	a.Journal.Ejected, err = kept.MarshalJSON()
	return err
}

// ObjectOf is a reference as the journal stores it.
func ObjectOf(ref model.Ref) journal.Object { return journal.Object{Kind: ref.Kind, Name: ref.Name} }

// RememberService keeps the app's Service in a new journal, in case it is deleted in mid-run.
func (a *App) RememberService(ctx context.Context) error {
	service, err := a.Service(ctx, a.Journal.Service)
	if err != nil || service == nil {
		return err
	}
	// The revision that it is pinned to may be gone by then.
	delete(service.Spec.Selector, decode.PinLabel)
	delete(service.Annotations, decode.PinnedForAnnotation)
	delete(service.Annotations, corev1.LastAppliedConfigAnnotation)
	spec, err := json.Marshal(service.Spec)
	a.Journal.Entry = &journal.Saved{Object: ObjectOf(a.EntryService()), Spec: spec, Labels: service.Labels, Annotations: service.Annotations}
	return err
}

// RestoreService creates the app's Service as it was, addresses included, if it has been deleted.
func (a *App) RestoreService(ctx context.Context) error {
	saved := a.Journal.Entry
	if saved == nil {
		return nil
	}
	if found, err := a.Service(ctx, saved.Name); err != nil || found != nil {
		return err
	}
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: saved.Name, Labels: saved.Labels, Annotations: saved.Annotations}}
	if err := json.Unmarshal(saved.Spec, &service.Spec); err != nil {
		return actions.CannotTell("the journal's copy of Service %s cannot be read: %w", saved.Name, err)
	}
	return a.CreateUnchecked(ctx, model.KindService, service)
}
