package actions

import (
	"context"
	"time"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// Silence times how long a Rollout goes unchanged while something waits for its controller.
// Argo Rollouts puts the reply to each write of its own in its cache, even over a newer
// object. A write that lands in that moment stays unseen until the Rollout next changes.
type Silence struct {
	// Bearable is how long a silence may last. It doubles each time that one is broken.
	Bearable time.Duration

	version string
	since   time.Time
}

// Break changes the status message of a Rollout that has been silent for too long. The
// controller then reads it afresh, and writes its own message back.
func (s *Silence) Break(ctx context.Context, cluster *kube.Cluster, release *model.Meta) {
	if release.Version != s.version {
		s.version, s.since = release.Version, time.Now()
	}
	if release.Kind != model.KindRollout || time.Since(s.since) < s.Bearable {
		return
	}
	s.Bearable *= 2
	// If this fails, the wait runs out and says so.
	_ = cluster.ChangeStatus(ctx, release, kube.Set("signalbox has waited since "+s.since.UTC().Format(time.TimeOnly), "status", "message"))
}
