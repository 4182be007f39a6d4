// Package dump builds a snapshot of releases from files instead of a cluster.
package dump

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/offline/manifest"
	"github.com/signalbox-console/signalbox/model"
)

// ErrEmpty means that the input holds no Kubernetes object at all, which is what a
// failed kubectl leaves behind.
var ErrEmpty = errors.New("the input holds no Kubernetes objects")

// Dump is the snapshot that a set of files gives.
type Dump struct{ Snapshot *model.Snapshot }

// Next returns the snapshot once and then waits for ctx, so that a Dump can stand in for a feed.
func (d Dump) Next(ctx context.Context, after *model.Snapshot) (*model.Snapshot, error) {
	if after == d.Snapshot {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return d.Snapshot, nil
}

// Load reads files, folders or "-". Objects that name no namespace are in the
// selection's, or else in "default".
func Load(paths []string, stdin io.Reader, selection feed.Selection) (Dump, error) {
	l := loader{
		world:     model.NewWorld(model.Options{Mutes: selection.Mutes, AllNamespaces: true, Trace: selection.TraceQuery()}),
		selection: selection, resources: map[schema.GroupKind][]decode.Resource{}, owners: map[model.Kind]bool{},
		present: map[model.Scope]bool{}, dumped: map[string]bool{},
	}
	for _, resource := range feed.WatchedResources() {
		l.resources[resource.GroupKind()] = append(l.resources[resource.GroupKind()], resource)
	}
	if err := l.read(paths, stdin); err != nil {
		return Dump{}, err
	}
	if l.documents == 0 {
		return Dump{}, ErrEmpty
	}
	return Dump{l.snapshot()}, nil
}

type loader struct {
	selection feed.Selection
	world     *model.World
	resources map[schema.GroupKind][]decode.Resource
	documents int
	present   map[model.Scope]bool
	// owners holds the kinds that selected objects name as their owners.
	owners map[model.Kind]bool
	// dumped holds the namespaces that were taken from a cluster, not from manifests.
	dumped map[string]bool
	// latest is the latest time in the files, and stands in for the time of the dump.
	latest time.Time
}

// read parses the files on one core while it decodes their objects on another.
func (l *loader) read(paths []string, stdin io.Reader) (err error) {
	const ahead = 256
	documents, parsed := make(chan manifest.Document, ahead), make(chan error, 1)
	go func() {
		defer close(documents)
		parsed <- manifest.Walk(paths, stdin, func(document manifest.Document) error {
			documents <- document
			return nil
		})
	}()
	for document := range documents {
		if err == nil {
			err = l.add(document)
		}
	}
	return cmp.Or(err, <-parsed)
}

func (l *loader) add(document manifest.Document) error {
	l.documents++
	object := document.Object
	kind := object.GroupVersionKind().GroupKind()
	if err := l.checkKind(kind); err != nil {
		return fmt.Errorf("%s: %w", document.Where(), err)
	}
	if kind == (schema.GroupKind{Kind: "Event"}) {
		// In a quiet namespace, an Event about some other object may be the only recent time.
		l.noteTime(decode.EventTime(object))
	}
	for _, resource := range l.resources[kind] {
		if selector, err := labels.Parse(resource.LabelSelector); err != nil || !selector.Matches(labels.Set(object.GetLabels())) {
			continue
		}
		if !resource.ClusterScoped {
			object.SetNamespace(cmp.Or(object.GetNamespace(), l.selection.Namespace, "default"))
		}
		if isFromCluster(object) {
			l.dumped[object.GetNamespace()] = true
			// Tools that tidy a dump drop the resourceVersion, by which decode tells it from a manifest.
			object.SetResourceVersion(cmp.Or(object.GetResourceVersion(), "0"))
		}
		decoded := resource.Decode(object)
		if decoded == nil {
			continue
		}
		if broken, is := decoded.(*model.Malformed); is {
			broken.Problem += " (" + document.Where() + ")"
		}
		l.present[model.Scope{Kind: resource.Kind, Namespace: object.GetNamespace()}] = true
		l.updateLatest(object, decoded)
		if owner := decoded.Metadata().Owner; owner.Kind.IsControlled() && l.selection.Includes(&model.Meta{Ref: owner}) {
			l.owners[owner.Kind] = true
		}
		if l.selection.Includes(decoded) {
			l.world.Put(decoded, time.Time{})
		}
	}
	return nil
}

// checkKind refuses a kind that may be a misspelling of a known one. Skipped as
// unrelated, such an object could hide a harming release.
func (l *loader) checkKind(kind schema.GroupKind) error {
	if l.resources[kind] != nil {
		return nil
	}
	isValid := len(validation.IsDNS1035Label(strings.ToLower(kind.Kind))) == 0
	for known := range l.resources {
		switch {
		case known.Group != kind.Group:
		case !isValid:
			return errors.New("the kind is not a valid name")
		case strings.EqualFold(known.Kind, kind.Kind):
			return fmt.Errorf("the kind must be spelled %s", known.Kind)
		}
	}
	return nil
}

// isFromCluster tells a dumped object from a manifest. Generators
// leave an empty status in manifests, or one with only empty maps.
func isFromCluster(object *unstructured.Unstructured) bool {
	if object.GetUID() != "" || object.GetResourceVersion() != "" || object.GetKind() == model.KindEndpointSlice.Short() {
		return true
	}
	status, _ := object.Object["status"].(map[string]any)
	for _, value := range status {
		if nested, isMap := value.(map[string]any); value != nil && (!isMap || len(nested) > 0) {
			return true
		}
	}
	return false
}

func (l *loader) updateLatest(object *unstructured.Unstructured, decoded model.Object) {
	l.noteTime(decoded.Metadata().Created)
	l.noteTime(decoded.Metadata().Changed)
	if pod, is := decoded.(*model.Pod); is {
		l.noteTime(pod.Since)
	}
	text, _, _ := unstructured.NestedString(object.Object, "status", "lastTransitionTime")
	transition, _ := time.Parse(time.RFC3339, text)
	l.noteTime(transition)
}

func (l *loader) noteTime(t time.Time) {
	if t.After(l.latest) {
		l.latest = t
	}
}

// snapshot takes a kind to be listed in full if it comes from a cluster and appears
// at all. Of any other kind, an object's absence proves nothing.
func (l *loader) snapshot() *model.Snapshot {
	listed := map[model.Kind]bool{}
	describe := func(kind model.Kind, state model.SourceState) model.Source {
		resource := feed.Resource(kind)
		return model.Source{Resource: resource.Name(), State: state, Detail: "the input does not list " + resource.Name(), BestEffort: resource.BestEffort}
	}
	for scope := range l.present {
		if listed[scope.Kind] = true; l.dumped[scope.Namespace] {
			l.world.SetSource(scope, describe(scope.Kind, model.Live))
		}
	}
	for _, kind := range []model.Kind{model.KindCanary, model.KindRollout} {
		state := model.Live
		// `kubectl get all` lists what a release owns, and not the release.
		if l.owners[kind] && !listed[kind] {
			state = model.Partial
		}
		l.world.SetSource(model.Scope{Kind: kind}, describe(kind, state))
	}
	for {
		snapshot := l.world.Snapshot(l.latest)
		missing := l.world.MissingSources()
		if len(missing) == 0 {
			return snapshot
		}
		for _, scope := range missing {
			source := describe(scope.Kind, model.Partial)
			source.InSomeNamespaces = listed[scope.Kind] && scope.Namespace == ""
			l.world.SetSource(scope, source)
		}
	}
}
