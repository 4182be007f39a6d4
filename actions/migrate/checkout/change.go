package checkout

import (
	"encoding/json"

	"github.com/signalbox-console/signalbox/model"
)

// Op is what a [Change] does.
type Op int

// The operations.
const (
	// Set gives the field at Path a Value, and Unset takes it away.
	Set Op = iota
	Unset
	// Add makes Value, a whole manifest, part of what is delivered, and Delete takes the object out.
	Add
	Delete
	// CopyTemplate gives a Deployment the pod template of the Rollout From, and creates it if there is none.
	CopyTemplate
)

// Change is one thing that the manifests must say.
type Change struct {
	Op     Op
	Object model.Ref
	Path   []string
	Value  json.RawMessage
	// OnlyIf, if set, leaves alone a field that does not hold this text.
	OnlyIf string
	From   model.Ref
}
