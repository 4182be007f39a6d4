package cli

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/signalbox-console/signalbox/kube/feed"
	"github.com/signalbox-console/signalbox/kube/offline/recording"
	"github.com/signalbox-console/signalbox/model"
)

// maxLeft bounds the contexts that are still watched after the console has left them.
const maxLeft = 3

// watches are the console's feeds. That of a context which it leaves goes on for as long as
// recent history reaches, so that coming back loses nothing.
type watches struct {
	mu  sync.Mutex
	all []*watch
}

type watch struct {
	target
	feed    *feed.Feed
	archive archive
	stop    context.CancelFunc
	// users counts the connections that have it. expiry is set while there is none.
	users  int
	expiry *time.Timer
}

// use starts a watch, unless there is one. It outlives ctx, so that the console stays live while
// an interrupted action cleans up.
func (ws *watches) use(ctx context.Context, t target) *watch {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	at := slices.IndexFunc(ws.all, func(w *watch) bool {
		// The kubeconfig may have changed since.
		return w.cluster.SameAccess(t.cluster) && w.selection.Namespace == t.selection.Namespace
	})
	if at < 0 {
		ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
		f := feed.Watch(ctx, t.cluster, t.selection)
		origin := recording.Origin{Context: t.cluster.Context, Namespace: t.selection.Namespace}
		at, ws.all = len(ws.all), append(ws.all, &watch{target: t, feed: f, archive: liveArchive(ctx, f, origin), stop: stop})
	}
	w := ws.all[at]
	if w.users++; w.expiry != nil {
		w.expiry.Stop()
	}
	return w
}

// leave drops one user of a watch. With none left, the watch goes on for RecentSpan in case the operator
// comes back. It ends at once if another watch of its context is in use.
func (ws *watches) leave(w *watch) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if w.users--; w.users > 0 {
		return
	}
	if slices.ContainsFunc(ws.all, func(other *watch) bool { return other.users > 0 && other.cluster.Context == w.cluster.Context }) {
		ws.end(w)
		return
	}
	w.feed.Poll(model.Demand{})
	w.expiry = time.AfterFunc(recording.RecentSpan, func() {
		ws.mu.Lock()
		defer ws.mu.Unlock()
		if w.users == 0 {
			ws.end(w)
		}
	})
	if left := slices.DeleteFunc(slices.Clone(ws.all), func(w *watch) bool { return w.users > 0 }); len(left) > maxLeft {
		ws.end(left[0])
	}
}

func (ws *watches) end(w *watch) {
	if w.stop(); w.expiry != nil {
		w.expiry.Stop()
	}
	ws.all = slices.DeleteFunc(ws.all, func(other *watch) bool { return other == w })
}

func (ws *watches) endAll() {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for len(ws.all) > 0 {
		ws.end(ws.all[0])
	}
}
