package model_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

func TestDualStackPodsCountOnce(t *testing.T) {
	s := newFixture(model.OneShot)
	s.endpoints("cart-canary", "v6", 2)
	equal(t, "ready", s.release().Routes[0].Backends[1].Ready, model.Known(2))
}

func TestStepsKeepWhatWasSeen(t *testing.T) {
	s := newFixture(model.Watch)
	for _, moment := range []struct {
		name string
		then func()
		want string
	}{
		{"joined late", func() {}, "done ? ?/?, current 40 2/2, pending ? ?/?"},
		{"restart", func() { s.setWeight(0) }, "pending ? ?/?, pending ? ?/?, pending ? ?/?"},
		{"first step", func() { s.setWeight(20) }, "current 20 2/2, pending ? ?/?, pending ? ?/?"},
		{"skewed weight", func() { s.setWeight(39.5); s.scaleCanary(1, 2) }, "done 20 2/2, current 39.5 1/2, pending ? ?/?"},
		{"router reset first", func() { s.setWeight(0) }, "pending ? ?/?, pending ? ?/?, pending ? ?/?"},
		{"rolled back", func() { s.lifecycle(model.Failed); s.scaleCanary(0, 0) }, "done 20 2/2, failed 39.5 1/2, pending ? ?/?"},
		{"next run", func() { s.lifecycle(model.Running); s.scaleCanary(3, 3); s.setWeight(60) }, "done ? ?/?, done ? ?/?, current 60 3/3"},
		{"promoting", func() { s.lifecycle(model.Promoting) }, "done ? ?/?, done ? ?/?, done 60 3/3"},
		{"promoted", func() { s.lifecycle(model.Succeeded); s.setWeight(0); s.scaleCanary(0, 0) }, "done ? ?/?, done ? ?/?, done 60 3/3"},
	} {
		moment.then()
		var steps []string
		for _, step := range s.after(time.Second).Steps {
			steps = append(steps, fmt.Sprint(step.State, " ", step.Share, " ", step.Canary.Fraction()))
		}
		equal(t, moment.name, strings.Join(steps, ", "), moment.want)
	}
}

func TestAWeightStepKeepsTheShareThatArrivesJustAfterIt(t *testing.T) {
	s := newFixture(model.Watch)
	at := func(step int) {
		s.status(func(c *model.ControllerStatus) {
			c.FollowsRouter, c.Step, c.Steps = false, step, []model.Step{c.Steps[2], {Type: model.StepPause}}
		})
		s.release()
	}
	at(1)
	at(2)
	s.setWeight(60)
	equal(t, "at once", s.release().Steps[0].Share, model.Known(60.0))
	s.after(time.Minute)
	s.setWeight(10)
	equal(t, "after a later drift", s.release().Steps[0].Share, model.Known(60.0))
}

func TestANewRevisionInheritsNoSteps(t *testing.T) {
	s := newFixture(model.Watch)
	s.release()
	change(s, s.scaleCanary(0, 2), func(w *model.Workload) { w.Template.Digest = "new" })
	s.release()
	s.setWeight(0)
	s.release()
	s.lifecycle(model.Failed)
	equal(t, "the old revision's step", s.release().Steps[1].Share, model.Percent{})
}

func TestStepsOfAnUnseenFailureAreUnknown(t *testing.T) {
	s := newFixture(model.OneShot)
	s.lifecycle(model.Failed)
	equal(t, "state", s.release().Steps[0].State, model.StepUnknown)
}

func TestTimelineCatchesAChangeAndItsReversalBetweenSnapshots(t *testing.T) {
	s := newFixture(model.Watch)
	s.release()
	s.service("cart", "cart")
	s.service("cart", "cart-primary")
	var lines []string
	for _, entry := range s.release().Timeline() {
		lines = append(lines, entry.Text)
	}
	equal(t, "timeline", lines, []string{
		"Service/cart selector app=cart → app=cart-primary",
		"Service/cart selector app=cart-primary → app=cart",
	})
}

func TestTimelineIsBoundedAndOldSnapshotsDoNotChange(t *testing.T) {
	s := newFixture(model.Watch)
	s.release()
	var releases []*model.Release
	var printed []string
	for i := range 450 {
		s.setWeight(float64(i % 7 * 10))
		r := s.after(time.Second)
		releases, printed = append(releases, r), append(printed, fmt.Sprint(r.Steps, len(r.Changes), r.Changes[0], r.Changes[len(r.Changes)-1]))
	}
	equal(t, "length", len(s.release().Changes), 200)
	equal(t, "newest", s.release().Timeline()[0].At, s.now)
	for i, r := range releases {
		equal(t, "old snapshot", fmt.Sprint(r.Steps, len(r.Changes), r.Changes[0], r.Changes[len(r.Changes)-1]), printed[i])
	}
}
