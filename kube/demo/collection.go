package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/signalbox-console/signalbox/kube/demo/apiserver"
)

// Field managers, as they appear in managedFields.
const (
	byKubernetes = "kube-controller-manager"
	byKubelet    = "kubelet"
	byFlagger    = "flagger"
	byArgo       = "rollouts-controller"
	byGitOps     = "kustomize-controller"
	byKubectl    = "kubectl-create"
)

// writer sends the controllers' writes and keeps their errors until flush. The controllers are level-triggered, so
// they need not check each one.
type writer struct {
	ctx    context.Context
	client rest.Interface
	err    error
}

func (w *writer) failed(err error) { w.err = errors.Join(w.err, err) }

func (w *writer) encode(object metav1.Object) []byte {
	encoded, err := json.Marshal(object)
	w.failed(err)
	return encoded
}

func (w *writer) flush() error {
	err := w.err
	w.err = nil
	return err
}

// collection reads and writes one resource as T, which embeds metav1.ObjectMeta.
// Reads see every earlier write. The objects they return are shared and must not be modified.
type collection[T any] struct {
	resource apiserver.Resource
	server   *apiserver.Server
	writer   *writer

	version   uint64
	items     []*T
	byVersion map[string]*T
}

func newCollection[T any](c *Cluster, kind string) *collection[T] {
	resources := Resources()
	i := slices.IndexFunc(resources, func(r apiserver.Resource) bool { return r.Kind == kind })
	return &collection[T]{resource: resources[i], server: c.server, writer: c.writer}
}

func metaOf[T any](item *T) metav1.Object { return any(item).(metav1.Object) }

func each[T any](c *collection[T], reconcile func(*T)) {
	for _, item := range c.all() {
		reconcile(item)
	}
}

// all leaves out a custom resource that does not decode, as its CRD would have refused it.
func (c *collection[T]) all() []*T {
	stored, version := c.server.Since(c.resource.GroupVersionResource(), c.version)
	if version == c.version {
		return c.items
	}
	known := c.byVersion
	c.version, c.items, c.byVersion = version, make([]*T, 0, len(stored)), make(map[string]*T, len(stored))
	for _, s := range stored {
		item, ok := known[s.ResourceVersion]
		if !ok && json.Unmarshal(s.JSON, &item) != nil {
			continue
		}
		c.items = append(c.items, item)
		c.byVersion[s.ResourceVersion] = item
	}
	return c.items
}

func (c *collection[T]) where(keep func(*T) bool) (found []*T) {
	for _, item := range c.all() {
		if keep(item) {
			found = append(found, item)
		}
	}
	return found
}

// get returns nil if there is no such object.
func (c *collection[T]) get(namespace, name string) *T {
	for _, item := range c.all() {
		if meta := metaOf(item); meta.GetName() == name && meta.GetNamespace() == namespace {
			return item
		}
	}
	return nil
}

func (c *collection[T]) ownedBy(owner metav1.Object) []*T {
	return c.where(func(item *T) bool { return metav1.IsControlledBy(metaOf(item), owner) })
}

// collectGarbage deletes the children that were created just as their owner was deleted, and so were missed by the cascading delete.
func collectGarbage[Owner, Child any](owners *collection[Owner], children *collection[Child]) {
	candidates := children.all() // read first, so that none has an owner too new to be listed
	alive := map[types.UID]bool{}
	each(owners, func(owner *Owner) { alive[metaOf(owner).GetUID()] = true })
	for _, child := range candidates {
		if ref := metav1.GetControllerOfNoCopy(metaOf(child)); ref != nil && ref.Kind == owners.resource.Kind && !alive[ref.UID] {
			children.delete(child)
		}
	}
}

// child returns the metadata of a new object that owner controls.
func (c *collection[T]) child(owner *T, name string, labels map[string]string) metav1.ObjectMeta {
	ref := metav1.NewControllerRef(metaOf(owner), c.resource.GroupVersion().WithKind(c.resource.Kind))
	return metav1.ObjectMeta{
		Namespace: metaOf(owner).GetNamespace(), Name: name, Labels: labels, OwnerReferences: []metav1.OwnerReference{*ref},
	}
}

func (c *collection[T]) reference(item *T) corev1.ObjectReference {
	meta := metaOf(item)
	return corev1.ObjectReference{
		APIVersion: c.resource.GroupVersion().String(), Kind: c.resource.Kind, Namespace: meta.GetNamespace(), Name: meta.GetName(), UID: meta.GetUID(),
	}
}

func (c *collection[T]) create(manager string, item *T) {
	c.send("create", c.writer.client.Post().Param("fieldManager", manager).Body(c.writer.encode(metaOf(item))), item)
}

func (c *collection[T]) delete(item *T) {
	c.send("delete", c.writer.client.Delete().Name(metaOf(item).GetName()), item)
}

// edit sends what change does to a copy of item as a merge patch, which keeps the fields that T does not know.
// It does nothing if item is nil.
func (c *collection[T]) edit(manager string, item *T, change func(*T)) {
	if item == nil {
		return
	}
	before, edited := c.writer.encode(metaOf(item)), new(T)
	c.writer.failed(json.Unmarshal(before, edited))
	change(edited)
	after := c.writer.encode(metaOf(edited))
	if bytes.Equal(before, after) {
		return
	}
	patch, err := jsonpatch.CreateMergePatch(before, after)
	c.writer.failed(err)
	request := c.writer.client.Patch(types.MergePatchType).Name(metaOf(item).GetName())
	c.send("patch", request.Param("fieldManager", manager).Body(patch), item)
}

// editStatus replaces the status with that of a shallow copy of item, so change may only assign to its fields.
func (c *collection[T]) editStatus(manager string, item *T, change func(*T)) {
	edited := *item
	change(&edited)
	metaOf(&edited).SetResourceVersion("") // a status has one writer, so a client's edit is no conflict
	c.putStatus(manager, &edited)
}

// putStatus fails if the object has changed since the resourceVersion that item names.
func (c *collection[T]) putStatus(manager string, item *T) {
	request := c.writer.client.Put().Name(metaOf(item).GetName()).SubResource("status")
	c.send("update status of", request.Param("fieldManager", manager).Body(c.writer.encode(metaOf(item))), item)
}

func (c *collection[T]) send(verb string, request *rest.Request, item *T) {
	root, meta := "/apis", metaOf(item)
	if c.resource.Group == "" {
		root = "/api"
	}
	err := request.AbsPath(root, c.resource.Group, c.resource.Version).
		NamespaceIfScoped(meta.GetNamespace(), !c.resource.ClusterScoped).Resource(c.resource.Name).Do(c.writer.ctx).Error()
	if err != nil {
		c.writer.failed(fmt.Errorf("%s %s %s/%s: %w", verb, c.resource.Kind, meta.GetNamespace(), meta.GetName(), err))
	}
}
