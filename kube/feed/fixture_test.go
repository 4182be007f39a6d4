package feed_test

import (
	"context"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/model"
)

func cart() model.Ref { return model.Ref{Kind: model.KindCanary, Namespace: "shop", Name: "cart"} }

func cartID() model.ID { return model.ID{Context: "sim", Ref: cart()} }

// fixture is a simulated cluster with two idle Canaries, seen through a faulty proxy.
type fixture struct {
	*testing.T
	*proxy
	sim     *demo.Cluster
	cluster *kube.Cluster
}

func simulate(t *testing.T, test func(f *fixture)) {
	t.Helper()
	kube.DiscardLogs()
	synctest.Test(t, func(t *testing.T) {
		sim, err := demo.StartEmpty(t.Context())
		f := &fixture{T: t, proxy: &proxy{}, sim: sim}
		f.ok(err)
		for _, name := range []string{"cart", "search"} {
			f.ok(sim.AddApp(demo.App{Namespace: "shop", Name: name}))
			time.Sleep(5 * time.Second)
			f.ok(sim.AddCanary(demo.Canary{Namespace: "shop", Name: name}))
		}
		time.Sleep(time.Minute)
		f.connect(sim.Config())
		test(f)
	})
}

func (f *fixture) connect(config *rest.Config) {
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { f.next = next; return f.proxy })
	cluster, err := kube.New(config, kube.Identity{Context: "sim"}, feed.Resources())
	f.ok(err)
	f.cluster = cluster
}

func (f *fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) read(selection feed.Selection) *model.Snapshot {
	f.Helper()
	snapshot, err := feed.Read(f.Context(), f.cluster, selection)
	f.ok(err)
	return snapshot
}

func (f *fixture) watch() *feed.Feed {
	watcher := feed.Watch(f.Context(), f.cluster, feed.Selection{})
	f.Cleanup(watcher.Wait)
	return watcher
}

// await returns the first synced snapshot that done accepts.
func (f *fixture) await(watcher *feed.Feed, what string, done func(*model.Snapshot) bool) *model.Snapshot {
	f.Helper()
	ctx, cancel := context.WithTimeout(f.Context(), 5*time.Minute)
	defer cancel()
	var last *model.Snapshot
	for {
		next, err := watcher.Next(ctx, last)
		if err != nil {
			f.Fatalf("never saw %s; the last snapshot is %+v", what, last)
		}
		if last = next; last.Synced() && done(last) {
			return last
		}
	}
}

func cartIs(state model.State) func(*model.Snapshot) bool {
	return func(s *model.Snapshot) bool { return s.Find(cartID()) != nil && s.Find(cartID()).State == state }
}

func equal[T any](t testing.TB, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
