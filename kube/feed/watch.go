package feed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

// A watch that a proxy has stopped forwarding looks like a quiet one, and not every kind
// gets bookmarks. So the server is asked to end each watch, and one that does not end has
// gone silent. Data is never shown as live for more than a minute without that proof:
// watchSlack to open, a timeout of under 50 s, and watchSlack again to end.
const (
	minWatchTimeout    = 35 * time.Second
	watchTimeoutJitter = 0.4
	watchSlack         = 5 * time.Second
)

const (
	// settleTime is how long a watch must stay open to count as working. A resumed one
	// delivers what it missed in that time.
	settleTime = time.Second
	// relistGrace is how long data stays live while an expired watch is replaced. It is
	// below [model.Grace], so that the lag cannot raise a hazard.
	relistGrace = time.Second
	// maxResumeGap is the longest gap after which a watch resumes. After a longer one a
	// list is safer: kinds that replay old changes at different speeds disagree.
	maxResumeGap = 30 * time.Second
)

var (
	errWatchEnded  = errors.New("the watch ended at once")
	errWatchSilent = errors.New("the watch went silent")
	errReopening   = errors.New("the watch ended, and the next one is not open yet")
)

// cursor is how far a stream has read. It outlives a failed watch, so that a server that
// is throttling is not asked for a list again.
type cursor struct {
	// version is the resourceVersion to watch from, or "" if a list must come first.
	version string
	// listed is when the last list arrived, and current when the data was last known to be current.
	listed, current time.Time
	// pending is that list, until a watch is open: RBAC may allow one and not the other.
	pending    []model.Object
	hasPending bool
}

// listAndWatch runs one watch after another, and returns once the scope is no longer current.
func (s *stream) listAndWatch(ctx context.Context, at *cursor) error {
	if time.Since(at.current) > maxResumeGap {
		at.version = ""
	}
	for {
		err := s.watchOnce(ctx, at)
		expired := apierrors.IsResourceExpired(err) || apierrors.IsGone(err)
		if expired || errors.Is(err, errWatchSilent) || errors.Is(err, kube.ErrNotInstalled) || apierrors.IsForbidden(err) {
			at.version = ""
		}
		// Expiry is routine on a quiet kind, unless it follows the list at once.
		if routine := expired && time.Since(at.listed) > watchSlack && s.isLive(); err != nil && !routine {
			return err
		}
	}
}

// watchOnce lists if it must, and follows one watch. It returns nil if the server ended that watch.
func (s *stream) watchOnce(ctx context.Context, at *cursor) error {
	opened := s.staleUnlessOpened(ctx, at)
	defer opened()
	if at.version == "" {
		objects, version, err := s.list(ctx)
		if err != nil {
			return err
		}
		objects = slices.DeleteFunc(objects, func(object model.Object) bool { return !s.feed.selection.Includes(object) })
		*at = cursor{version: version, listed: time.Now(), current: time.Now(), pending: objects, hasPending: true}
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timeout := wait.Jitter(minWatchTimeout, watchTimeoutJitter)
	overdue := time.AfterFunc(timeout+watchSlack, func() { cancel(errWatchSilent) })
	defer overdue.Stop()
	watcher, err := s.feed.cluster.Watch(ctx, s.scope, at.version, timeout)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer watcher.Stop()
	opened()
	// The server's timeout starts only now, which can be late after a credential plugin.
	overdue.Reset(timeout + watchSlack)

	if at.hasPending {
		s.update(ctx, func(now time.Time) {
			s.feed.world.Replace(s.scope, at.pending, now)
			s.setLive()
		})
		at.pending, at.hasPending = nil, false
	}
	err = s.applyEvents(ctx, watcher, at)
	return cmp.Or(context.Cause(ctx), err)
}

// list takes the first list from the API server's cache, which the watch reads too. Later ones
// are consistent, since another server's cache could be older than what is on show.
func (s *stream) list(ctx context.Context) (objects []model.Object, version string, err error) {
	if s.hasListed.Swap(true) {
		return s.feed.cluster.List(ctx, kube.ListRequest{Scope: s.scope})
	}
	return s.feed.cluster.ListCached(ctx, s.scope)
}

// staleUnlessOpened marks live data as stale if the function that it returns is not called in time.
func (s *stream) staleUnlessOpened(ctx context.Context, at *cursor) (opened func()) {
	grace, since := watchSlack, at.current
	if at.version == "" {
		grace = relistGrace
	}
	ctx, opened = context.WithCancel(ctx)
	s.feed.Go(func() {
		if kube.Sleep(ctx, grace) == nil && s.isLive() {
			s.update(ctx, func(time.Time) { s.fail(errReopening, since) })
		}
	})
	return opened
}

// applyEvents passes events to the world until the watch ends.
func (s *stream) applyEvents(ctx context.Context, watcher watch.Interface, at *cursor) error {
	settled := time.After(settleTime)
	for {
		select {
		case <-settled:
			settled = nil
			// A routine renewal must not cost a snapshot.
			if !s.isLive() {
				s.update(ctx, func(time.Time) { s.setLive() })
			}
		case event, open := <-watcher.ResultChan():
			if settled == nil && ctx.Err() == nil {
				at.current = time.Now()
			}
			switch {
			case !open && settled != nil:
				return errWatchEnded
			case !open:
				return nil
			}
			if err := s.apply(ctx, event, at); err != nil {
				return err
			}
		}
	}
}

func (s *stream) apply(ctx context.Context, event watch.Event, at *cursor) error {
	if event.Type == watch.Error {
		return apierrors.FromObject(event.Object)
	}
	whole, err := meta.Accessor(event.Object)
	if err != nil {
		return fmt.Errorf("read a watch event: %w", err)
	}
	at.version = whole.GetResourceVersion()
	if event.Type == watch.Bookmark {
		return nil
	}
	object := s.feed.cluster.Resource(s.scope.Kind).Decode(event.Object)
	s.update(ctx, func(now time.Time) {
		if event.Type != watch.Deleted && object != nil && s.feed.selection.Includes(object) {
			s.feed.world.Put(object, now)
		} else {
			s.feed.world.Remove(model.Ref{Kind: s.scope.Kind, Namespace: whole.GetNamespace(), Name: whole.GetName()}, now)
		}
	})
	return nil
}
