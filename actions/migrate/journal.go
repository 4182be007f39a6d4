package migrate

import (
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
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

func (m *migration) journalRef() model.Ref { return m.at(kube.KindConfigMap, journal.Name(m.ref.Name)) }

// load reads the journal of an unfinished run, if there is one.
func (m *migration) load(ctx context.Context, command journal.Command) (err error) {
	if m.stored, err = m.get(ctx, m.journalRef()); err != nil || m.stored == nil {
		return err
	}
	text, _, _ := unstructured.NestedString(m.stored.Object, "data", journal.Key)
	if m.journal, err = journal.Parse(text); err != nil {
		return actions.CannotTell("%s: %w", m.journalRef(), err)
	}
	if j := m.journal; j.Command != command || (m.ref.Kind != "" && m.ref.Kind != j.Release.Kind) {
		return actions.Refuse("`signalbox %s` of %s %s is half done; finish or undo that first", j.Command, j.Release.Kind, j.Release.Name)
	}
	return nil
}

// checkJournalUnchanged catches a run that came and went while the plan was on show.
func (m *migration) checkJournalUnchanged(ctx context.Context) error {
	now, err := m.get(ctx, m.journalRef())
	if err != nil {
		return err
	}
	if (now == nil) != (m.stored == nil) || (now != nil && now.GetResourceVersion() != m.stored.GetResourceVersion()) {
		return actions.Refuse("someone else has moved this app since the plan was made; nothing was written")
	}
	return nil
}

// save writes the journal. The Lease keeps other writers away.
func (m *migration) save(ctx context.Context) error {
	ref := m.journalRef()
	stored, err := m.get(ctx, ref)
	if err != nil {
		return err
	}
	if stored == nil {
		return m.submit(ctx, kube.KindConfigMap, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: ref.Name, Labels: map[string]string{journal.Label: "true"}},
			Data:       map[string]string{journal.Key: m.journal.String()},
		})
	}
	return m.edit(ctx, ref, func(object *unstructured.Unstructured) error {
		return set(object, m.journal.String(), "data", journal.Key)
	})
}

// noteMade lists only what the forward run makes: that is what an undo takes away.
func (m *migration) noteMade(ctx context.Context, object journal.Object) error {
	if !m.journal.Undoing && !m.made(object.Kind, object.Name) {
		m.journal.Made = append(m.journal.Made, object)
	}
	return m.save(ctx)
}

func (m *migration) made(kind model.Kind, name string) bool {
	return slices.Contains(m.journal.Made, journal.Object{Kind: kind, Name: name})
}

// remember keeps an object as it is now, unless it has been kept already. A nil
// object is remembered as not existing.
func (m *migration) remember(ref model.Ref, object *unstructured.Unstructured) error {
	saved := journal.Saved{Object: journal.Object{Kind: ref.Kind, Name: ref.Name}}
	if m.journal.Undoing || slices.ContainsFunc(m.journal.Saved, func(s journal.Saved) bool { return s.Object == saved.Object }) {
		return nil
	}
	if object != nil {
		spec, err := json.Marshal(object.Object["spec"])
		if err != nil {
			return fmt.Errorf("encode %s: %w", ref, err)
		}
		saved.Spec, saved.Labels, saved.Annotations = spec, object.GetLabels(), object.GetAnnotations()
	}
	m.journal.Saved = append(m.journal.Saved, saved)
	return nil
}

// restore puts back the remembered objects of the chosen kinds.
func (m *migration) restore(ctx context.Context, chosen func(model.Kind) bool) error {
	for _, saved := range m.journal.Saved {
		if !chosen(saved.Kind) {
			continue
		}
		var err error
		if len(saved.Spec) == 0 {
			err = m.removeAll(ctx, []journal.Object{saved.Object})
		} else {
			err = m.edit(ctx, m.at(saved.Kind, saved.Name), func(object *unstructured.Unstructured) error {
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

// rememberRelease keeps what it takes to undo an eject. Pod templates, and the
// annotation that repeats them, stay out of the journal.
func (m *migration) rememberRelease() (err error) {
	kept := asManifest(m.release)
	unstructured.RemoveNestedField(kept.Object, "spec", "template")
	unstructured.RemoveNestedField(kept.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	m.journal.Ejected, err = kept.MarshalJSON()
	return err
}
