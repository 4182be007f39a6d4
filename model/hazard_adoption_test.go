package model_test

import (
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

func TestUnsafeAdoption(t *testing.T) {
	testHazard(t, model.UnsafeAdoption, model.Grace, []hazardCase{
		{name: "a risk to a live app", want: []string{"critical Service/cart"}, given: func(s *scene) {
			s.claim(func(c *model.ControllerStatus) { c.Risks = []model.Risk{{Name: "port-mismatch", Object: c.Entry}} })
		}},
		{name: "no risk", given: func(s *scene) { s.stage(model.Initializing) }},
	})
}

func TestUnsafeRemoval(t *testing.T) {
	deleting := func(s *scene, edit func(*subject)) {
		s.weigh(0)
		change(s, s.claim(func(c *model.ControllerStatus) { c.Lifecycle = model.Terminating }), func(release *subject) {
			release.Deleting = true
			edit(release)
		})
	}
	plainly := func(*subject) {}
	testHazard(t, model.UnsafeRemoval, model.Grace, []hazardCase{
		{name: "the Deployment is at 0", want: []string{"critical Service/cart"}, given: func(s *scene) {
			s.scaleCanary(0, 0)
			deleting(s, plainly)
		}},
		{name: "the router outlives the primary's Service", want: []string{"critical Router/cart"}, given: func(s *scene) {
			s.scaleCanary(4, 4)
			change(s, s.service(s.primary(), s.primary()), func(service *model.Service) { service.Owner = ref(model.KindCanary, s.app) })
			deleting(s, plainly)
		}},
		{name: "the Deployment is back at full size", given: func(s *scene) {
			s.scaleCanary(4, 4)
			deleting(s, plainly)
		}},
		{name: "the deletion orphans", given: func(s *scene) {
			s.scaleCanary(0, 0)
			deleting(s, func(release *subject) { release.Orphaning = true })
		}},
		{name: "the whole app is being deleted", given: func(s *scene) {
			s.remove(model.KindDeployment, s.app)
			deleting(s, plainly)
		}},
	})
}

func TestAWeightStepKeepsTheShareThatArrivesJustAfterIt(t *testing.T) {
	s := newScene(model.Watch)
	at := func(step int) {
		s.claim(func(c *model.ControllerStatus) {
			c.FollowsRouter, c.Step, c.Steps = false, step, []model.Step{c.Steps[2], {Type: model.StepPause}}
		})
		s.look()
	}
	at(1)
	at(2)
	s.weigh(60)
	equal(t, "at once", s.look().Steps[0].Share, model.Known(60.0))
	s.after(time.Minute)
	s.weigh(10)
	equal(t, "after a later drift", s.look().Steps[0].Share, model.Known(60.0))
}
