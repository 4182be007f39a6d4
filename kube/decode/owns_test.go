package decode

import (
	"encoding/json"
	"testing"
)

type fieldSet map[string]fieldSet

func FuzzOwns(f *testing.F) {
	for _, seed := range []string{
		`{"f:spec":{"f:replicas":{}}}`,
		`{"f:metadata":{"f:spec":{"f:replicas":{}}},"f:spec":{}}`,
		`{"f:spec":{"f:a":{"f:replicas":{}}},"f:status":{"f:replicas":{}}}`,
		`{"f:spec":{"f:ports":{"k:{\"name\":\"}\\\\\"}":{}},"f:replicas":{}}}`,
		`{"f:spec":{"\`,
	} {
		f.Add([]byte(seed))
	}
	path := []string{"spec", "replicas"}
	f.Fuzz(func(t *testing.T, text []byte) {
		owns(text, path)
		var set fieldSet
		if json.Unmarshal(text, &set) != nil {
			return
		}
		// The server writes no null, no repeated key and no needless escape.
		canonical, err := json.Marshal(filled(set))
		if _, want := set["f:spec"]["f:replicas"]; err != nil || owns(canonical, path) != want {
			t.Errorf("%s: want %t (%v)", canonical, want, err)
		}
	})
}

func filled(set fieldSet) fieldSet {
	whole := fieldSet{}
	for key, children := range set {
		whole[key] = filled(children)
	}
	return whole
}
