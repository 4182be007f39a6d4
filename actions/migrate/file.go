package migrate

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/manifest"
	"github.com/signalbox-console/signalbox/model"
)

// file is a manifest with one release in it.
type file struct {
	manifest.Document
	ref model.Ref
	// others are the file's other objects.
	others []*unstructured.Unstructured
}

func readFile(request Request, defaultNamespace string) (*file, error) {
	f := &file{}
	err := manifest.Parse(request.Name, request.Manifest, func(document manifest.Document) error {
		kind := model.Kind(document.Object.GetKind())
		switch {
		case !kind.IsControlled() || document.Object.GroupVersionKind().GroupKind() != kube.Resource(kind).GroupKind():
			f.others = append(f.others, document.Object)
		case f.Object != nil:
			return fmt.Errorf("%s: a second release; migrate one at a time", document.Where())
		default:
			f.Document, f.ref.Kind = document, kind
		}
		return nil
	})
	if err != nil {
		return nil, actions.BadInput("%w", err)
	}
	if f.Object == nil {
		return nil, actions.BadInput("%s holds no Canary or Rollout; give the manifest that you would apply", request.Name)
	}
	if f.ref.Name = f.Object.GetName(); f.ref.Name == "" {
		return nil, actions.BadInput("%s: the %s has no metadata.name", f.Where(), f.ref.Kind)
	}
	if request.Release != "" && request.Release != f.ref.Name {
		return nil, actions.BadInput("%s is the manifest of %s, not of %s", f.Where(), f.ref.Name, request.Release)
	}
	f.ref.Namespace = cmp.Or(f.Object.GetNamespace(), request.Namespace, defaultNamespace)
	if request.Namespace != "" && request.Namespace != f.ref.Namespace {
		return nil, actions.BadInput("%s: the %s is in namespace %s, but -n says %s", f.Where(), f.ref.Kind, f.ref.Namespace, request.Namespace)
	}
	f.Object.SetNamespace(f.ref.Namespace)
	// A manifest may be an export from another cluster.
	f.Object = asManifest(f.Object)
	return f, nil
}

// other finds one of the file's other objects. f may be nil.
func (f *file) other(kind model.Kind, name string) *unstructured.Unstructured {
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

// asManifest is a copy without what a cluster has added.
func asManifest(object *unstructured.Unstructured) *unstructured.Unstructured {
	clean := object.DeepCopy()
	delete(clean.Object, "status")
	for _, field := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "managedFields", "finalizers",
	} {
		unstructured.RemoveNestedField(clean.Object, "metadata", field)
	}
	return clean
}

// decodeRelease reads the release as its controller's package does.
func decodeRelease[T model.Object](m *migration) (release T, err error) {
	switch decoded := kube.Resource(m.ref.Kind).Decode(m.release).(type) {
	case *model.Malformed:
		return release, m.badRelease("%s", decoded.Problem)
	case T:
		return decoded, nil
	default:
		return release, m.badRelease("it is no %s", m.ref.Kind)
	}
}

func (m *migration) badRelease(format string, args ...any) error {
	where := m.ref.String()
	if m.file != nil {
		where = m.file.Where()
	}
	return actions.BadInput("%s: %w", where, fmt.Errorf(format, args...))
}
