package delivery

import (
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

const (
	suspensionAnnotation = "signalbox.dev/suspended"
	format               = 1
	// FieldManager is the one whose changes Flux does not undo.
	FieldManager = "flux-client-side-apply"
)

// record is the stored form of a suspension: add to it, and never change what is there.
type record struct {
	Format int `json:"format"`
	model.Suspension
	// Automated is the Application's own setting. Taking it away works on every version of Argo CD.
	Automated json.RawMessage `json:"automated,omitempty"`
}

var automatedPath = []string{"spec", "syncPolicy", "automated"}

// Suspend returns the fields that stop a delivery for the sake of a release.
func Suspend(object *unstructured.Unstructured, release model.Ref, by string, now time.Time) []kube.Field {
	r, field := readRecord(object), kube.Set(true, "spec", "suspend")
	running := !isSet(object, "spec", "suspend")
	if object.GetKind() == model.KindApplication.Short() {
		var automated map[string]any
		field = kube.Set(nil, automatedPath...)
		if automated, running, _ = unstructured.NestedMap(object.Object, automatedPath...); running {
			r.Automated, _ = json.Marshal(automated) //nolint:errchkjson // it was decoded from JSON
		}
	}
	// A record on a delivery that runs is left from a suspension that someone else has ended.
	if running {
		r.Suspension = model.Suspension{By: by, At: now.UTC().Truncate(time.Second)}
	}
	r.Format = format
	if !slices.Contains(r.For, release) {
		r.For = append(r.For, release)
	}
	return []kube.Field{field, kube.Annotate(suspensionAnnotation, r)}
}

// Resume returns the fields that end a release's part in a suspension, and the releases that keep it in force.
func Resume(object *unstructured.Unstructured, release model.Ref) (fields []kube.Field, others []model.Ref) {
	r := readRecord(object)
	r.For = slices.DeleteFunc(r.For, func(ref model.Ref) bool { return ref == release })
	switch {
	case len(r.For) > 0:
		return []kube.Field{kube.Annotate(suspensionAnnotation, r)}, r.For
	case r.Automated != nil:
		return []kube.Field{kube.Annotate(suspensionAnnotation, nil), kube.Set(r.Automated, automatedPath...)}, nil
	default:
		return []kube.Field{kube.Annotate(suspensionAnnotation, nil), kube.Set(nil, "spec", "suspend")}, nil
	}
}

func isSet(object *unstructured.Unstructured, path ...string) bool {
	set, _, _ := unstructured.NestedBool(object.Object, path...)
	return set
}
