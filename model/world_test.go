package model_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/signalbox-console/signalbox/model"
)

// TestMain seeds the property tests. -rapid.seed=0 explores at random.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// versionsOf collects several versions of each object of the release cart.
func versionsOf(t *rapid.T) []model.Object {
	s := emptyFixture(model.OneShot)
	var objects []model.Object
	for range 2 {
		n := rapid.IntRange(0, 2).Draw(t, "pods")
		selects := rapid.SampledFrom([]string{"cart", "cart-primary"}).Draw(t, "selects")
		lifecycle := rapid.SampledFrom([]model.Lifecycle{
			model.LifecycleUnknown, model.Initializing, model.Initialized, model.Queued, model.Running,
			model.Promoting, model.Succeeded, model.Failed, model.Terminating,
		}).Draw(t, "lifecycle")
		set, pod := *s.scaleCanary(n, 2), &model.Pod{Meta: meta(model.KindPod, "p"), Ready: n > 0}
		set.Kind, set.Owner, pod.Owner = model.KindReplicaSet, ref(model.KindDeployment, selects), ref(model.KindReplicaSet, "cart")
		objects = append(objects, &set, pod, s.scaleCanary(n, n), s.scaleStable(n, 2), s.status(func(c *model.ControllerStatus) { c.Lifecycle = lifecycle }),
			&router{Meta: meta(kindRouter, "cart"), rules: []model.Rule{rule(to("cart-primary", 1), to("cart-canary", float64(n)))}})
		for _, name := range []string{"cart", "cart-primary", "cart-canary"} {
			objects = append(objects, s.service(name, selects), s.endpoints(name, "v4", n))
		}
	}
	return append(objects, &model.Malformed{Meta: meta(kindRouter, "cart")})
}

func TestIncrementalWorldEqualsAFreshOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		versions := versionsOf(t)
		object, kind := rapid.SampledFrom(versions), rapid.SampledFrom(kinds())
		s, objects, states := emptyFixture(model.OneShot), map[model.Ref]model.Object{}, map[model.Kind]model.SourceState{}
		put := func(o model.Object) { s.put(o); objects[o.Metadata().Ref] = o }
		for _, o := range versions[:len(versions)/2] {
			put(o)
		}
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) { put(object.Draw(t, "object")) },
			"remove": func(t *rapid.T) {
				gone := object.Draw(t, "object").Metadata().Ref
				s.Remove(gone, s.now)
				delete(objects, gone)
			},
			"replace": func(t *rapid.T) {
				k := kind.Draw(t, "kind")
				list := slices.DeleteFunc(rapid.SliceOfN(object, 0, 20).Draw(t, "list"), func(o model.Object) bool { return o.Metadata().Kind != k })
				s.Replace(model.Scope{Kind: k}, list, s.now)
				maps.DeleteFunc(objects, func(r model.Ref, _ model.Object) bool { return r.Kind == k })
				for _, o := range list {
					objects[o.Metadata().Ref] = o
				}
			},
			"source": func(t *rapid.T) {
				k := kind.Draw(t, "kind")
				states[k] = rapid.SampledFrom([]model.SourceState{model.Live, model.Stale, model.Forbidden, model.Syncing}).Draw(t, "state")
				s.source(k, states[k])
			},
			"compare": func(t *rapid.T) {
				fresh := emptyFixture(model.OneShot)
				for k, state := range states {
					fresh.source(k, state)
				}
				for _, o := range objects {
					fresh.put(o)
				}
				equal(t, "snapshot", s.Snapshot(s.now), fresh.Snapshot(s.now), unexportedToo())
			},
		})
	})
}

func TestUntouchedReleasesKeepTheirPointer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := emptyFixture(model.Watch)
		s.app = "search"
		s.install(2, 1)
		before := s.release()
		for _, o := range rapid.SliceOf(rapid.SampledFrom(versionsOf(t))).Draw(t, "objects") {
			s.put(o)
			if rapid.Bool().Draw(t, "remove") {
				s.Remove(o.Metadata().Ref, s.now)
			}
			if s.after(model.Grace) != before {
				t.Fatalf("%s re-evaluated another release", o.Metadata().Ref)
			}
		}
	})
}

func TestSharesSumToAHundred(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		targets := []model.Target{to("cart-primary", float64(rapid.IntRange(1, 1000).Draw(t, "stable")))}
		for _, weight := range rapid.SliceOf(rapid.Uint32()).Draw(t, "weights") {
			targets = append(targets, to("cart-canary", float64(weight)))
		}
		s := newFixture(model.OneShot)
		s.route(rule(targets...))
		sum := model.Known(0.0)
		for _, backend := range s.release().Routes[0].Backends {
			sum = sum.Plus(backend.Share)
		}
		if got, _ := sum.Get(); math.Abs(got-100) > 1e-9 {
			t.Fatalf("shares sum to %v", got)
		}
	})
}

func TestNeededGrowsWithShareAndSize(t *testing.T) {
	needed := func(permille, size int) int {
		n, _ := model.Needed(model.Known(float64(permille)/10), model.Known(size)).Get()
		return n
	}
	rapid.Check(t, func(t *rapid.T) {
		permille, size := rapid.IntRange(1, 999).Draw(t, "permille"), rapid.IntRange(1, 5000).Draw(t, "size")
		n := needed(permille, size)
		equal(t, "the exact ceiling", n, (permille*size+999)/1000)
		if needed(permille+1, size) < n || needed(permille, size+1) < n {
			t.Fatalf("more than %d‰ of %d needs fewer than %d", permille, size, n)
		}
	})
}

func BenchmarkOneChangeAmongAThousandReleases(b *testing.B) {
	s := emptyFixture(model.Watch)
	for i := range 1000 {
		s.app = fmt.Sprint("app", i)
		s.install(8, 2)
	}
	s.release()
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		s.endpoints(s.canary(), "v4", 1+i%2)
		s.Snapshot(s.now)
	}
}
