package router

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// A writer edits one router's objects in place, and keeps every field that it does not know.
type writer struct {
	// kinds are those that the functions accept.
	kinds []model.Kind
	// targets implements [Targets].
	targets func(object *unstructured.Unstructured) ([]model.Target, error)
	// lists finds the object's weighted lists of backends. A router that keeps the
	// canary's weight elsewhere has zeroWeight instead.
	lists      func(object *unstructured.Unstructured) []backendList
	zeroWeight func(object *unstructured.Unstructured)
	// dropCanary removes what would still reach the canary Service at a weight of 0.
	dropCanary func(object *unstructured.Unstructured, canary string)
}

// writerOf is nil for an object that signalbox cannot edit.
func writerOf(object *unstructured.Unstructured) *writer {
	for _, d := range drivers {
		if d.writer != nil && slices.Contains(d.writer.kinds, model.Kind(object.GetKind())) {
			return d.writer
		}
	}
	return nil
}

func listsOf(object *unstructured.Unstructured) []backendList {
	if w := writerOf(object); w != nil && w.lists != nil {
		return w.lists(object)
	}
	return nil
}

// Writable names the providers whose objects signalbox can edit.
func Writable() (providers []string) {
	for _, d := range drivers {
		if d.writer != nil {
			providers = append(providers, d.providers...)
		}
	}
	return providers
}

// Targets lists the Services that a writable router's object names as backends or mirrors,
// at any weight. It is nil for any other object.
func Targets(object *unstructured.Unstructured) ([]model.Target, error) {
	if w := writerOf(object); w != nil {
		return w.targets(object)
	}
	return nil, nil
}

// Mentions reports whether an object has one of the Services of its own namespace as a
// backend or a mirror. It is true of an object that cannot be decoded.
func Mentions(object *unstructured.Unstructured, services ...string) bool {
	targets, err := Targets(object)
	return err != nil || slices.ContainsFunc(targets, func(t model.Target) bool {
		return t.Service.Namespace == object.GetNamespace() && slices.Contains(services, t.Service.Name)
	})
}

func specOf[Spec any](object *unstructured.Unstructured) (Spec, error) {
	var document decode.Document[Spec, decode.NoStatus]
	err := decode.Into(object, &document)
	return document.Spec, err
}

// Withdraw edits an object as Flagger would on a rollback, so that the canary Service gets nothing.
func Withdraw(object *unstructured.Unstructured, stable, canary string) {
	for _, list := range listsOf(object) {
		list.withdraw(stable, canary)
	}
	if w := writerOf(object); w != nil {
		w.dropCanary(object, canary)
	}
}

// Collapse sends all that went to Flagger's two Services to the app's own.
func Collapse(object *unstructured.Unstructured, primary, canary, app string) {
	Withdraw(object, primary, canary)
	for _, list := range listsOf(object) {
		list.remove(func(b backend) bool { return b.name().Service == canary })
		for _, b := range list.backends() {
			if b.name().Service == primary {
				b.setHost(app)
				// Flagger names its own namespace, which would tie a manifest to it.
				delete(b.destination, "namespace")
			}
		}
	}
}

// Destination is a Service in any namespace. With no Subset it includes all of its subsets.
type Destination struct {
	Service model.Ref
	Subset  string
}

// ReturnWeight moves the canary's weight to the stable side, as Argo Rollouts would on an
// abort. Unlike [Withdraw] it keeps every backend, since the controller fails on an object
// that lacks the canary's.
func ReturnWeight(object *unstructured.Unstructured, stable, canary Destination) {
	for _, list := range listsOf(object) {
		list.returnWeight(stable, canary)
	}
	if w := writerOf(object); w != nil && w.zeroWeight != nil {
		w.zeroWeight(object)
	}
}

// BackendName is a Service, or one subset of it. A Service outside the router's namespace has its full host here.
type BackendName struct{ Service, Subset string }

func (s BackendName) String() string {
	if s.Subset == "" {
		return s.Service
	}
	return "subset " + s.Subset + " of " + s.Service
}

// covers takes a Service to include its subsets.
func (s BackendName) covers(other BackendName) bool {
	return s == other || s == BackendName{Service: other.Service}
}

// WeightedList describes one weighted list of backends, such as a route of a VirtualService.
type WeightedList struct {
	// Protocol is "http", "tcp" or "tls" in a VirtualService.
	Protocol, Name string
	// Ports and SNIHosts are those that it matches, sorted. A match on any port counts as 0.
	Ports    []int64
	SNIHosts []string
	Backends []BackendName
}

// WeightedLists describes an object's lists. [AddCanary] takes indexes into the result.
func WeightedLists(object *unstructured.Unstructured) (lists []WeightedList) {
	for _, list := range listsOf(object) {
		for _, b := range list.backends() {
			list.Backends = append(list.Backends, b.name())
		}
		lists = append(lists, list.WeightedList)
	}
	return lists
}

// AddCanary gives some lists a canary backend with no weight, as Argo Rollouts requires, and
// moves no traffic. It fails on a list whose traffic the controller would move.
func AddCanary(object *unstructured.Unstructured, stable, canary BackendName, indexes []int) error {
	lists := listsOf(object)
	if len(indexes) == 0 || slices.Max(indexes) >= len(lists) {
		return fmt.Errorf("it has no route to Service %s", stable.Service)
	}
	for _, at := range indexes {
		if err := lists[at].addCanary(stable, canary); err != nil {
			return err
		}
	}
	return nil
}
