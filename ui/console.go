// Package ui is the console: its screens, keys and theme. It draws snapshots
// and runs planned actions, and never talks to a cluster itself.
package ui

import (
	"context"
	"errors"
	"io"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

// Feed supplies the pictures that the console draws.
type Feed interface {
	// Next blocks until there is a snapshot newer than after. Given nil, it
	// returns the latest at once.
	Next(ctx context.Context, after *model.Snapshot) (*model.Snapshot, error)
}

// Operator plans writes. Planning uses the network, so it never runs on the
// goroutine that draws.
type Operator interface {
	// PlanApproval plans an approval that is bound to the revision and step shown.
	PlanApproval(ctx context.Context, shown *model.Release) (actions.Action, error)
	// PlanMigration plans a migration to the manifest at path.
	PlanMigration(ctx context.Context, path string) (actions.Action, error)
}

// Origin is where the snapshots come from.
type Origin int

// The origins.
const (
	OriginLive Origin = iota
	OriginDemo
	OriginFile
)

// Options configure [Run].
type Options struct {
	Feed     Feed
	Operator Operator
	// Context names the kubeconfig context, or the file.
	Context string
	// Namespace is empty for all namespaces.
	Namespace string
	Origin    Origin
	// ReadOnly says why writes are off, and is empty when they are on.
	ReadOnly string
	// Open is the release to show at the start. Its zero value shows the fleet.
	Open model.Ref
	// Manifest is the path with which the migrate prompt starts.
	Manifest string
	Input    io.Reader
	Output   io.Writer
}

// Run shows the console until the user quits or ctx ends.
func Run(ctx context.Context, o Options) error {
	return errors.New("the console has no screens yet")
}
