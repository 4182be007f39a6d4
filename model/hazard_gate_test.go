package model_test

import (
	"slices"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

func gateOf(handler model.GateHandler, kind model.GateType, state model.GateState) model.Gate {
	return model.Gate{Name: string(kind), Type: kind, Handler: handler, State: state, Service: ref(model.KindService, "gates")}
}

// gated gives the release gates, whose Service has some ready pods.
func gated(lifecycle model.Lifecycle, pods int, gates ...model.Gate) func(*fixture) {
	return func(s *fixture) {
		s.service("gates", "gates")
		s.endpoints("gates", "v4", pods)
		s.status(func(c *model.ControllerStatus) { c.Lifecycle, c.Gates = lifecycle, gates })
	}
}

func TestGateLeftOpen(t *testing.T) {
	open := gateOf(model.HandlerLoadtester, model.GateRollout, model.GateOpen)
	skipping := func(lifecycle model.Lifecycle) func(*fixture) {
		return func(s *fixture) {
			s.status(func(c *model.ControllerStatus) { c.Lifecycle, c.SkipsAnalysis = lifecycle, true })
		}
	}
	want := []string{"warning Service/gates"}
	testHazard(t, model.GateLeftOpen, model.Grace, []hazardCase{
		{"an open gate while idle", gated(model.Succeeded, 1, open), want},
		{"a rollback flag after a failure", gated(model.Failed, 1, gateOf(model.HandlerLoadtester, model.GateRollback, model.GateOpen)), want},
		{"our skipAnalysis while idle", skipping(model.Succeeded), []string{"warning Canary/cart"}},
		{"our skipAnalysis before the next run", skipping(model.Queued), []string{"warning Canary/cart"}},
		{"our skipAnalysis at work", skipping(model.Running), nil},
		{"an open gate in a run", gated(model.Running, 1, open), nil},
		{"a closed gate", gated(model.Succeeded, 1, gateOf(model.HandlerLoadtester, model.GateRollout, model.GateClosed)), nil},
		{"/gate/approve", gated(model.Succeeded, 1, gateOf(model.HandlerFixed, model.GateRollout, model.GateOpen)), nil},
		{"an unknown webhook", gated(model.Succeeded, 1, gateOf(model.HandlerForeign, model.GateRollout, model.GateUnknown)), nil},
	})
}

func TestAnAbortHasTimeToCloseItsFlag(t *testing.T) {
	s := newFixture(model.Watch)
	gated(model.Failed, 1, gateOf(model.HandlerLoadtester, model.GateRollback, model.GateOpen))(s)
	s.status(func(c *model.ControllerStatus) {
		c.Lifecycle, c.Since, c.Gates = model.Failed, s.now, s.release().Gates
	})
	isRaised := func(after time.Duration) bool {
		return slices.Contains(raisedBy(s.after(after)), "warning gate-left-open")
	}
	equal(t, "raised as the run ends", isRaised(0) || isRaised(15*time.Second), false)
	isRaised(5 * time.Second)
	equal(t, "raised later", isRaised(model.Grace), true)
}

func TestUnreliableGate(t *testing.T) {
	flag := func(kind model.GateType) model.Gate { return gateOf(model.HandlerLoadtester, kind, model.GateClosed) }
	ours := func(kind model.GateType) model.Gate { return gateOf(model.HandlerSignalbox, kind, model.GateClosed) }
	const running = model.Running
	want := []string{"warning Service/gates"}
	testHazard(t, model.UnreliableGate, model.Grace, []hazardCase{
		{"no endpoints", gated(running, 0, ours(model.GateRollout)), want},
		{"no Service", func(s *fixture) {
			gated(running, 1, flag(model.GateRollout))(s)
			s.remove(model.KindService, "gates")
		}, want},
		{"two loadtester pods", gated(running, 2, flag(model.GateRollout)), want},
		{"two confirm hooks on one flag", gated(running, 1, flag(model.GateRollout), flag(model.GatePromotion)), want},
		{"a confirm hook and a rollback hook", gated(running, 1, flag(model.GateRollout), flag(model.GateRollback)), nil},
		{"two gate servers with two hooks", gated(running, 2, ours(model.GateRollout), ours(model.GatePromotion)), nil},
		{"a loadtester used only for load", gated(running, 2), nil},
		{"endpoints that cannot be read", func(s *fixture) {
			gated(running, 0, flag(model.GateRollout))(s)
			s.source(model.KindEndpointSlice, model.Forbidden)
		}, nil},
	})
}

func TestUngatedRevision(t *testing.T) {
	start := gateOf(model.HandlerLoadtester, model.GateRollout, model.GatePassed)
	ready := gateOf(model.HandlerReadiness, model.GateTrafficIncrease, model.GateUnknown)
	restarted := func(approvals model.Approvals, gates ...model.Gate) func(*fixture) {
		return func(s *fixture) {
			s.status(func(c *model.ControllerStatus) { c.Restarted, c.Approvals, c.Gates = true, approvals, gates })
		}
	}
	none, approved := model.Approvals{}, model.Approvals{Given: map[model.GateType]model.Approval{model.GateRollout: {}}}
	want := []string{"critical Canary/cart"}
	testHazard(t, model.UngatedRevision, model.Grace, []hazardCase{
		{"a restart past the only gate", restarted(none, start), want},
		{"a later gate that is left open", restarted(none, start, gateOf(model.HandlerLoadtester, model.GatePromotion, model.GateOpen)), want},
		{"readiness alone behind a loadtester", restarted(none, start, ready), want},
		{"no gate", restarted(none), nil},
		{"/gate/approve", restarted(none, gateOf(model.HandlerFixed, model.GateRollout, model.GateOpen)), nil},
		{"no restart", gated(model.Running, 1, start), nil},
		{"a later gate", restarted(none, start, gateOf(model.HandlerLoadtester, model.GatePromotion, model.GateClosed)), nil},
		{"stopped by /v1/ready", restarted(model.Approvals{Unapproved: true}, start, ready), nil},
		{"approved since", restarted(approved, start, ready), nil},
	})
}

func TestAWatchNeedsNoEventToSeeAnUngatedRevision(t *testing.T) {
	s := newFixture(model.Watch)
	gated(model.Running, 1, gateOf(model.HandlerLoadtester, model.GateRollout, model.GatePassed))(s)
	s.release()
	change(s, s.scaleCanary(2, 2), func(w *model.Workload) { w.Template.Digest = "0123456789" })
	s.release()
	if hazards := s.after(model.Grace).Hazards; len(hazards) != 1 || hazards[0].Code != model.UngatedRevision {
		t.Errorf("got %+v", hazards)
	}
}

func TestARevisionThatCameDuringAGapMayHavePassedItsGate(t *testing.T) {
	s := newFixture(model.Watch)
	gated(model.Running, 1, gateOf(model.HandlerLoadtester, model.GateRollout, model.GatePassed))(s)
	s.release()
	s.source(kindRouter, model.Stale)
	s.release()
	change(s, s.scaleCanary(2, 2), func(w *model.Workload) { w.Template.Digest = "0123456789" })
	s.source(kindRouter, model.Live)
	s.release()
	if hazards := s.after(model.Grace).Hazards; len(hazards) != 0 {
		t.Errorf("got %+v", hazards)
	}
}

func TestIgnoredStop(t *testing.T) {
	const interval = 10 * time.Second
	for name, tc := range map[string]struct {
		abort  model.AbortRequest
		weight float64
		wait   time.Duration
		want   bool
	}{
		"two intervals on":                   {model.AbortRequest{Requested: true}, 40, 2 * interval, true},
		"one interval on":                    {model.AbortRequest{Requested: true}, 40, interval, false},
		"obeyed":                             {model.AbortRequest{Requested: true}, 0, 2 * interval, false},
		"a gradual return":                   {model.AbortRequest{Requested: true, Gradual: true}, 40, 2 * interval, false},
		"a gradual return that nobody began": {model.AbortRequest{Requested: true, Gradual: true, Unacknowledged: true}, 40, 2 * interval, true},
		"nobody has asked":                   {model.AbortRequest{}, 40, 2 * interval, false},
	} {
		// One look has no history, and goes by the abort's date.
		for _, mode := range []model.Mode{model.OneShot, model.Watch} {
			s := newFixture(mode)
			tc.abort.At = s.now
			s.status(func(c *model.ControllerStatus) { c.Abort, c.Interval = tc.abort, interval })
			s.setWeight(tc.weight)
			if mode == model.Watch {
				s.release()
			}
			raised := false
			for _, hazard := range s.after(tc.wait).Hazards {
				raised = raised || (hazard.Code == model.IgnoredStop && hazard.Severity == model.Critical)
			}
			equal(t, name, raised, tc.want)
		}
	}
}

func TestARollbackGateThatIsNotReadYet(t *testing.T) {
	gate := func(lifecycle model.Lifecycle, state model.GateState) func(*fixture) {
		return func(s *fixture) {
			s.setWeight(0)
			s.status(func(c *model.ControllerStatus) {
				c.Lifecycle = lifecycle
				c.Gates = []model.Gate{{Name: "stop", Type: model.GateRollback, Handler: model.HandlerLoadtester, State: state, Service: ref(model.KindService, "gates")}}
			})
		}
	}
	testHazard(t, model.IgnoredStop, model.Grace, []hazardCase{
		{"open before the run is approved", gate(model.Queued, model.GateOpen), []string{"warning Service/gates"}},
		{"closed", gate(model.Queued, model.GateClosed), nil},
		{"open during the run", gate(model.Running, model.GateOpen), nil},
	})
}
