package server

import (
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

func TestAutomaticRollbackNeedsTrafficAndNoReadyPodForLongEnough(t *testing.T) {
	now := time.Date(2026, 3, 2, 14, 0, 0, 0, time.UTC)
	for name, tc := range map[string]struct {
		step  int
		ready model.Count
		since time.Duration
		want  bool
	}{
		"long enough":          {2, model.Known(0), 30 * time.Second, true},
		"not yet":              {2, model.Known(0), 29 * time.Second, false},
		"one pod is ready":     {2, model.Known(1), time.Hour, false},
		"readiness is unknown": {2, model.Count{}, time.Hour, false},
		"before any step":      {0, model.Known(0), time.Hour, false},
		"a step of no traffic": {1, model.Known(0), time.Hour, false},
	} {
		r := &model.Release{Step: tc.step, Steps: []model.Step{{Weight: model.Known(0.0)}, {Weight: model.Known(100.0)}}}
		r.Canary.Ready, r.Canary.Changed = tc.ready, now.Add(-tc.since)
		if verdict, err := rollback(r, "30s", now); err != nil || (verdict.Outcome == model.Safe) != tc.want {
			t.Errorf("%s: %+v, %v", name, verdict, err)
		}
	}
}
