package model_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

const pinLabel = "hash"

// rollout turns the release into one with a ReplicaSet for each of the revisions
// old, stable and new.
func (s *fixture) rollout(edit func(*model.ControllerStatus)) {
	s.status(func(c *model.ControllerStatus) {
		c.Capabilities, c.PinLabel, c.Size = model.Capabilities{OwnsReplicaSets: true}, pinLabel, model.Known(4)
		c.Template = &model.Template{Labels: model.Labels{"app": s.app}}
		c.Stable.Workload, c.Stable.Hash, c.Canary.Workload, c.Canary.Hash = model.Ref{}, "stable", model.Ref{}, "new"
		c.AppService = c.Stable.Service
		edit(c)
	})
	s.remove(model.KindService, s.app)
	s.revision(1, "old", 0)
	s.revision(2, "stable", 4)
	s.revision(3, "new", 2)
	s.pin(s.primary(), "stable", 4)
	s.pin(s.canary(), "new", 2)
}

func (s *fixture) revision(number int, hash string, pods int) *model.Workload {
	labels, count := model.Labels{"app": s.app, pinLabel: hash}, model.Known(pods)
	set := &model.Workload{
		Meta: meta(model.KindReplicaSet, s.app+"-"+hash), Template: model.Template{Labels: labels},
		Revision: number, Desired: count, Running: count, Ready: count,
	}
	set.Owner, set.Labels = ref(model.KindCanary, s.app), labels
	s.put(set)
	return set
}

func (s *fixture) pin(name, hash string, ready int) {
	s.endpoints(name, "v4", ready)
	change(s, s.service(name, s.app), func(v *model.Service) {
		v.Selector, v.PinLabel, v.PinnedFor = model.Labels{"app": s.app, pinLabel: hash}, pinLabel, ref(model.KindRollout, s.app)
	})
}

func TestStalePin(t *testing.T) {
	running := func(s *fixture) { s.rollout(func(*model.ControllerStatus) {}) }
	idle := func(s *fixture) {
		s.rollout(func(c *model.ControllerStatus) { c.Lifecycle = model.Succeeded })
		s.setWeight(0)
	}
	stable := []string{"critical Service/cart-primary"}
	testHazard(t, model.StalePin, model.Grace, []hazardCase{
		{"routed to a revision that is gone", func(s *fixture) { running(s); s.pin("cart-canary", "gone", 0) }, []string{"critical Service/cart-canary"}},
		{"routed to a revision with no pods", func(s *fixture) { running(s); s.pin("cart-primary", "old", 0) }, stable},
		{"an old revision still serves", func(s *fixture) { idle(s); s.revision(1, "old", 4); s.pin("cart-primary", "old", 4) }, stable},
		{"unrouted only warns", func(s *fixture) { idle(s); s.pin("cart-canary", "old", 0) }, []string{"warning Service/cart-canary"}},
		{"a subset", func(s *fixture) {
			s.rollout(func(c *model.ControllerStatus) { c.Canary.Subset = "canary" })
			target := to("root", 40)
			target.Subset = &model.Subset{Name: "canary", Labels: model.Labels{pinLabel: "old"}, Object: new(meta("DestinationRule", "cart"))}
			s.service("root", "cart")
			s.route(rule(to("cart-primary", 60), target))
		}, []string{"critical DestinationRule/cart"}},

		{"healthy", running, nil},
		{"scale-down delay", func(s *fixture) {
			idle(s)
			change(s, s.revision(1, "old", 4), func(w *model.Workload) { w.AwaitsScaleDown = true })
			s.pin("cart-primary", "old", 4)
		}, nil},
		{"not yet repointed to a replacement canary", func(s *fixture) { running(s); s.setWeight(0); s.pin("cart-canary", "old", 0) }, nil},
		{"ahead of the status", func(s *fixture) { idle(s); s.revision(4, "newer", 0); s.pin("cart-canary", "newer", 0) }, nil},
		{"an experiment", func(s *fixture) {
			running(s)
			s.pin("trial", "trial", 1)
			s.route(rule(to("cart-primary", 90), to("trial", 10)))
		}, nil},
		{"a root Service", func(s *fixture) {
			s.rollout(func(c *model.ControllerStatus) { c.AppService = ref(model.KindService, "cart") })
			s.service("cart", "cart")
		}, nil},
		{"ReplicaSets unreadable", func(s *fixture) {
			running(s)
			s.pin("cart-primary", "old", 4)
			s.source(model.KindReplicaSet, model.Forbidden)
		}, nil},
	})
}

func TestPinThatOutlivedItsRollout(t *testing.T) {
	for _, tc := range []hazardCase{
		{"with nothing behind it", func(*fixture) {}, []string{"warning Service/cart"}},
		{"in front of a Deployment", func(s *fixture) { s.workload("cart", 2, 2) }, []string{"critical Service/cart"}},
		{"the Rollout is there", func(s *fixture) { s.put(&fakeRelease{Meta: meta(model.KindRollout, "cart")}) }, nil},
		{"Rollouts unreadable", func(s *fixture) { s.source(model.KindRollout, model.Forbidden) }, nil},
		{"the hash was removed", func(s *fixture) { s.service("cart", "cart") }, nil},
		{"the Service was deleted", func(s *fixture) { s.remove(model.KindService, "cart") }, nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := fixtureWith(model.Options{Mode: model.Watch, CheckOrphanedServices: true})
			s.source(model.KindRollout, model.Live)
			s.pin("cart", "old", 0)
			s.Snapshot(s.now)
			tc.given(s)

			var window model.Window
			window.Add(s.Snapshot(s.now.Add(model.Grace)))
			window.Add(s.Snapshot(s.now.Add(time.Minute)))
			var got []string
			for _, hazard := range window.Sum(s.now).Hazards {
				got = append(got, fmt.Sprint(hazard.Severity, " ", hazard.Object))
			}
			equal(t, "hazards", got, tc.want)
		})
	}
}
