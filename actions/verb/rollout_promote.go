package verb

import (
	"context"
	"fmt"
	"slices"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/actions/gate"
	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

func (p planner) promoteRollout(ctx context.Context) (actions.Script, error) {
	r := p.Shown
	effect := fmt.Sprintf("this revision goes %s%% → 100%%", r.Share)
	if r.ScalesFirst.Awaited(r.Size) != r.Size {
		effect += "; " + gate.DescribeScaling(r, r.Size)
	}
	write := p.Write("Skip the remaining steps", "Promoted", "fully promoted", func(ctx context.Context, r *model.Release) error {
		return p.Cluster.PatchStatus(ctx, &r.Meta, kube.Set(true, "status", "promoteFull"))
	})
	confirm := p.WaitForController("Wait until it is the stable revision", scalingTimeout, func(_ context.Context, r *model.Release) (bool, error) {
		done, err := p.promoted(r)
		return done && onlyStableServes(r), err
	})
	confirm.StateIfStopped = "A promotion that is still pending goes on; `signalbox abort` takes it back."
	script := p.promoteScript(ctx, effect)
	script.Permissions, script.Stages = []kube.Permission{p.Permission("patch", "status")}, []actions.Stage{write, confirm}
	return script, nil
}

// onlyStableServes reports whether a Rollout is at rest, with all its pods and no traffic on any other revision.
// The controller moves its Services a moment after it has declared a revision stable.
func onlyStableServes(r *model.Release) bool {
	for _, route := range r.Routes {
		for _, backend := range route.Backends {
			for _, group := range backend.Groups {
				earlier := slices.ContainsFunc(r.ReplicaSets, func(set *model.Workload) bool { return set.Ref == group.Owner && set.Ref != r.Stable.Workload })
				if earlier && backend.Share.IsPositive() && !route.Selective {
					return false
				}
			}
		}
	}
	return atRest(r) && r.Phase == "Healthy" && !r.Share.IsPositive() && !r.Stable.HasTooFewReady()
}
