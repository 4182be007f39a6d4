package actions

import (
	"context"
	"time"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

const (
	longSilence = 3 * time.Second
	maxNudges   = 2
)

// silence times how long a Rollout goes unchanged after an order. Argo Rollouts puts the
// reply to each write of its own in its cache, even over a newer object. An order that
// lands in that moment stays unseen until the Rollout next changes.
type silence struct {
	version string
	since   time.Time
	nudges  int
}

// interrupt changes the status message, which the controller then writes afresh.
func (s *silence) interrupt(ctx context.Context, cluster *kube.Cluster, r *model.Release) {
	if r.Version != s.version {
		s.version, s.since = r.Version, time.Now()
	}
	if r.Kind != model.KindRollout || s.nudges == maxNudges || time.Since(s.since) < longSilence {
		return
	}
	s.nudges++
	// If this fails, the wait runs out and says so.
	_ = cluster.ChangeStatus(ctx, &r.Meta, kube.Set("signalbox has waited since "+s.since.UTC().Format(time.TimeOnly), "status", "message"))
}
