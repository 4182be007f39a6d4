package cli

import (
	"context"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// follow hands over each snapshot from the first whole one, until ctx ends or seen fails.
func follow(ctx context.Context, cluster *kube.Cluster, selection feed.Selection, seen func(*model.Snapshot) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watcher := feed.Watch(ctx, cluster, selection)
	if selection.ReadGates {
		watcher.Go(func() { watcher.PollGates(ctx, func(*model.Release) bool { return true }) })
	}
	begun := false
	return eachSnapshot(ctx, watcher, func(snapshot *model.Snapshot) error {
		if !begun {
			if begun = snapshot.Synced(); !begun {
				return nil
			}
			if err := checkNamed(snapshot, selection); err != nil {
				return err
			}
		}
		return seen(snapshot)
	})
}

// eachSnapshot hands over every snapshot, synced or not, until ctx ends or something fails.
func eachSnapshot(ctx context.Context, watcher *feed.Feed, seen func(*model.Snapshot) error) error {
	var snapshot *model.Snapshot
	for {
		var err error
		if snapshot, err = watcher.Next(ctx, snapshot); ctx.Err() != nil {
			return nil //nolint:nilerr // the end of ctx is the ordinary way out
		}
		if err == nil {
			err = seen(snapshot)
		}
		if err != nil {
			return err
		}
	}
}
