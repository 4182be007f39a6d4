package cli

import (
	"context"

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
