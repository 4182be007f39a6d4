package apiserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
)

// decode reads an object from a request. A built-in kind passes through its Go type, which rejects wrong types and
// makes the same object compare equal whether a typed or a dynamic client sent it.
func (r *request) decode(body []byte) (*unstructured.Unstructured, error) {
	gvk := r.table.GroupVersion().WithKind(r.table.Kind)
	u := &unstructured.Unstructured{}
	typed, err := scheme.Scheme.New(gvk)
	if err != nil {
		err = utiljson.Unmarshal(body, &u.Object)
	} else if err = utiljson.Unmarshal(body, typed); err == nil {
		u.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	}
	if err != nil {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("decode %s as JSON: %v", gvk.Kind, err))
	}
	if namespace := u.GetNamespace(); namespace != "" && namespace != r.namespace {
		return nil, apierrors.NewBadRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	u.SetGroupVersionKind(gvk)
	u.SetNamespace(r.namespace)
	return u, nil
}

func (s *Server) create(r *request) (*http.Response, error) {
	if r.namespace == "" && !r.table.ClusterScoped {
		return nil, apierrors.NewMethodNotSupported(r.table.groupResource(), "create")
	}
	next, err := r.decode(r.body)
	if err != nil {
		return nil, err
	}
	if next.GetResourceVersion() != "" {
		return nil, apierrors.NewBadRequest("resourceVersion should not be set on objects to be created")
	}
	if next.GetName() == "" {
		if next.GetGenerateName() == "" {
			missing := field.Required(field.NewPath("metadata", "name"), "name or generateName is required")
			return nil, apierrors.NewInvalid(next.GroupVersionKind().GroupKind(), "", field.ErrorList{missing})
		}
		next.SetName(next.GetGenerateName() + rand.String(5))
	}
	if _, exists := r.table.objects[key(r.namespace, next.GetName())]; exists {
		return nil, apierrors.NewAlreadyExists(r.table.groupResource(), next.GetName())
	}
	if r.table.Status {
		delete(next.Object, "status")
	}
	next.SetUID(uuid.NewUUID())
	next.SetCreationTimestamp(metav1.NewTime(s.options.Now()))
	next.SetGeneration(1)
	return jsonResponse(http.StatusCreated, s.save(r, &unstructured.Unstructured{}, next).encoded), nil
}

func (s *Server) update(r *request, current *object, body []byte) (*http.Response, error) {
	if r.subresource == "scale" {
		var err error
		if body, err = withScale(current, body); err != nil {
			return nil, err
		}
	}
	next, err := r.decode(body)
	if err != nil {
		return nil, err
	}
	if next.GetName() != r.name {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", next.GetName(), r.name))
	}
	if err := r.check(current, next.GetUID(), next.GetResourceVersion()); err != nil {
		return nil, err
	}
	if r.subresource == "status" {
		sent := next
		next = current.DeepCopy()
		copyStatus(next, sent)
	} else if r.table.Status {
		copyStatus(next, current.Unstructured)
	}
	next.SetUID(current.GetUID())
	next.SetResourceVersion(current.GetResourceVersion())
	next.SetCreationTimestamp(current.GetCreationTimestamp())
	next.SetGeneration(current.GetGeneration())
	if r.subresource != "" || len(next.GetManagedFields()) == 0 {
		next.SetManagedFields(current.GetManagedFields())
	}
	if reflect.DeepEqual(next.Object, current.Object) {
		return r.respond(current), nil
	}
	if !reflect.DeepEqual(next.Object["spec"], current.Object["spec"]) {
		next.SetGeneration(current.GetGeneration() + 1)
	}
	return r.respond(s.save(r, current.Unstructured, next)), nil
}

func copyStatus(to, from *unstructured.Unstructured) {
	delete(to.Object, "status")
	if status, ok := from.Object["status"]; ok {
		to.Object["status"] = status
	}
}

func (s *Server) save(r *request, previous, next *unstructured.Unstructured) *object {
	recordManager(previous, next, r.manager(), r.subresource, s.options.Now())
	if r.dryRun() {
		return newObject(next)
	}
	return s.commit(r.table, next, false)
}

// check enforces a write's preconditions. An empty one is skipped.
func (r *request) check(current *object, uid types.UID, version string) error {
	var cause error
	switch {
	case uid != "" && uid != current.GetUID():
		cause = fmt.Errorf("precondition failed: UID in precondition: %s, UID in object meta: %s", uid, current.GetUID())
	case version != "" && version != current.GetResourceVersion():
		cause = errors.New("the object has been modified; please apply your changes to the latest version and try again")
	default:
		return nil
	}
	return apierrors.NewConflict(r.table.groupResource(), r.name, cause)
}

func (s *Server) patch(r *request, current *object) (*http.Response, error) {
	switch kind := types.PatchType(r.Header.Get("Content-Type")); kind {
	case types.MergePatchType:
		body, err := jsonpatch.MergePatch(r.view(current), r.body)
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		return s.update(r, current, body)
	case types.JSONPatchType:
		operations, err := jsonpatch.DecodePatch(r.body)
		if err != nil {
			return nil, apierrors.NewBadRequest(err.Error())
		}
		body, err := operations.Apply(r.view(current))
		if err != nil {
			return nil, failure(http.StatusUnprocessableEntity, metav1.StatusReasonInvalid, err.Error())
		}
		return s.update(r, current, body)
	default:
		return nil, failure(http.StatusUnsupportedMediaType, metav1.StatusReasonUnsupportedMediaType,
			fmt.Sprintf("the simulated API server takes merge and JSON patches, not %s", kind))
	}
}

func (s *Server) delete(r *request, current *object) (*http.Response, error) {
	var options metav1.DeleteOptions
	if len(r.body) > 0 {
		if err := json.Unmarshal(r.body, &options); err != nil {
			return nil, apierrors.NewBadRequest(fmt.Sprintf("decode DeleteOptions as JSON: %v", err))
		}
	}
	if p := options.Preconditions; p != nil {
		if err := r.check(current, ptr.Deref(p.UID, ""), ptr.Deref(p.ResourceVersion, "")); err != nil {
			return nil, err
		}
	}
	if !r.dryRun() && !slices.Contains(options.DryRun, metav1.DryRunAll) {
		s.remove(r.table, current, ptr.Deref(options.PropagationPolicy, "") == metav1.DeletePropagationOrphan)
	}
	return jsonResponse(http.StatusOK, metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess,
	}), nil
}

// remove deletes owner and, unless they are to be orphaned, the dependents that have no other owner.
func (s *Server) remove(t *table, owner *object, orphan bool) {
	s.commit(t, owner.DeepCopy(), true)
	uid := owner.GetUID()
	isOwner := func(ref metav1.OwnerReference) bool { return ref.UID == uid }
	for _, t := range s.tables {
		for _, dependent := range t.objects {
			owners := dependent.GetOwnerReferences()
			if !slices.ContainsFunc(owners, isOwner) {
				continue
			}
			if others := slices.DeleteFunc(owners, isOwner); len(others) == 0 && !orphan {
				s.remove(t, dependent, false)
			} else {
				next := dependent.DeepCopy()
				next.SetOwnerReferences(others)
				s.commit(t, next, false)
			}
		}
	}
}
