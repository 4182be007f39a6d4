package app

import (
	"cmp"
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/offline/manifest"
	"github.com/signalbox-console/signalbox/model"
)

// File is a manifest with one release in it.
type File struct {
	manifest.Document
	Ref model.Ref
	// FromJournal is set if it is the journal's copy.
	FromJournal bool
	// others are the file's other objects.
	others []*unstructured.Unstructured
}

// ReadFile finds the one release in a manifest. Its name and namespace must be those of wanted, where that has any.
func ReadFile(name string, content io.Reader, wanted model.Ref, defaultNamespace string) (*File, error) {
	f := &File{}
	err := manifest.Parse(name, content, func(document manifest.Document) error {
		kind := model.Kind(document.Object.GetKind())
		switch {
		case !kind.IsControlled() || document.Object.GroupVersionKind().GroupKind() != feed.Resource(kind).GroupKind():
			f.others = append(f.others, document.Object)
		case f.Object != nil:
			return fmt.Errorf("%s: a second release; migrate one at a time", document.Where())
		default:
			f.Document, f.Ref.Kind = document, kind
		}
		return nil
	})
	if err != nil {
		return nil, actions.BadInput("%w", err)
	}
	if f.Object == nil {
		return nil, actions.BadInput("%s holds no Canary or Rollout; give the manifest that you would apply", name)
	}
	f.Ref.Name = f.Object.GetName()
	if f.Ref.Name == "" {
		return nil, actions.BadInput("%s: the %s has no metadata.name", f.Where(), f.Ref.Kind)
	}
	if wanted.Name != "" && wanted.Name != f.Ref.Name {
		return nil, actions.BadInput("%s is the manifest of %s, not of %s", f.Where(), f.Ref.Name, wanted.Name)
	}
	f.Ref.Namespace = cmp.Or(f.Object.GetNamespace(), wanted.Namespace, defaultNamespace)
	if wanted.Namespace != "" && wanted.Namespace != f.Ref.Namespace {
		return nil, actions.BadInput("%s: the %s is in namespace %s, but -n says %s", f.Where(), f.Ref.Kind, f.Ref.Namespace, wanted.Namespace)
	}
	f.Object.SetNamespace(f.Ref.Namespace)
	// A manifest may be an export from another cluster.
	f.Object = AsManifest(f.Object)
	return f, nil
}

// Other finds one of the file's other objects. f may be nil.
func (f *File) Other(kind model.Kind, name string) *unstructured.Unstructured {
	if f == nil {
		return nil
	}
	for _, object := range f.others {
		if object.GetKind() == kind.Short() && object.GetName() == name {
			return object
		}
	}
	return nil
}

// AsManifest is a copy without what a cluster has added.
func AsManifest(object *unstructured.Unstructured) *unstructured.Unstructured {
	clean := object.DeepCopy()
	delete(clean.Object, "status")
	for _, field := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "managedFields", "finalizers",
	} {
		unstructured.RemoveNestedField(clean.Object, "metadata", field)
	}
	return clean
}

// DecodeRelease reads the release as its controller's package does.
func DecodeRelease[T model.Object](a *App) (release T, err error) {
	switch decoded := feed.Resource(a.Ref.Kind).Decode(a.Release).(type) {
	case *model.Malformed:
		return release, a.BadRelease("%s", decoded.Problem)
	case T:
		return decoded, nil
	default:
		return release, a.BadRelease("it is not a %s", a.Ref.Kind)
	}
}

// BadRelease is the error for a fault in the release, and says where the release came from.
func (a *App) BadRelease(format string, args ...any) error {
	where := a.Ref.String()
	if a.File != nil {
		where = a.File.Where()
	}
	return actions.BadInput("%s: %w", where, fmt.Errorf(format, args...))
}
