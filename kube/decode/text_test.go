package decode

import (
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestDecodeTextAgreesWithDecode(t *testing.T) {
	deployments := Builtins()[0]
	withLimit := func(cpu string) string {
		return `{"template":{"spec":{"containers":[{"resources":{"limits":{"cpu":` + cpu + `}}}]}}}`
	}
	for _, spec := range []string{
		`{"replicas":2}`, `{"replicas":2.0}`, `{"replicas":"two"}`, withLimit(`"100m"`), withLimit(`0.50`),
		// Each of these would run for minutes if it reached the parser of quantities.
		withLimit(`"1e-999999999"`), withLimit(`" 1E+999999999 "`), withLimit(`1e-999999999`), withLimit(`"1\u0065-999999999"`),
	} {
		text := []byte(`{"apiVersion":"apps/v1","kind":"Deployment","metadata":{"name":"a"},"spec":` + spec + `}`)
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(text); err != nil {
			t.Fatal(err)
		}
		if got, want := deployments.DecodeText(object, text), deployments.Decode(object); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", spec, got, want)
		}
	}
}
