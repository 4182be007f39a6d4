package actions

import (
	"context"
	"time"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// Nudger times how long a Rollout goes unchanged while something waits for its controller.
// Argo Rollouts puts the reply to each write of its own in its cache, even over a newer
// object. A write that lands in that moment stays unseen until the Rollout next changes.
type Nudger struct {
	// After is how long a silence may last. It doubles each time that one is broken.
	After time.Duration

	version string
	since   time.Time
}

// Nudge changes the status message of a Rollout that has been silent for too long. The
// controller then reads it afresh, and writes its own message back.
func (s *Nudger) Nudge(ctx context.Context, cluster *kube.Cluster, release *model.Meta) {
	if release.Version != s.version {
		s.version, s.since = release.Version, time.Now()
	}
	if release.Kind != model.KindRollout || time.Since(s.since) < s.After {
		return
	}
	s.After *= 2
	// If this fails, the wait runs out and says so.
	_ = cluster.ChangeStatus(ctx, release, kube.Set("signalbox has waited since "+s.since.UTC().Format(time.TimeOnly), "status", "message"))
}
