package cli

import (
	"context"
	"time"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// follow passes each snapshot to handle, from the first synced one until ctx ends or handle fails.
func follow(ctx context.Context, cluster *kube.Cluster, selection feed.Selection, handle func(*model.Snapshot) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watcher := feed.Watch(ctx, cluster, selection)
	synced := false
	return eachSnapshot(ctx, watcher, func(snapshot *model.Snapshot) error {
		if !synced {
			if !snapshot.Synced() {
				return nil
			}
			synced = true
			if err := checkNamed(snapshot, selection); err != nil {
				return err
			}
		}
		return handle(snapshot)
	})
}

// followFor is like follow, but also stops once duration has passed since the first synced
// snapshot, unless duration is 0. It returns how long ago that snapshot came.
func followFor(ctx context.Context, cluster *kube.Cluster, selection feed.Selection, duration time.Duration, handle func(*model.Snapshot) error) (time.Duration, error) {
	const syncTimeout = time.Minute
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	timer := time.AfterFunc(syncTimeout, stop)
	defer timer.Stop()
	var began time.Time
	err := follow(ctx, cluster, selection, func(snapshot *model.Snapshot) error {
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

// eachSnapshot is like follow, but includes the snapshots that are not synced.
func eachSnapshot(ctx context.Context, watcher *feed.Feed, handle func(*model.Snapshot) error) error {
	var snapshot *model.Snapshot
	for {
		var err error
		if snapshot, err = watcher.Next(ctx, snapshot); ctx.Err() != nil {
			return nil //nolint:nilerr // the end of ctx is the normal way to stop
		}
		if err == nil {
			err = handle(snapshot)
		}
		if err != nil {
			return err
		}
	}
}
