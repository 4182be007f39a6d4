package migrate

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// markAnnotation is on the objects that a migration made and has not yet handed over.
const markAnnotation = "signalbox.dev/migration"

const markFormat = 1

// mark is the value of markAnnotation.
type mark struct {
	Format int `json:"format"`
	// Revision is the digest of the template that the object was made from.
	Revision string `json:"revision"`
}

func setMark(object *metav1.ObjectMeta, revision string) {
	value, _ := json.Marshal(mark{Format: markFormat, Revision: revision})
	metav1.SetMetaDataAnnotation(object, markAnnotation, string(value))
}

// markOf is the zero mark if there is none that this version can read.
func markOf(object metav1.Object) mark {
	var m mark
	if json.Unmarshal([]byte(object.GetAnnotations()[markAnnotation]), &m) != nil || m.Format != markFormat {
		return mark{}
	}
	return m
}

func isOurs(object metav1.Object) bool { return markOf(object).Format != 0 }
