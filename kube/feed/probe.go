package feed

import (
	"context"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	"github.com/signalbox-console/signalbox/kube"
)

const probeInterval = 3 * time.Second

// probe notices a hung server long before the watches would. It stops every stream when
// the server stops answering, and starts them afresh when it is back. It also tells them
// when a CRD may have appeared.
func (f *Feed) probe(ctx context.Context) {
	// The cap is low because a probe is cheap, and recovery waits for the next one.
	afterError := wait.Backoff{Duration: probeInterval, Factor: 1.5, Jitter: 0.25, Cap: 8 * time.Second, Steps: math.MaxInt}
	backoff, lastAnswer, lastTag := afterError, time.Now(), ""
	for pause := probeInterval; kube.Sleep(ctx, pause) == nil; {
		tag, err := f.cluster.Probe(ctx, lastTag)
		if tag != lastTag {
			lastTag = tag
			f.announceDiscoveryChange()
		}
		// Only this goroutine writes outage.
		switch down := f.outage != nil; {
		case ctx.Err() != nil:
		case err == nil:
			pause, backoff, lastAnswer = probeInterval, afterError, time.Now()
			if down {
				f.endOutage(ctx)
			}
		case !down && apierrors.IsTooManyRequests(err):
			// The server is up, and dropping the watches would add lists to its load.
			pause, lastAnswer = retryDelay(&backoff, err), time.Now()
		case !down && kube.IsRequestError(err) && time.Since(lastAnswer) < probeInterval+kube.ProbeTimeout:
			// A proxy may be restarting. The watches that it breaks report that themselves.
			pause = probeInterval
		default:
			pause = retryDelay(&backoff, err)
			f.beginOutage(f.cluster.Unreachable(err), lastAnswer)
		}
	}
}

func (f *Feed) announceDiscoveryChange() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.streams {
		signal(s.discoveryChanged)
	}
}

// beginOutage may be called again, with the latest cause.
func (f *Feed) beginOutage(cause error, since time.Time) {
	klog.InfoS("Probe failed, so watches are stopped", "context", f.cluster.Context, "err", cause)
	f.update(func(time.Time) {
		f.outage = cause
		for _, s := range f.streams {
			s.stop()
			s.fail(cause, since)
		}
	})
}

func (f *Feed) endOutage(ctx context.Context) {
	klog.InfoS("Probe succeeded, so watches start again", "context", f.cluster.Context)
	f.update(func(time.Time) {
		f.outage = nil
		for _, s := range f.streams {
			s.start(ctx)
		}
	})
}
