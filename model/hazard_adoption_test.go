package model_test

import (
	"testing"

	"github.com/signalbox-console/signalbox/model"
)

func TestUnsafeAdoption(t *testing.T) {
	testHazard(t, model.UnsafeAdoption, model.Grace, []hazardCase{
		{name: "a risk to a live app", want: []string{"critical Service/cart"}, given: func(s *fixture) {
			s.status(func(c *model.ControllerStatus) { c.Risks = []model.Risk{{Name: "port-mismatch", Object: c.AppService}} })
		}},
		{name: "no risk", given: func(s *fixture) { s.lifecycle(model.Initializing) }},
	})
}

func TestUnsafeRemoval(t *testing.T) {
	deleting := func(s *fixture, edit func(*fakeRelease)) {
		s.setWeight(0)
		change(s, s.status(func(c *model.ControllerStatus) { c.Lifecycle = model.Terminating }), func(release *fakeRelease) {
			release.Deleting = true
			edit(release)
		})
	}
	unchanged := func(*fakeRelease) {}
	testHazard(t, model.UnsafeRemoval, model.Grace, []hazardCase{
		{name: "the Deployment is at 0", want: []string{"critical Service/cart"}, given: func(s *fixture) {
			s.scaleCanary(0, 0)
			deleting(s, unchanged)
		}},
		{name: "the router outlives the primary's Service", want: []string{"critical Router/cart"}, given: func(s *fixture) {
			s.scaleCanary(4, 4)
			change(s, s.service(s.primary(), s.primary()), func(service *model.Service) { service.Owner = ref(model.KindCanary, s.app) })
			deleting(s, unchanged)
		}},
		{name: "the Deployment is back at full size", given: func(s *fixture) {
			s.scaleCanary(4, 4)
			deleting(s, unchanged)
		}},
		{name: "the deletion orphans", given: func(s *fixture) {
			s.scaleCanary(0, 0)
			deleting(s, func(release *fakeRelease) { release.Orphaning = true })
		}},
		{name: "the whole app is being deleted", given: func(s *fixture) {
			s.remove(model.KindDeployment, s.app)
			deleting(s, unchanged)
		}},
	})
}
