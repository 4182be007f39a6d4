package cli

import (
	"context"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

// follow passes each snapshot to handle, from the first synced one until ctx ends or handle fails.
func follow(ctx context.Context, ts targets, handle func(*model.Snapshot) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watcher := ts.watch(ctx)
	first, err := firstListed(ctx, watcher)
	if first == nil {
		return err
	}
	if err := checkNamed(first, ts.selection()); err != nil {
		return err
	}
	return eachSnapshot(ctx, watcher, first, handle)
}

// firstListed is nil if ctx ends first. Once one cluster has answered, the others get slowestCluster to do so.
func firstListed(ctx context.Context, watcher watcher) (*model.Snapshot, error) {
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	var synced *model.Snapshot
	err := eachSnapshot(waiting, watcher, nil, func(snapshot *model.Snapshot) error {
		if !snapshot.Synced() {
			return nil
		}
		if synced == nil {
			timer := time.AfterFunc(slowestCluster, stop)
			context.AfterFunc(waiting, func() { timer.Stop() })
		}
		if synced = snapshot; snapshot.IsListed() {
			stop()
		}
		return nil
	})
	if err != nil || ctx.Err() != nil {
		return nil, err
	}
	return synced, nil
}

// followFor is like follow, but also stops once duration has passed since the first synced
// snapshot, unless duration is 0. It returns how long ago that snapshot came.
func followFor(ctx context.Context, ts targets, duration time.Duration, handle func(*model.Snapshot) error) (time.Duration, error) {
	const syncTimeout = time.Minute
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	timer := time.AfterFunc(syncTimeout, stop)
	defer timer.Stop()
	var began time.Time
	err := follow(ctx, ts, func(snapshot *model.Snapshot) error {
		if began.IsZero() {
			began = time.Now()
			timer.Stop()
			if duration > 0 {
				timer.Reset(duration)
			}
		}
		return handle(snapshot)
	})
	if err == nil && began.IsZero() {
		return 0, actions.CannotTell("the cluster's objects were not all listed in time")
	}
	return time.Since(began), err
}

// eachSnapshot passes on every snapshot, from first unless that is nil, until ctx ends or handle fails.
func eachSnapshot(ctx context.Context, watcher watcher, first *model.Snapshot, handle func(*model.Snapshot) error) (err error) {
	for snapshot := first; err == nil; {
		if snapshot != nil {
			if err := handle(snapshot); err != nil {
				return err
			}
		}
		if snapshot, err = watcher.Next(ctx, snapshot); ctx.Err() != nil {
			return nil //nolint:nilerr // the end of ctx is the normal way to stop
		}
	}
	return err
}
