package model_test

import (
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// progressed has the release make its last progress now.
func (s *fixture) progressed(edit func(*model.ControllerStatus)) {
	s.status(func(c *model.ControllerStatus) {
		c.Since, c.Interval, c.Deadline = s.now, 10*time.Second, 10*time.Minute
		edit(c)
	})
}

func (s *fixture) controller(ready int) {
	s.source(model.KindController, model.Live)
	s.put(&model.Controller{Meta: meta(model.KindController, "flagger"), Reconciles: model.KindCanary, Ready: model.Known(ready)})
}

func (s *fixture) canaryStarting() {
	s.scaleCanary(1, 2)
	pod := &model.Pod{Meta: meta(model.KindPod, "cart-1"), Reason: "ContainerCreating"}
	pod.Owner = ref(model.KindReplicaSet, "cart")
	s.put(pod)
}

func atGate(c *model.ControllerStatus) {
	c.Gates = []model.Gate{{Name: "sign-off", Waiting: true, Service: ref(model.KindService, "gates")}}
}

func atAnalysis(phase string) func(*model.ControllerStatus) {
	return func(c *model.ControllerStatus) {
		c.Steps, c.Step, c.FollowsRouter = []model.Step{{Type: model.StepAnalysis}}, 1, false
		c.Analyses = []*model.Analysis{{Meta: meta("AnalysisRun", "smoke"), Phase: phase}}
	}
}

func TestStalled(t *testing.T) {
	stalled := []string{"warning Canary/cart"}
	unchanged := func(*model.ControllerStatus) {}
	with := func(edit func(*model.ControllerStatus)) func(*fixture) {
		return func(s *fixture) { s.progressed(edit) }
	}
	pauseUntil := func(d time.Duration) func(*fixture) {
		return with(func(c *model.ControllerStatus) { c.Gates = []model.Gate{{Waiting: true, Until: epoch().Add(d)}} })
	}
	starting := func(s *fixture) { s.progressed(unchanged); s.canaryStarting() }
	slowHook := func(s *fixture) { s.progressed(unchanged); s.controller(1) }

	testHazard(t, model.Stalled, 29*time.Second, []hazardCase{{"under three intervals", with(unchanged), nil}})
	testHazard(t, model.Stalled, 30*time.Second, []hazardCase{
		{"three intervals", with(unchanged), stalled},
		{"a crash loop", func(s *fixture) { s.progressed(unchanged); s.scaleCanary(1, 2) }, stalled},
		{"a pause that should have ended", pauseUntil(0), stalled},
		{"pods that are starting", starting, nil},
		{"a running controller", slowHook, nil},
	})
	testHazard(t, model.Stalled, 10*time.Minute, []hazardCase{
		{"pods past the deadline", starting, stalled},
		{"a running controller past the deadline", slowHook, stalled},

		{"idle", with(func(c *model.ControllerStatus) { c.Lifecycle = model.Succeeded }), nil},
		{"a timed pause", pauseUntil(time.Hour), nil},
		{"suspended", with(func(c *model.ControllerStatus) { c.Suspended = true }), nil},
		{"a closed gate", func(s *fixture) { s.progressed(atGate); s.service("gates", "gates"); s.endpoints("gates", "v4", 1) }, nil},
		{"a running analysis", with(atAnalysis("Running")), nil},
		{"workloads unreadable", func(s *fixture) { s.progressed(unchanged); s.source(model.KindDeployment, model.Forbidden) }, nil},
	})
}

func TestScalingARolloutDoesNotRestartTheWaitForItsCanaryPod(t *testing.T) {
	stalled, hourAgo := []string{"warning Canary/cart"}, epoch().Add(-time.Hour)
	justScaled := func(unreadySince, stepStarted time.Time, gates ...model.Gate) func(*fixture) {
		return func(s *fixture) {
			s.rollout(func(c *model.ControllerStatus) {
				c.Since, c.Interval, c.Deadline = s.now, 10*time.Second, 10*time.Minute
				c.Step, c.Steps[0].Started, c.Gates = 1, stepStarted, gates
			})
			change(s, s.revision(3, "new", 2), func(w *model.Workload) { w.Desired = model.Known(3) })
			pod := &model.Pod{Meta: meta(model.KindPod, "cart-new-0"), Reason: "ContainersNotReady", Since: unreadySince}
			pod.Owner, pod.Created = ref(model.KindReplicaSet, "cart-new"), hourAgo
			s.put(pod)
		}
	}
	testHazard(t, model.Stalled, model.Grace, []hazardCase{
		{"unready for an hour", justScaled(hourAgo, hourAgo), stalled},
		{"while new stable pods start", func(s *fixture) {
			justScaled(hourAgo, hourAgo)(s)
			change(s, s.revision(2, "stable", 4), func(w *model.Workload) { w.Desired = model.Known(6) })
		}, stalled},
		{"the step's start is unknown", justScaled(hourAgo, time.Time{}), stalled},

		{"the step has just begun", justScaled(hourAgo, epoch()), nil},
		{"ready until now", justScaled(epoch(), hourAgo), nil},
		{"in a timed pause", justScaled(hourAgo, hourAgo, model.Gate{Waiting: true, Until: epoch().Add(time.Hour)}), nil},
	})
}

// Each case keeps the faults of those before it, and must still come first.
func TestStalledExplainsFromTheControllerOutwards(t *testing.T) {
	s := newFixture(model.OneShot)
	invalid := func(c *model.ControllerStatus) { c.Invalid, c.Message = true, "InvalidSpec" }
	for _, tc := range []struct {
		fault func()
		cause string
	}{
		{func() { s.progressed(atAnalysis("Pending")) }, "AnalysisRun/smoke has not started"},
		{func() { s.remove(kindRouter, "cart") }, "Router/cart does not exist"},
		{func() { s.scaleCanary(1, 2) }, "The canary pod cart-1 is not ready: CrashLoopBackOff"},
		{func() { s.scaleStable(3, 4) }, "The stable pod cart-primary-3 is not ready: CrashLoopBackOff"},
		{func() { s.progressed(invalid) }, "The controller says: InvalidSpec"},
		{func() {
			s.progressed(func(c *model.ControllerStatus) { invalid(c); atGate(c) })
			s.service("gates", "gates")
		}, "Gate sign-off asks Service shop/gates, which has no ready pods"},
		{func() { s.controller(0) }, "The controller, Deployment shop/flagger, has no ready pod"},
	} {
		tc.fault()
		got := ""
		for _, hazard := range s.after(time.Hour).Hazards {
			if hazard.Code == model.Stalled {
				got = hazard.Cause
			}
		}
		equal(t, "cause", got, tc.cause)
	}
}

func TestALongPauseDoesNotCountTowardsAStall(t *testing.T) {
	s := newFixture(model.Watch)
	paused := func(edit func(*model.ControllerStatus)) {
		s.progressed(func(c *model.ControllerStatus) { c.Since = epoch(); edit(c) })
	}
	paused(func(c *model.ControllerStatus) { c.Gates = []model.Gate{{Waiting: true}} })
	s.release()
	equal(t, "during the pause", hazardsOf(s.after(18*time.Minute)), nil)
	paused(func(c *model.ControllerStatus) { c.Resumed = true })
	equal(t, "at the approval", hazardsOf(s.release()), nil)
	equal(t, "soon after it", hazardsOf(s.after(10*time.Second)), nil)
	equal(t, "if the controller never moves on", hazardsOf(s.after(time.Minute)), []string{"warning stalled Canary/cart"})
}
