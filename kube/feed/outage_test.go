package feed_test

import (
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

// silenceBound is the bound that docs/permissions.md states.
const silenceBound = time.Minute

func isStale(s *model.Snapshot) bool { return !s.StaleSince.IsZero() }

func isLive(s *model.Snapshot) bool { return !isStale(s) && len(s.Unknown) == 0 }

func proxyErrors() []int {
	return []int{http.StatusNotFound, http.StatusTooManyRequests, http.StatusBadGateway}
}

// watchIdle returns a feed whose watches have been open for a while.
func (f *fixture) watchIdle() *feed.Feed {
	watcher := f.watch()
	f.await(watcher, "idle", cartIs(model.StateIdle))
	time.Sleep(10 * time.Second)
	f.sent()
	return watcher
}

// losePods scales the stable side to nothing, which a live view must show.
func (f *fixture) losePods() { f.ok(f.sim.Scale("shop", "cart-primary", 0)) }

func showsNoPods(s *model.Snapshot) bool {
	return isLive(s) && s.Find(cartID()).Stable.Ready.IsKnownZero()
}

func (f *fixture) within(limit time.Duration, what string, wait func()) {
	f.Helper()
	began := time.Now()
	wait()
	if took := time.Since(began); took > limit {
		f.Errorf("%s took %s of simulated time, want at most %s", what, took, limit)
	}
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

		// The release finishes during the outage. Its router, which last sent traffic to the canary, comes back last.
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
		gaps := slices.DeleteFunc(slices.Clone(recovered.Find(cartID()).Changes), func(c model.Change) bool { return c.Field != model.FieldStale })
		equal(f, "ends of the gap", len(gaps), 2)
	})
}

func TestForbiddenOnceAfterARestartLosesNoHistory(t *testing.T) {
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

		// Behind a load balancer, or after a quick restart, the 403 is the first sign of trouble.
		time.Sleep(time.Minute)
		f.fail("/canaries", http.StatusForbidden)
		f.expireWatches()
		f.await(watcher, "staleness", cartIs(model.StateUnknown))
		f.fail("", 0)
		recovered = f.await(watcher, "recovery", cartIs(model.StateIdle))
		equal(f, "ends of both gaps", len(recovered.Find(cartID()).Changes), 4)

		restart()
		refused := f.await(watcher, "a lasting 403", func(s *model.Snapshot) bool { return s.Find(cartID()) == nil })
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

func TestAProxyThatFailsForTwoSecondsCostsNoList(t *testing.T) {
	for _, status := range proxyErrors() {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			simulate(t, func(f *fixture) {
				watcher := f.watchIdle()
				f.fail("", status)
				f.dropWatches()
				time.AfterFunc(2*time.Second, func() { f.fail("", 0) })
				f.losePods()

				f.within(time.Second/10, "going stale", func() { f.await(watcher, "staleness", isStale) })
				f.within(10*time.Second, "recovery", func() {
					f.await(watcher, "recovery", func(s *model.Snapshot) bool {
						equal(f, "releases", len(s.Releases), 2)
						equal(f, "live", isLive(s), showsNoPods(s))
						return isLive(s)
					})
				})
				equal(f, "lists", len(f.take(sentRequest.isList)), 0)
			})
		})
	}
}

func TestAProxyThatFailsAtTheStartHidesNoKind(t *testing.T) {
	for _, status := range proxyErrors() {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			simulate(t, func(f *fixture) {
				f.fail("", status)
				time.AfterFunc(2*time.Second, func() { f.fail("", 0) })
				watcher := f.watch()
				f.ok(feed.CheckInstalled(f.Context(), f.cluster))
				equal(f, "releases", len(f.await(watcher, "recovery", isLive).Releases), 2)
			})
		})
	}
}

func TestAProxys404IsNotTakenForAbsence(t *testing.T) {
	for _, pattern := range []string{"", "/flagger.app", "/canaries", "/endpointslices"} {
		t.Run(pattern, func(t *testing.T) {
			simulate(t, func(f *fixture) {
				f.fail(pattern, http.StatusNotFound)
				equal(f, "cause", f.read(feed.Only(cart())).Unknown[0].Cause, model.CauseUnreachable)
			})
		})
	}
}

func TestFailedProbesLeaveWorkingWatchesAlone(t *testing.T) {
	for status, lasting := range map[int]time.Duration{
		http.StatusNotFound: 4 * time.Second, http.StatusBadGateway: 4 * time.Second, http.StatusTooManyRequests: 10 * time.Minute,
	} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			simulate(t, func(f *fixture) {
				watcher := f.watchIdle()
				f.fail("^/apis$", status)
				time.Sleep(lasting)
				f.fail("", 0)
				time.Sleep(time.Minute)
				equal(f, "gaps on the timeline", len(f.await(watcher, "live", isLive).Find(cartID()).Changes), 0)
				equal(f, "lists", len(f.take(sentRequest.isList)), 0)
			})
		})
	}
}

func TestALastingProxyErrorIsStaleWithinTenSeconds(t *testing.T) {
	simulate(t, func(f *fixture) {
		watcher := f.watchIdle()
		f.fail("", http.StatusBadGateway)
		f.silenceWatches()
		f.within(10*time.Second, "going stale", func() { f.await(watcher, "staleness", isStale) })
		time.Sleep(5 * time.Minute)
		if probes := len(f.take(sentRequest.isProbe)); probes > 45 {
			f.Errorf("%d probes in five minutes", probes)
		}
		f.fail("", 0)
		f.within(11*time.Second, "recovery", func() { f.await(watcher, "recovery", isLive) })
	})
}

func TestASilentWatchIsStaleWithinTheBoundAndIsReplaced(t *testing.T) {
	simulate(t, func(f *fixture) {
		watcher := f.watchIdle()
		silenced := time.Now()
		f.silenceWatches()
		f.losePods()
		f.within(silenceBound, "going stale", func() {
			equal(f, "dated after the silence began", f.await(watcher, "staleness", isStale).StaleSince.After(silenced), false)
		})
		f.await(watcher, "recovery", showsNoPods)
		if took := time.Since(silenced); took > silenceBound {
			f.Errorf("recovery took %s of simulated time", took)
		}
	})
}

func TestWatchesThatAreAllSilentStillBringChangesWithinTheBound(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.fail("", silent)
		watcher := f.watchIdle()
		f.losePods()
		f.within(silenceBound, "seeing the change", func() { f.await(watcher, "the change", showsNoPods) })
	})
}

func TestAWatchThatDoesNotReopenIsStale(t *testing.T) {
	simulate(t, func(f *fixture) {
		watcher := f.watchIdle()
		f.fail("watch=true", hung)
		f.dropWatches()
		f.within(6*time.Second, "going stale", func() { f.await(watcher, "staleness", isStale) })
		f.fail("", 0)
		f.await(watcher, "recovery", isLive)
	})
}

func TestRetriesBackOffWithJitter(t *testing.T) {
	for status, least := range map[int]time.Duration{http.StatusBadGateway: time.Second / 2, http.StatusTooManyRequests: retryAfter} {
		t.Run(strconv.Itoa(status), func(t *testing.T) {
			simulate(t, func(f *fixture) {
				f.fail("/pods.*watch=true", status)
				f.watch()
				time.Sleep(10 * time.Minute)
				tries := f.take(func(r sentRequest) bool { return r.isWatch() && strings.HasSuffix(r.URL.Path, "/pods") })
				var pauses []time.Duration
				for i, try := range tries[1:] {
					pauses = append(pauses, try.at.Sub(tries[i].at))
				}
				late := pauses[6:]
				if slices.Min(pauses) < least || slices.Min(late) < 20*time.Second || slices.Max(late) > 30*time.Second+least {
					f.Errorf("the pauses do not grow from %s to between 20 and 30 s: %v", least, pauses)
				}
				equal(f, "has jitter", slices.Min(late) != slices.Max(late), true)
			})
		})
	}
}

// slowCredentials delays one request, as an exec plugin does that renews a token.
type slowCredentials struct {
	next http.RoundTripper
	slow atomic.Bool
}

func (*slowCredentials) Login() error { return nil }

func (c *slowCredentials) WrapTransport(next http.RoundTripper) http.RoundTripper {
	c.next = next
	return c
}

func (c *slowCredentials) RoundTrip(request *http.Request) (*http.Response, error) {
	if c.slow.CompareAndSwap(true, false) {
		time.Sleep(12 * time.Second)
	}
	return c.next.RoundTrip(request)
}

func TestSlowCredentialsAreNoOutage(t *testing.T) {
	simulate(t, func(f *fixture) {
		// client-go cannot unregister a provider, so each run needs a name of its own.
		credentials, name := &slowCredentials{}, rand.Text()
		f.ok(rest.RegisterAuthProviderPlugin(name, func(string, map[string]string, rest.AuthProviderConfigPersister) (rest.AuthProvider, error) {
			return credentials, nil
		}))
		config := f.sim.Config()
		config.AuthProvider = &clientcmdapi.AuthProviderConfig{Name: name}
		f.connect(config)

		watcher := f.watchIdle()
		credentials.slow.Store(true)
		time.Sleep(time.Minute)
		equal(f, "gaps on the timeline", len(f.await(watcher, "live", isLive).Find(cartID()).Changes), 0)
		equal(f, "lists", len(f.take(sentRequest.isList)), 0)
	})
}
