package feed

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/flagger/loadtester"
	"github.com/signalbox-console/signalbox/model"
)

const gatePollInterval = 5 * time.Second

// PollGates keeps asking the loadtesters of the chosen releases for their flags,
// until ctx ends. Each question is a call into a pod, so choose few.
func (f *Feed) PollGates(ctx context.Context, chosen func(*model.Release) bool) {
	asked := map[model.Ref]model.LoadtesterGates{}
	set := func(answers map[model.Ref]model.LoadtesterGates) {
		if len(asked)+len(answers) == 0 {
			return
		}
		f.update(func(time.Time) {
			for ref := range asked {
				f.world.SetFlags(ref, answers[ref])
			}
			for ref, flags := range answers {
				f.world.SetFlags(ref, flags)
			}
		})
		asked = answers
	}
	defer set(nil)
	for pause := time.Duration(0); sleep(ctx, pause); pause = gatePollInterval {
		snapshot, err := f.Next(ctx, nil)
		for err == nil && !snapshot.Synced() {
			snapshot, err = f.Next(ctx, snapshot)
		}
		if err != nil {
			return
		}
		set(readGates(ctx, f.cluster, snapshot, chosen))
	}
}

func readGates(ctx context.Context, c *kube.Cluster, snapshot *model.Snapshot, chosen func(*model.Release) bool) map[model.Ref]model.LoadtesterGates {
	if c.ReadOnly {
		return nil
	}
	flags := make([]model.LoadtesterGates, len(snapshot.Releases))
	var group errgroup.Group
	group.SetLimit(parallelLists)
	for i, release := range snapshot.Releases {
		if len(release.Gates) > 0 && chosen(release) {
			group.Go(func() error {
				flags[i] = loadtester.ReadGates(ctx, c, release)
				return nil
			})
		}
	}
	_ = group.Wait()
	answers := map[model.Ref]model.LoadtesterGates{}
	for i, release := range snapshot.Releases {
		if flags[i] != (model.LoadtesterGates{}) {
			answers[release.Ref] = flags[i]
		}
	}
	return answers
}
