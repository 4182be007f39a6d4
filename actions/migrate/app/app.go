// Package app is the app that a migration moves: its objects, its pods and its journal,
// with the checks and guards that both controllers' plans share.
package app

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/journal"
	"github.com/signalbox-console/signalbox/model"
)

// The default drains. Traefik applies changes every 2 s at most, and kube-proxy about
// as often; a mesh has many proxies to reach; a cloud balancer goes by health checks.
const (
	ProxyDrain = 10 * time.Second
	MeshDrain  = 20 * time.Second
	CloudDrain = time.Minute
)

// App is one app on its way under a controller, or back.
type App struct {
	Cluster  *kube.Cluster
	Override actions.Override
	// GitOps is set if the hand-over is left to Git.
	GitOps bool
	// Release is the Canary or Rollout that is wanted, or is being left. Ref names it.
	Release *unstructured.Unstructured
	Ref     model.Ref
	// File is the manifest, and is nil for an eject.
	File *File
	// NamedDeployment is the one that the operator has named, or "".
	NamedDeployment string

	Journal *journal.Journal
	// Autoscaled is set if an autoscaler sizes the app.
	Autoscaled bool
	// Drain is how long old pods outlive their traffic, and Timeout how long new ones may take to get ready.
	Drain, Timeout time.Duration

	// Routers are the router objects that the release drives, and IdleServices the Services that
	// nothing calls while it is at rest.
	Routers, IdleServices []model.Ref
	// IdleSubset is a Rollout's canary subset, which stays on an aborted revision's pods.
	IdleSubset model.Path
	// Warnings are those of [App.Warn].
	Warnings []error

	// matched is the workload that this run has brought to the app's size.
	matched model.Ref
	growth  growth
	// accepted names the findings that the plan showed and the operator accepted. It is nil until the plan is made.
	accepted map[string]bool
	// saved is set once this run has seen its journal stored.
	saved bool
	// stored is the journal's ConfigMap as the plan found it, or nil.
	stored *unstructured.Unstructured
}

// Resumed reports whether an earlier run left its journal.
func (a *App) Resumed() bool { return a.stored != nil }

// StageFunc brings the cluster to a state, from whatever state it finds.
type StageFunc = func(context.Context, actions.Reporter) error

// ErrUsersAffected stops a run because requests are failing, and has it go back.
var ErrUsersAffected = errors.New("users are affected")

// UsersAffected returns an [ErrUsersAffected] with its reason.
func UsersAffected(format string, args ...any) error {
	return actions.Refuse("%w: %w", ErrUsersAffected, fmt.Errorf(format, args...))
}
