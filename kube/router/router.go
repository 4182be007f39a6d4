// Package router reads the objects that divide traffic, a file for each router.
// Every file holds that router's own meaning of a weight, absent ones included.
package router

import (
	"slices"

	"github.com/signalbox-console/signalbox/kube/decode"
)

// Resources lists every kind that some router needs.
func Resources() []decode.Resource {
	return slices.Concat(
		traefikResources(),
	)
}
