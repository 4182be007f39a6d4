package feed_test

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

func TestWatchAndReadAgree(t *testing.T) {
	simulate(t, func(f *fixture) {
		watched := f.await(f.watch(), "idle", cartIs(model.StateIdle))
		public := cmp.Options{cmpopts.IgnoreUnexported(model.Route{}, model.Backend{}), cmpopts.IgnoreFields(model.Release{}, "Samples")}
		equal(f, "releases", len(watched.Releases), 2)
		equal(f, "all", f.read(feed.Selection{}).Releases, watched.Releases, public)
		equal(f, "named", f.read(feed.Only(cart())).Releases, watched.Releases[:1], public)
	})
}

func TestNamedReadMakesOnlyNarrowedLists(t *testing.T) {
	simulate(t, func(f *fixture) {
		equal(f, "state", f.read(feed.Only(cart())).Releases[0].State, model.StateIdle)
		for _, request := range f.requests {
			discovery := strings.HasSuffix(request.URL.Path, "alpha1") || strings.HasSuffix(request.URL.Path, "beta1")
			query := request.URL.Query()
			selectors := query.Get("labelSelector") + query.Get("fieldSelector")
			if !discovery && !strings.Contains(selectors, "cart") && !strings.Contains(selectors, "flagger") {
				f.Errorf("%s is not narrowed", request.URL)
			}
		}
	})
}

func TestHealthyReleaseRaisesNothing(t *testing.T) {
	simulate(t, func(f *fixture) {
		watcher := f.watch()
		f.await(watcher, "idle", cartIs(model.StateIdle))
		f.ok(f.sim.SetImage("shop", "cart", "cart:2"))
		done := f.await(watcher, "promotion", func(s *model.Snapshot) bool {
			r := s.Find(cartID())
			if len(r.Hazards)+len(r.Unknown) > 0 {
				f.Errorf("in phase %s: %v %v", r.Phase, r.Hazards, r.Unknown)
			}
			return r.Lifecycle == model.Succeeded
		})
		var seen []string
		for _, step := range done.Find(cartID()).Steps {
			seen = append(seen, step.Share.String()+"% "+step.Canary.Fraction())
		}
		equal(f, "steps", seen, []string{"20% 2/2", "40% 2/2", "60% 2/2"})
	})
}

func TestEmptyCanaryAlarmsWithinThreeSeconds(t *testing.T) {
	simulate(t, func(f *fixture) {
		watcher := f.watch()
		f.await(watcher, "idle", cartIs(model.StateIdle))
		f.ok(f.sim.SetImage("shop", "cart", "cart:2"))
		began := f.await(watcher, "traffic", func(s *model.Snapshot) bool { return s.Find(cartID()).Share.IsPositive() }).At
		f.ok(f.sim.Scale("shop", "cart", 0))
		alarm := f.await(watcher, "the alarm", cartIs(model.StateHarming))
		if took := alarm.At.Sub(began); took < model.Grace || took > 3*time.Second {
			f.Errorf("the alarm took %s of simulated time", took)
		}
		equal(f, "cause", alarm.Find(cartID()).Hazards[0].Cause, "Deployment cart was scaled to 0 by kustomize-controller")
		equal(f, "read", f.read(feed.Only(cart())).Count(model.StateHarming), 1)
	})
}

func TestForbiddenKind(t *testing.T) {
	for resource, want := range map[string]model.State{
		"endpointslices": model.StateUnknown, "traefikservices": model.StateUnknown, "deployments": model.StateUnknown,
		"pods": model.StateIdle, "events": model.StateIdle,
	} {
		t.Run(resource, func(t *testing.T) {
			simulate(t, func(f *fixture) {
				f.fail("/"+resource, http.StatusForbidden)
				watcher := f.watch()
				for _, s := range []*model.Snapshot{f.await(watcher, string(want), cartIs(want)), f.read(feed.Only(cart()))} {
					equal(f, "state", s.Find(cartID()).State, want)
					equal(f, "cause", s.Unknown[0].Cause, model.CauseForbidden)
				}
				f.fail("", 0)
				f.await(watcher, "the grant", func(s *model.Snapshot) bool { return len(s.Unknown) == 0 && cartIs(model.StateIdle)(s) })
			})
		})
	}
}

func TestForbiddenReleasesAreNotAnEmptyFleet(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.fail("/canaries", http.StatusForbidden)
		equal(f, "unlisted", f.read(feed.Selection{}).Unlisted, true)
	})
}

func TestNoCRD(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.fail("/flagger.app|/argoproj.io", http.StatusNotFound)
		equal(f, "check", feed.CheckInstalled(f.Context(), f.cluster), kube.ErrNotInstalled, cmpopts.EquateErrors())
		watcher := f.watch()
		s := f.await(watcher, "an answer", func(*model.Snapshot) bool { return true })
		equal(f, "releases and gaps", len(s.Releases)+len(s.Unknown), 0)
		time.Sleep(time.Minute)
		f.fail("", 0)
		f.await(watcher, "the installation", cartIs(model.StateIdle))
	})
}

func TestOutageIsStaleAndRecoversWithoutAlarm(t *testing.T) {
	simulate(t, func(f *fixture) {
		watcher := f.watch()
		f.await(watcher, "idle", cartIs(model.StateIdle))
		f.ok(f.sim.SetImage("shop", "cart", "cart:2"))
		f.await(watcher, "traffic", func(s *model.Snapshot) bool { return s.Find(cartID()).Share.IsPositive() })

		f.fail("", down)
		stale := f.await(watcher, "staleness", cartIs(model.StateUnknown))
		equal(f, "dated", stale.StaleSince.IsZero(), false)
		equal(f, "still shows its share", stale.Find(cartID()).Share.IsPositive(), true)
		if _, err := feed.Read(f.Context(), f.cluster, feed.Selection{}); !errors.Is(err, kube.ErrUnreachable) {
			f.Errorf("Read: %v", err)
		}

		// The release ends unseen. Its router, which last sent traffic to the canary, comes back last.
		time.Sleep(time.Minute)
		f.fail("/traefikservices", down)
		time.AfterFunc(20*time.Second, func() { f.fail("", 0) })
		recovered := f.await(watcher, "recovery", func(s *model.Snapshot) bool {
			if slices.ContainsFunc(s.Releases, (*model.Release).Harming) {
				f.Errorf("false alarm: %s", s.Releases[0].Summary)
			}
			return s.StaleSince.IsZero()
		})
		equal(f, "summary", recovered.Find(cartID()).Summary, "promoted")
		gaps := slices.DeleteFunc(slices.Clone(recovered.Find(cartID()).Changes), func(c model.Change) bool { return c.Field != model.FieldGap })
		equal(f, "ends of the gap", len(gaps), 2)
	})
}

func TestARestartedServersFirstRefusalLosesNoHistory(t *testing.T) {
	simulate(t, func(f *fixture) {
		watcher := f.watch()
		f.await(watcher, "idle", cartIs(model.StateIdle))
		restart := func() {
			f.fail("", down)
			f.await(watcher, "staleness", cartIs(model.StateUnknown))
			f.fail("/canaries", http.StatusForbidden)
		}

		restart()
		time.AfterFunc(4*time.Second, func() { f.fail("", 0) })
		recovered := f.await(watcher, "recovery", cartIs(model.StateIdle))
		equal(f, "ends of the gap", len(recovered.Find(cartID()).Changes), 2)

		// Behind a load balancer, or after a quick restart, the refusal is the first sign of trouble.
		time.Sleep(time.Minute)
		f.fail("/canaries", http.StatusForbidden)
		f.expireWatches()
		f.await(watcher, "staleness", cartIs(model.StateUnknown))
		f.fail("", 0)
		recovered = f.await(watcher, "recovery", cartIs(model.StateIdle))
		equal(f, "ends of both gaps", len(recovered.Find(cartID()).Changes), 4)

		restart()
		refused := f.await(watcher, "a lasting refusal", func(s *model.Snapshot) bool { return s.Find(cartID()) == nil })
		equal(f, "cause", refused.Unknown[0].Cause, model.CauseForbidden)
	})
}

func TestAHungServerIsStaleWithinTenSeconds(t *testing.T) {
	simulate(t, func(f *fixture) {
		watcher := f.watch()
		f.await(watcher, "idle", cartIs(model.StateIdle))
		began := time.Now()
		f.fail("", hung)
		stale := f.await(watcher, "staleness", cartIs(model.StateUnknown))
		if stale.At.Sub(began) > 10*time.Second || stale.StaleSince.After(began) {
			f.Errorf("hung at %s, and at %s stale since %s of simulated time", began, stale.At, stale.StaleSince)
		}
	})
}

func TestAQuietClusterGetsOnlyProbes(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.fail("/events", http.StatusForbidden)
		f.await(f.watch(), "idle", cartIs(model.StateIdle))
		if urls := f.sent(); slices.ContainsFunc(urls, func(url string) bool { return strings.Contains(url, "istio") }) {
			f.Errorf("sought a router that is not in use: %v", urls)
		}
		time.Sleep(25 * time.Minute)
		f.sent()
		time.Sleep(30 * time.Minute)
		equal(f, "requests", f.sent(), nil)
	})
}

func TestAnExpiredWatchIsReplacedUnnoticed(t *testing.T) {
	simulate(t, func(f *fixture) {
		watcher := f.watch()
		f.await(watcher, "idle", cartIs(model.StateIdle))
		time.Sleep(time.Minute)
		f.sent()
		f.expireWatches()
		f.ok(f.sim.SetImage("shop", "cart", "cart:2"))
		f.await(watcher, "traffic", func(s *model.Snapshot) bool {
			equal(f, "gaps", s.Unknown, nil)
			return s.Find(cartID()).Share.IsPositive()
		})
		equal(f, "listed again", slices.ContainsFunc(f.sent(), func(url string) bool { return strings.Contains(url, "/canaries?limit") }), true)
	})
}

func TestAPanicReachesTheReader(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.fail("/pods", bug)
		watcher := f.watch()
		snapshot, err := watcher.Next(f.Context(), nil)
		for err == nil {
			snapshot, err = watcher.Next(f.Context(), snapshot)
		}
		if !errors.Is(err, feed.ErrCrashed) || !strings.Contains(err.Error(), "ListPages") {
			f.Errorf("want a crash with its stack, got %v", err)
		}
	})
}
