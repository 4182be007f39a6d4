package feed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

const (
	// retryFault is the pause before a watch that broke is started again.
	retryFault = time.Second
	// relistPatience is how long data passes for current while an expired watch is
	// replaced. It is below [model.Grace], so that the lag cannot raise a hazard.
	relistPatience = time.Second
	// A forbidden scope is tried again after pauses that double between these two,
	// in case access is being arranged. Then it is left out of the audit log.
	firstRetryDenied, lastRetryDenied = 5 * time.Second, 15 * time.Minute
)

var (
	errWatchEnded  = errors.New("the watch ended")
	errRelisting   = errors.New("the watch expired, and the new list is not in yet")
	errRefusedOnce = errors.New("the server refused it, as one does that is still starting")
)

// stream keeps one scope of a feed's world current. The feed's lock guards it.
//
// It stands in for an informer, which would hold every object a second time and
// retry a broken watch without telling anyone.
type stream struct {
	feed   *Feed
	scope  model.Scope
	source model.Source
	stop   context.CancelFunc
	// apiChanged has room for one signal that a CRD may have appeared.
	apiChanged chan struct{}
}

func (s *stream) start(ctx context.Context) {
	ctx, s.stop = context.WithCancel(ctx)
	s.feed.Go(func() { s.run(ctx) })
}

func (s *stream) run(ctx context.Context) {
	for denied := firstRetryDenied; ctx.Err() == nil; {
		err := s.feed.cluster.ExplainNotFound(s.scope.Kind, s.listAndWatch(ctx))
		s.update(ctx, func(now time.Time) {
			if s.source.State == model.Live {
				denied = firstRetryDenied
			}
			// A server that has just restarted forbids everything until it has read its roles.
			seen := s.source.State == model.Live || s.source.State == model.Stale
			if seen && denied == firstRetryDenied && apierrors.IsForbidden(err) {
				s.fail(errRefusedOnce, now)
			} else {
				s.fail(err, now)
			}
		})
		switch {
		case errors.Is(err, kube.ErrNotInstalled):
			select {
			case <-s.apiChanged:
			case <-ctx.Done():
			}
		case !apierrors.IsForbidden(err):
			sleep(ctx, retryFault)
		case denied > lastRetryDenied:
			return
		default:
			sleep(ctx, denied)
			denied *= 2
		}
	}
}

// listAndWatch returns once the scope can no longer be kept current.
func (s *stream) listAndWatch(ctx context.Context) error {
	source, err := s.feed.cluster.ListWatch(ctx, kube.ListRequest{Scope: s.scope})
	if err != nil {
		return err
	}
	for {
		began := time.Now()
		err := s.mirror(ctx, source)
		// Expiry is routine on a quiet kind, unless it follows the list at once.
		if expired := apierrors.IsResourceExpired(err) || apierrors.IsGone(err); !expired || time.Since(began) < retryFault {
			return err
		}
	}
}

// mirror lists once, and then watches for as long as it can miss nothing.
func (s *stream) mirror(ctx context.Context, source *cache.ListWatch) error {
	listing, listed := context.WithCancel(ctx)
	defer listed()
	s.feed.Go(func() {
		if began := time.Now(); sleep(listing, relistPatience) {
			s.update(listing, func(time.Time) {
				if s.source.State == model.Live {
					s.fail(errRelisting, began)
				}
			})
		}
	})
	objects, version, err := kube.ListPages(ctx, source, s.feed.cluster.Resource(s.scope.Kind))
	if err != nil {
		return err
	}
	objects = slices.DeleteFunc(objects, func(object model.Object) bool { return !s.feed.selection.Includes(object) })

	// A list is live only with a watch behind it, which RBAC may forbid.
	watcher, err := watchFrom(ctx, source, version)
	if err != nil {
		return err
	}
	listed()
	s.update(ctx, func(now time.Time) {
		s.feed.world.Replace(s.scope, objects, now)
		s.setSource(sourceAfter(s.feed.cluster, s.scope, nil))
	})
	for {
		began, before := time.Now(), version
		if version, err = s.drain(ctx, watcher, version); err != nil {
			return err
		}
		if version == before && time.Since(began) < retryFault {
			return errWatchEnded
		}
		if watcher, err = watchFrom(ctx, source, version); err != nil {
			return err
		}
	}
}

func watchFrom(ctx context.Context, source *cache.ListWatch, version string) (watch.Interface, error) {
	return source.WatchWithContext(ctx, metav1.ListOptions{ResourceVersion: version, AllowWatchBookmarks: true})
}

// drain applies events until the watch ends, and returns the version to resume from.
func (s *stream) drain(ctx context.Context, watcher watch.Interface, version string) (string, error) {
	defer watcher.Stop()
	resource := s.feed.cluster.Resource(s.scope.Kind)
	for event := range watcher.ResultChan() {
		if event.Type == watch.Error {
			return version, apierrors.FromObject(event.Object)
		}
		whole, err := meta.Accessor(event.Object)
		if err != nil {
			return version, fmt.Errorf("read a watch event: %w", err)
		}
		if version = whole.GetResourceVersion(); event.Type == watch.Bookmark {
			continue
		}
		object := resource.Decode(event.Object)
		s.update(ctx, func(now time.Time) {
			if event.Type != watch.Deleted && object != nil && s.feed.selection.Includes(object) {
				s.feed.world.Put(object, now)
			} else {
				s.feed.world.Remove(model.Ref{Kind: s.scope.Kind, Namespace: whole.GetNamespace(), Name: whole.GetName()}, now)
			}
		})
	}
	return version, ctx.Err()
}

// update drops what a stopped run still delivers, which a newer run may have overtaken.
func (s *stream) update(ctx context.Context, change func(now time.Time)) {
	s.feed.update(func(now time.Time) {
		if ctx.Err() == nil {
			change(now)
		}
	})
}

// fail records why the scope is no longer current. What was seen stays on show as
// stale, unless the server has said that it is gone or not ours to see.
func (s *stream) fail(err error, since time.Time) {
	source := sourceAfter(s.feed.cluster, s.scope, err)
	if errors.Is(err, kube.ErrUnreachable) {
		source.Detail = err.Error()
	}
	switch was := s.source.State; {
	case source.State != model.Unreachable:
		// The source goes first, so that nothing is judged on the objects' absence.
		s.setSource(source)
		s.feed.world.Replace(s.scope, nil, since)
	case was == model.Live:
		source.State, source.Since = model.Stale, since
	case was == model.Stale:
		source.State, source.Since = model.Stale, s.source.Since
	case was == model.Absent && !answered(err), was == model.Forbidden:
		return
	}
	s.setSource(source)
}

func (s *stream) setSource(source model.Source) {
	s.source = source
	s.feed.world.SetSource(s.scope, source)
}
