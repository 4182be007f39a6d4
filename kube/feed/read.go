package feed

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// parallelLists bounds the requests that one Read has in flight.
const parallelLists = 8

// Read reads the selected releases once. It evaluates them, fetches
// what the evaluation asked for, and repeats until nothing new is asked, so a
// named release costs a few small lists however large the cluster is.
//
// What is forbidden or not installed shows in the snapshot. Only a cluster that
// cannot be reached is an error.
func Read(ctx context.Context, c *kube.Cluster, selection Selection) (*model.Snapshot, error) {
	r := newReader(c, selection)
	if selection.Planned != nil {
		r.world.Put(selection.Planned, time.Time{})
	}
	for _, kind := range releaseKinds() {
		if selection.covers(kind) {
			r.want(model.Ref{Namespace: selection.Namespace}.QueryInNamespace(kind, model.Named(selection.Name)))
		}
	}
	if selection.coversEveryRollout() {
		r.want(model.Ref{Namespace: selection.Namespace}.QueryInNamespace(model.KindService, model.Tag{}))
	}
	for {
		if err := r.fetch(ctx); err != nil {
			return nil, err
		}
		snapshot := r.world.Snapshot(r.cluster.Now())
		for _, query := range r.world.Queries() {
			r.want(query)
		}
		if len(r.wanted) == 0 {
			return r.withTraffic(ctx, r.withGates(ctx, snapshot)), nil
		}
	}
}

// reader is the state of one Read.
type reader struct {
	cluster   *kube.Cluster
	selection Selection
	world     *model.World
	wanted    []kube.ListRequest
	done      map[kube.ListRequest]bool
	failed    map[model.Scope]bool
}

func newReader(c *kube.Cluster, selection Selection) *reader {
	return &reader{
		cluster: c, selection: selection, world: model.NewWorld(selection.worldOptions(c, model.OneShot)),
		done: map[kube.ListRequest]bool{}, failed: map[model.Scope]bool{},
	}
}

func (r *reader) withGates(ctx context.Context, snapshot *model.Snapshot) *model.Snapshot {
	if !r.selection.ReadGates {
		return snapshot
	}
	gates := gatePoller(r.cluster, true)
	gates.store(r.world, nil, gates.readAll(ctx, snapshot, model.ID{}))
	return r.world.Snapshot(r.cluster.Now())
}

func (r *reader) want(query model.Query) {
	if kinds := r.selection.Kinds; kinds != nil && !slices.Contains(kinds, query.Kind) {
		resource := r.cluster.Resource(query.Kind)
		r.world.SetSource(query.Scope, model.Source{Resource: resource.Name(), State: model.Forbidden, BestEffort: resource.BestEffort})
		return
	}
	l := kube.ListRequestFor(query)
	if r.selection.Name == "" {
		l = kube.ListRequest{Scope: r.selection.widen(query.Scope)}
	}
	if !r.done[l] {
		r.done[l] = true
		r.wanted = append(r.wanted, l)
	}
}

func (r *reader) fetch(ctx context.Context) error {
	objects, errs := make([][]model.Object, len(r.wanted)), make([]error, len(r.wanted))
	var group errgroup.Group
	group.SetLimit(parallelLists)
	for i, l := range r.wanted {
		group.Go(func() error {
			objects[i], _, errs[i] = r.cluster.List(ctx, l)
			return nil
		})
	}
	_ = group.Wait()

	for i, l := range r.wanted {
		source := sourceAfter(r.cluster, l.Scope, errs[i])
		if source.State == model.Unreachable && !kube.IsRequestError(errs[i]) {
			return r.cluster.Unreachable(errs[i])
		}
		// A scope is unknown if any of its lists failed.
		if !r.failed[l.Scope] {
			r.failed[l.Scope] = errs[i] != nil
			r.world.SetSource(l.Scope, source)
		}
		for _, object := range objects[i] {
			if r.selection.Includes(object) {
				r.world.Put(object, time.Time{})
			}
		}
	}
	r.wanted = nil
	return nil
}
