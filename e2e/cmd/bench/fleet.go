package main

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"text/template"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/signalbox-console/signalbox/e2e/lab"
)

const (
	podsEach             = 10
	releasesPerNamespace = 20
	// writers matches the number of idle connections that Go's default HTTP client keeps.
	writers = 2
)

//go:embed release.yaml
var releaseTemplate string

func nameOf(release int) string      { return fmt.Sprintf("app-%04d", release) }
func namespaceOf(release int) string { return fmt.Sprintf("team-%02d", release/releasesPerNamespace) }

// fleet is a cluster of idle Canaries. The first goes through the API server, which adds
// defaults and managedFields. The others are copies of what it stored.
type fleet struct {
	cluster *lab.Cluster
	// originals are the first release's objects as JSON, by kind.
	originals map[string][]string
	size      int
	// replaced counts each release's pods that churn has replaced.
	replaced []int
}

func newFleet(ctx context.Context, cluster *lab.Cluster) (*fleet, error) {
	f := &fleet{cluster: cluster, originals: map[string][]string{}}
	manifest, err := renderRelease()
	if err != nil {
		return nil, fmt.Errorf("render the first release: %w", err)
	}
	if _, err := cluster.CreateNamespace(ctx, namespaceOf(0)); err != nil {
		return nil, err
	}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		var object unstructured.Unstructured
		if err := decoder.Decode(&object); errors.Is(err, io.EOF) {
			return f, nil
		} else if err != nil {
			return nil, fmt.Errorf("parse the first release: %w", err)
		}
		if err := f.createOriginal(ctx, &object); err != nil {
			return nil, fmt.Errorf("create %s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
}

func renderRelease() (string, error) {
	release := template.New("release")
	render := func(name string) (string, error) {
		var text strings.Builder
		err := release.ExecuteTemplate(&text, name, nil)
		return text.String(), err
	}
	_, err := release.Funcs(template.FuncMap{
		"list": func(items ...string) []string { return items },
		"uid":  func() string { return "3f2a9c1e-7b44-4d0a-9e57-1c6b8d20f5a3" },
		"inline": func(name string) (string, error) {
			text, err := render(name)
			if err != nil {
				return "", err
			}
			flat, err := yaml.ToJSON([]byte(text))
			return string(flat), err
		},
	}).Parse(releaseTemplate)
	if err != nil {
		return "", err
	}
	text, err := render("release")
	return strings.TrimLeft(text, "-\n"), err
}

func (f *fleet) createOriginal(ctx context.Context, object *unstructured.Unstructured) error {
	object.SetNamespace(namespaceOf(0))
	stored, err := f.client(object).Create(ctx, object, metav1.CreateOptions{FieldManager: "flagger"})
	if status, has := object.Object["status"]; has && err == nil {
		stored.Object["status"] = status
		stored, err = f.client(object).UpdateStatus(ctx, stored, metav1.UpdateOptions{FieldManager: "controller"})
	}
	if err != nil {
		return err
	}
	stored.SetResourceVersion("")
	if object.GetKind() == "Service" {
		stored = object
	}
	text, err := stored.MarshalJSON()
	f.originals[object.GetKind()] = append(f.originals[object.GetKind()], string(text))
	return err
}

func resourceOf(object *unstructured.Unstructured) schema.GroupVersionResource {
	resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
	return resource
}

func (f *fleet) client(object *unstructured.Unstructured) dynamic.ResourceInterface {
	return f.cluster.Dynamic.Resource(resourceOf(object)).Namespace(object.GetNamespace())
}

// grow adds releases until there are size.
func (f *fleet) grow(ctx context.Context, size int) error {
	for release := max(1, f.size); release < size; release++ {
		if release%releasesPerNamespace == 0 {
			if _, err := f.cluster.CreateNamespace(ctx, namespaceOf(release)); err != nil {
				return err
			}
		}
	}
	first := f.size
	f.size, f.replaced = size, append(f.replaced, make([]int, size-first)...)
	return inParallel(func(writer int) (err error) {
		for release := first + writer; release < size && err == nil; release += writers {
			err = f.add(ctx, release)
		}
		return err
	})
}

func (f *fleet) add(ctx context.Context, release int) error {
	var errs []error
	for kind, originals := range f.originals {
		for _, original := range originals {
			switch {
			case kind == "Pod":
				for pod := range podsEach {
					errs = append(errs, f.copy(ctx, original, release, podName(0), podName(pod)))
				}
			case release > 0:
				errs = append(errs, f.copy(ctx, original, release))
			}
		}
	}
	return errors.Join(errs...)
}

func podName(pod int) string { return fmt.Sprintf(`-pod%d"`, pod) }

// derive copies an original for a release, with further replacements in pairs.
func derive(original string, release int, pairs ...string) (*unstructured.Unstructured, error) {
	pairs = append(pairs, nameOf(0), nameOf(release), namespaceOf(0), namespaceOf(release))
	var object unstructured.Unstructured
	err := object.UnmarshalJSON([]byte(strings.NewReplacer(pairs...).Replace(original)))
	return &object, err
}

func (f *fleet) copy(ctx context.Context, original string, release int, pairs ...string) error {
	object, err := derive(original, release, pairs...)
	if err != nil {
		return err
	}
	// A Service needs an address, which only the API server can give.
	if object.GetKind() == "Service" {
		_, err := f.client(object).Create(ctx, object, metav1.CreateOptions{FieldManager: "flagger"})
		return err
	}
	object.SetUID(types.UID(fmt.Sprintf("%x", sha256.Sum224([]byte(object.GetKind()+object.GetName())))[:36]))
	key, value, err := encode(object)
	if err != nil {
		return err
	}
	return f.cluster.Store(ctx, key, value)
}

// encode does as the API server does: protobuf for built-in kinds, and JSON for the others.
func encode(object *unstructured.Unstructured) (key string, value []byte, err error) {
	resource := resourceOf(object)
	key = resource.Resource + "/" + object.GetNamespace() + "/" + object.GetName()
	typed, err := scheme.Scheme.New(object.GroupVersionKind())
	if runtime.IsNotRegisteredError(err) {
		value, err = object.MarshalJSON()
		return resource.Group + "/" + key, value, err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed); err != nil {
		return "", nil, err
	}
	value, err = runtime.Encode(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), typed)
	return key, value, err
}

// setPhase is the write whose latency to the screen is measured.
func (f *fleet) setPhase(ctx context.Context, release int, phase string) error {
	canary, err := derive(f.originals["Canary"][0], release)
	if err == nil {
		patch := fmt.Appendf(nil, `{"status": {"phase": %q}}`, phase)
		_, err = f.client(canary).Patch(ctx, canary.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	}
	return err
}

// churn replaces pods in turn, at rate changes a second, until ctx ends. It returns the rate
// that it reached.
func (f *fleet) churn(ctx context.Context, rate int) (reached float64, err error) {
	const changesEach = 4
	began := time.Now()
	var changes atomic.Int64
	err = inParallel(func(writer int) error {
		for {
			for release := writer; release < f.size; release += writers {
				time.Sleep(time.Until(began.Add(time.Duration(changes.Add(changesEach)) * time.Second / time.Duration(rate))))
				if err := f.replacePod(context.WithoutCancel(ctx), release); err != nil || ctx.Err() != nil {
					return err
				}
			}
		}
	})
	return float64(changes.Load()) / time.Since(began).Seconds(), err
}

func inParallel(write func(writer int) error) error {
	errs := make([]error, writers)
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() { errs[writer] = write(writer) })
	}
	group.Wait()
	return errors.Join(errs...)
}

// replacePod adds a pod with a new name, updates the two EndpointSlices, and deletes the oldest.
func (f *fleet) replacePod(ctx context.Context, release int) error {
	oldest := f.replaced[release]
	f.replaced[release]++
	var renamed []string
	for pod := range podsEach {
		renamed = append(renamed, podName(pod), podName(oldest+1+pod))
	}
	pod, slices := f.originals["Pod"][0], f.originals["EndpointSlice"]
	key := fmt.Sprintf("pods/%s/%s-primary-5b7f9c6d48-pod%d", namespaceOf(release), nameOf(release), oldest)
	return errors.Join(
		f.copy(ctx, pod, release, podName(0), podName(oldest+podsEach)),
		f.copy(ctx, slices[0], release, renamed...),
		f.copy(ctx, slices[1], release, renamed...),
		f.cluster.Erase(ctx, key),
	)
}
