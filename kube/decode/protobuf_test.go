package decode

import (
	"math/rand"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

type protobufObject interface {
	runtime.Object
	metav1.Object
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// It fails if a decoder starts to read a field that unreadFields names.
func TestSkippedFieldsChangeNothing(t *testing.T) {
	filler := fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(1), scheme.Codecs).NilChance(0.2).NumElements(1, 2)
	for _, resource := range Builtins() {
		for range 50 {
			original, whole := resource.empty().(protobufObject), resource.empty().(protobufObject)
			filler.Fill(original)
			original.SetManagedFields([]metav1.ManagedFieldsEntry{{
				Manager: "a", Time: new(metav1.Unix(1, 0)), FieldsV1: metav1.NewFieldsV1(`{"f:spec":{"f:replicas":{},"f:selector":{}}}`),
			}})
			data, err := original.Marshal()
			if err == nil {
				err = whole.Unmarshal(data)
			}
			if err != nil {
				t.Fatal(err)
			}
			if _, err := resource.FromProtobuf(slices.Clone(data[:len(data)-1])); err == nil {
				t.Fatalf("a %s that is cut short was read", resource.Kind)
			}
			part, err := resource.FromProtobuf(data)
			if err != nil {
				t.Fatal(err)
			}
			clear(data)
			if pod, is := part.(*corev1.Pod); is && pod.Spec.Volumes != nil {
				t.Fatal("a pod's volumes were read")
			}
			if diff := cmp.Diff(resource.Decode(whole), resource.Decode(part), cmp.Exporter(func(reflect.Type) bool { return true })); diff != "" {
				t.Fatalf("%s (-whole +part):\n%s", resource.Kind, diff)
			}
		}
	}
}
