package kube

import (
	"context"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

const (
	flagInterval = 5 * time.Second
	flagTimeout  = 3 * proxyPatience
)

// AskGates keeps asking the loadtesters of the chosen releases for their flags,
// until ctx ends. Each question is a call into a pod, so choose few.
func (f *Feed) AskGates(ctx context.Context, chosen func(*model.Release) bool) {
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
	for pause := time.Duration(0); sleep(ctx, pause); pause = flagInterval {
		snapshot, err := f.Next(ctx, nil)
		for err == nil && !snapshot.Synced() {
			snapshot, err = f.Next(ctx, snapshot)
		}
		if err != nil {
			return
		}
		set(f.cluster.askGates(ctx, snapshot, chosen))
	}
}

func (c *Cluster) askGates(ctx context.Context, snapshot *model.Snapshot, chosen func(*model.Release) bool) map[model.Ref]model.LoadtesterGates {
	if c.ReadOnly {
		return nil
	}
	flags := make([]model.LoadtesterGates, len(snapshot.Releases))
	var group errgroup.Group
	group.SetLimit(parallelLists)
	for i, release := range snapshot.Releases {
		if len(release.Gates) > 0 && chosen(release) {
			group.Go(func() error {
				flags[i] = c.readFlags(ctx, release)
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

func (c *Cluster) readFlags(ctx context.Context, release *model.Release) (flags model.LoadtesterGates) {
	ctx, cancel := context.WithTimeout(ctx, flagTimeout)
	defer cancel()
	asked := map[*model.GateState]model.Ref{}
	for _, gate := range release.Gates {
		state := &flags.Confirm
		if gate.Type == model.GateRollback {
			state = &flags.Rollback
		}
		// Nobody asked for this call, so a path that looks right is not enough.
		if gate.Handler != model.HandlerLoadtester || !strings.Contains(gate.Service.Name, "loadtester") || asked[state] == gate.Service {
			continue
		}
		// One state stands for all the gates, so loadtesters that disagree leave it unknown.
		if answer := c.readGate(ctx, release.Ref, gate); asked[state].IsZero() {
			*state, asked[state] = answer, gate.Service
		} else if answer != *state {
			*state = ""
		}
	}
	return flags
}

// readGate is "" if a pod gave no answer and no other said open.
func (c *Cluster) readGate(ctx context.Context, release model.Ref, gate model.Gate) model.GateState {
	pods, _ := c.PodsBehind(ctx, gate.Service, gate.Port)
	closed := 0
	for _, pod := range pods {
		switch open, err := c.ReadFlag(ctx, pod, release, flagger.FlagOf(gate.Type)); {
		case open:
			return model.GateOpen
		case err == nil:
			closed++
		}
	}
	if closed == 0 || closed < len(pods) {
		return ""
	}
	return model.GateClosed
}
