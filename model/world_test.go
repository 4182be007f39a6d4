package model_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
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
	s := emptyScene(model.OneShot)
	var objects []model.Object
	for range 2 {
		n := rapid.IntRange(0, 2).Draw(t, "pods")
		selects := rapid.SampledFrom([]string{"cart", "cart-primary"}).Draw(t, "selects")
		stage := rapid.SampledFrom([]model.Lifecycle{
			model.LifecycleUnknown, model.Initializing, model.Initialized, model.Queued, model.Running,
			model.Promoting, model.Succeeded, model.Failed, model.Terminating,
		}).Draw(t, "lifecycle")
		set, pod := *s.scaleCanary(n, 2), &model.Pod{Meta: meta(model.KindPod, "p"), Ready: n > 0}
		set.Kind, set.Owner, pod.Owner = model.KindReplicaSet, ref(model.KindDeployment, selects), ref(model.KindReplicaSet, "cart")
		objects = append(objects, &set, pod, s.scaleCanary(n, n), s.scaleStable(n, 2), s.claim(func(c *model.ControllerStatus) { c.Lifecycle = stage }),
			&router{Meta: meta(kindRouter, "cart"), rules: []model.Rule{rule(to("cart-primary", 1), to("cart-canary", float64(n)))}})
		for _, name := range []string{"cart", "cart-primary", "cart-canary"} {
			objects = append(objects, s.service(name, selects), s.endpoints(name, "v4", n))
		}
	}
	return append(objects, &model.Malformed{Meta: meta(kindRouter, "cart")})
}

func TestIncrementalWorldEqualsAFreshOne(t *testing.T) {
	everything := cmp.Exporter(func(reflect.Type) bool { return true })
	rapid.Check(t, func(t *rapid.T) {
		versions := versionsOf(t)
		object, kind := rapid.SampledFrom(versions), rapid.SampledFrom(kinds())
		s, held, states := emptyScene(model.OneShot), map[model.Ref]model.Object{}, map[model.Kind]model.SourceState{}
		put := func(o model.Object) { s.put(o); held[o.Metadata().Ref] = o }
		for _, o := range versions[:len(versions)/2] {
			put(o)
		}
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) { put(object.Draw(t, "object")) },
			"remove": func(t *rapid.T) {
				gone := object.Draw(t, "object").Metadata().Ref
				s.Remove(gone, s.now)
				delete(held, gone)
			},
			"replace": func(t *rapid.T) {
				k := kind.Draw(t, "kind")
				list := slices.DeleteFunc(rapid.SliceOfN(object, 0, 20).Draw(t, "list"), func(o model.Object) bool { return o.Metadata().Kind != k })
				s.Replace(model.Scope{Kind: k}, list, s.now)
				maps.DeleteFunc(held, func(r model.Ref, _ model.Object) bool { return r.Kind == k })
				for _, o := range list {
					held[o.Metadata().Ref] = o
				}
			},
			"source": func(t *rapid.T) {
				k := kind.Draw(t, "kind")
				states[k] = rapid.SampledFrom([]model.SourceState{model.Live, model.Stale, model.Forbidden, model.Syncing}).Draw(t, "state")
				s.source(k, states[k])
			},
			"compare": func(t *rapid.T) {
				fresh := emptyScene(model.OneShot)
				for k, state := range states {
					fresh.source(k, state)
				}
				for _, o := range held {
					fresh.put(o)
				}
				equal(t, "snapshot", s.Snapshot(s.now), fresh.Snapshot(s.now), everything)
			},
		})
	})
}

func TestUntouchedReleasesKeepTheirPointer(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := emptyScene(model.Watch)
		s.app = "search"
		s.install(2, 1)
		before := s.look()
		for _, o := range rapid.SliceOf(rapid.SampledFrom(versionsOf(t))).Draw(t, "objects") {
			if s.put(o); rapid.Bool().Draw(t, "remove") {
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
		s := newScene(model.OneShot)
		s.route(rule(targets...))
		sum := model.Known(0.0)
		for _, backend := range s.look().Routes[0].Backends {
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
	s := emptyScene(model.Watch)
	for i := range 1000 {
		s.app = fmt.Sprint("app", i)
		s.install(8, 2)
	}
	s.look()
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		s.endpoints(s.canary(), "v4", 1+i%2)
		s.Snapshot(s.now)
	}
}
