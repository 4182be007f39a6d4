package feed

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/model"
)

const (
	// backoffReset is how long a stream must have worked for its next failure to count as the first.
	backoffReset = time.Minute
	// maxRetryAfter caps the pause that a Retry-After header can ask for.
	maxRetryAfter = time.Minute
	// forbiddenRetries take about 20 minutes, in case access is being arranged. After
	// them the stream stops, so as not to fill the audit log.
	forbiddenRetries = 8
	// unattendedRetry is the longest pause after a refusal, in a feed that never stops asking.
	unattendedRetry = time.Minute
)

var errForbiddenOnce = errors.New("forbidden, perhaps because the API server is still starting")

// stream keeps one scope of a feed's world current, and says when it is not. The feed's
// lock guards it.
//
// It stands in for client-go's Reflector, which hides what signalbox must show. A
// Reflector retries a throttled or refused watch without telling its store, and sets no
// deadline on a silent one. It also holds every whole pod of its first list in memory
// at once.
type stream struct {
	feed   *Feed
	scope  model.Scope
	source model.Source
	stop   context.CancelFunc
	// discoveryChanged has room for one signal that a CRD may have appeared.
	discoveryChanged chan struct{}
	// hasListed is set once a list has been tried.
	hasListed atomic.Bool
}

func (s *stream) start(ctx context.Context) {
	ctx, s.stop = context.WithCancel(ctx)
	s.feed.Go(func() { s.run(ctx) })
}

// run lists and watches until ctx ends, and decides how long to wait after each failure.
func (s *stream) run(ctx context.Context) {
	// Both are jittered, so that many streams and many consoles do not retry together.
	afterError := wait.Backoff{Duration: time.Second / 2, Factor: 2, Jitter: 0.5, Cap: 20 * time.Second, Steps: math.MaxInt}
	afterForbidden := wait.Backoff{Duration: 5 * time.Second, Factor: 2, Jitter: 0.1, Steps: forbiddenRetries}
	backoff, forbidden := afterError, afterForbidden
	for at := (&cursor{}); ctx.Err() == nil; {
		began := time.Now()
		err := s.listAndWatch(ctx, at)
		if time.Since(began) > backoffReset {
			backoff = afterError
		}
		s.update(ctx, func(time.Time) {
			state, shown := s.source.State, err
			if state == model.Live {
				forbidden = afterForbidden
			}
			// A server that has just restarted forbids everything until it has read its roles.
			if (state == model.Live || state == model.Stale) && forbidden == afterForbidden && apierrors.IsForbidden(err) {
				shown = errForbiddenOnce
			}
			s.log("Watch failed", "err", err)
			s.fail(shown, at.current)
		})
		switch {
		case errors.Is(err, kube.ErrNotInstalled):
			select {
			case <-s.discoveryChanged:
			case <-ctx.Done():
			}
		case !apierrors.IsForbidden(err):
			_ = kube.Sleep(ctx, retryDelay(&backoff, err))
		case s.feed.selection.Unattended:
			_ = kube.Sleep(ctx, min(forbidden.Step(), unattendedRetry))
		case forbidden.Steps > 0:
			_ = kube.Sleep(ctx, forbidden.Step())
		default:
			return
		}
	}
}

// retryDelay is the backoff's next step, after any pause that the server asked for.
func retryDelay(backoff *wait.Backoff, err error) time.Duration {
	seconds, _ := apierrors.SuggestsClientDelay(err)
	return min(time.Duration(max(seconds, 0))*time.Second, maxRetryAfter) + backoff.Step()
}

// update drops what a stopped run still delivers, which a newer run may have overtaken.
func (s *stream) update(ctx context.Context, change func(now time.Time)) {
	s.feed.update(func(now time.Time) {
		if ctx.Err() == nil {
			change(now)
		}
	})
}

// fail records why the scope has not been current since a local time. Its objects stay
// on show as stale, unless the server has said that the kind is gone or forbidden.
func (s *stream) fail(err error, since time.Time) {
	source := sourceAfter(s.feed.cluster, s.scope, err)
	switch was := s.source.State; {
	case source.State != model.Unreachable:
		// The source goes first, so that nothing is judged on the objects' absence.
		s.setSource(source)
		s.feed.world.Replace(s.scope, nil, s.feed.cluster.Now())
	case was == model.Live:
		source.State, source.Since = model.Stale, s.feed.cluster.ServerTime(since)
	case was == model.Stale:
		source.State, source.Since = model.Stale, s.source.Since
	case was == model.Absent && !kube.IsRequestError(err), was == model.Forbidden:
		return
	}
	s.setSource(source)
}

func (s *stream) isLive() bool {
	s.feed.mu.Lock()
	defer s.feed.mu.Unlock()
	return s.source.State == model.Live
}

func (s *stream) setLive() {
	if was := s.source.State; was != model.Syncing && was != model.Live {
		s.log("Watch recovered")
	}
	s.setSource(sourceAfter(s.feed.cluster, s.scope, nil))
}

func (s *stream) setSource(source model.Source) {
	s.source = source
	s.feed.world.SetSource(s.scope, source)
}

func (s *stream) log(message string, keysAndValues ...any) {
	klog.Background().WithValues("context", s.feed.cluster.Context, "resource", s.source.Resource, "namespace", s.scope.Namespace).
		Info(message, keysAndValues...)
}
