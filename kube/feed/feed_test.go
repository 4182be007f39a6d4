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
			discovery := request.URL.Path == "/apis" || strings.HasSuffix(request.URL.Path, "alpha1") || strings.HasSuffix(request.URL.Path, "beta1")
			query := request.URL.Query()
			selectors := query.Get("labelSelector") + query.Get("fieldSelector")
			// No selector finds the objects that lead to another, so a namespace's are listed whole.
			entries := strings.HasPrefix(request.URL.Path, "/apis/traefik.io/v1alpha1/namespaces/shop/")
			if !discovery && !entries && !strings.Contains(selectors, "cart") && !strings.Contains(selectors, "flagger") {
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
				f.await(watcher, "access", func(s *model.Snapshot) bool { return len(s.Unknown) == 0 && cartIs(model.StateIdle)(s) })
			})
		})
	}
}

func TestForbiddenReleasesAreNotAnEmptyList(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.fail("/canaries", http.StatusForbidden)
		equal(f, "unlisted", f.read(feed.Selection{}).Unlisted, true)
	})
}

func TestNoCRD(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.fail("/flagger.app|/argoproj.io", notInstalled)
		equal(f, "check", feed.CheckInstalled(f.Context(), f.cluster), kube.ErrNotInstalled, cmpopts.EquateErrors())
		watcher := f.watch()
		s := f.await(watcher, "an answer", func(*model.Snapshot) bool { return true })
		equal(f, "releases and gaps", len(s.Releases)+len(s.Unknown), 0)
		time.Sleep(time.Minute)
		f.fail("", 0)
		f.await(watcher, "the installation", cartIs(model.StateIdle))
	})
}

func TestADeletedCRDIsAbsentAndNoGap(t *testing.T) {
	simulate(t, func(f *fixture) {
		watcher := f.watch()
		f.await(watcher, "idle", cartIs(model.StateIdle))
		time.Sleep(5 * time.Second)
		f.fail("/flagger.app", notInstalled)
		f.dropWatches()
		f.await(watcher, "no release and no gap", func(s *model.Snapshot) bool { return len(s.Releases)+len(s.Unknown) == 0 })
	})
}

func TestAQuietClusterGetsOnlyProbesAndWatchRenewals(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.fail("/events", http.StatusForbidden)
		watcher := f.watch()
		f.await(watcher, "idle", cartIs(model.StateIdle))
		if urls := f.sent(); slices.ContainsFunc(urls, func(url string) bool { return strings.Contains(url, "istio") }) {
			f.Errorf("sought a router that is not in use: %v", urls)
		}
		time.Sleep(25 * time.Minute)
		f.sent()
		quietSince := time.Now()
		time.Sleep(30 * time.Minute)
		renewals := map[string]int{}
		others := f.take(func(r sentRequest) bool {
			if r.isWatch() {
				renewals[r.URL.Path+"?"+r.URL.Query().Get("labelSelector")+r.URL.Query().Get("fieldSelector")]++
			}
			return !r.isProbe() && !r.isWatch()
		})
		equal(f, "other requests", len(others), 0)
		for watch, count := range renewals {
			if count > 60 {
				f.Errorf("%s was renewed %d times in 30 minutes", watch, count)
			}
		}
		equal(f, "snapshots", f.await(watcher, "any", func(*model.Snapshot) bool { return true }).At.Before(quietSince), true)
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
		f.fail("/pods", panics)
		watcher := f.watch()
		snapshot, err := watcher.Next(f.Context(), nil)
		for err == nil {
			snapshot, err = watcher.Next(f.Context(), snapshot)
		}
		if !errors.Is(err, feed.ErrCrashed) || !strings.Contains(err.Error(), "(*Cluster).List") {
			f.Errorf("want a crash with its stack, got %v", err)
		}
	})
}
