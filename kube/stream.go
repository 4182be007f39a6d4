package kube

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

const (
	// retryFault is the pause before a watch that broke is started again, and
	// retryDenied the pause before one that was forbidden or not installed.
	retryFault  = time.Second
	retryDenied = 20 * time.Second
)

var errWatchEnded = errors.New("the watch ended")

// stream keeps one scope of a feed's world current. The feed's lock guards it.
type stream struct {
	feed   *Feed
	scope  model.Scope
	source model.Source
	stop   context.CancelFunc
}

func (s *stream) start(ctx context.Context) {
	ctx, s.stop = context.WithCancel(ctx)
	s.feed.running.Go(func() {
		for pause := time.Duration(0); sleep(ctx, pause); {
			err := s.listAndWatch(ctx)
			pause = retryFault
			s.update(ctx, func(now time.Time) {
				if s.fail(err, now); s.source.State == model.Absent || s.source.State == model.Forbidden {
					pause = retryDenied
				}
			})
		}
	})
}

// listAndWatch runs an informer's reflector straight into the world. An informer's
// own cache would hold every object a second time, and hand a relist over in pieces.
func (s *stream) listAndWatch(ctx context.Context) error {
	cluster := s.feed.cluster
	source, err := cluster.listWatch(ctx, listing{Scope: s.scope})
	if err != nil {
		return err
	}
	resource := cluster.resources[s.scope.Kind]
	sink := &sink{stream: s, resource: resource, update: func(change func(time.Time)) { s.update(ctx, change) }}
	reflector := cache.NewReflectorWithOptions(source, nil, sink, cache.ReflectorOptions{Name: resource.Name()})
	if err := reflector.ListAndWatchWithContext(ctx); err != nil {
		return cluster.noteVanished(s.scope.Kind, err)
	}
	return errWatchEnded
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
	source := s.feed.cluster.sourceAfter(s.scope, err)
	if errors.Is(err, ErrUnreachable) {
		source.Detail = err.Error()
	}
	switch was := s.source.State; {
	case source.State != model.Unreachable:
		s.feed.world.Replace(s.scope, nil, since)
	case was == model.Live:
		source.State, source.Since = model.Stale, since
	case was == model.Stale:
		source.State, source.Since = model.Stale, s.source.Since
	case was == model.Absent, was == model.Forbidden:
		return
	}
	s.setSource(source)
}

func (s *stream) setSource(source model.Source) {
	s.source = source
	s.feed.world.SetSource(s.scope, source)
}

// sink is the reflector's store. It decodes outside the feed's lock.
type sink struct {
	*stream
	resource decode.Resource
	update   func(func(now time.Time))
}

// trimmed carries a decoded object through the reflector's list buffer.
type trimmed struct {
	metav1.ObjectMeta
	// object is nil if it does not belong in the picture.
	object model.Object
}

func (s *sink) trim(item any) (*trimmed, error) {
	if done, is := item.(*trimmed); is {
		return done, nil
	}
	raw, is := item.(interface {
		runtime.Object
		metav1.Object
	})
	if !is {
		return nil, fmt.Errorf("unexpected %T in a watch", item)
	}
	t := &trimmed{ObjectMeta: metav1.ObjectMeta{Namespace: raw.GetNamespace(), Name: raw.GetName()}}
	if object := s.resource.Decode(raw); object != nil && s.feed.selection.Admits(object) {
		t.object = object
	}
	return t, nil
}

// Transformer trims a streamed list as it arrives.
func (s *sink) Transformer() cache.TransformFunc {
	return func(item any) (any, error) { return s.trim(item) }
}

func (s *sink) Add(item any) error { return s.apply(item, true) }

func (s *sink) Update(item any) error { return s.apply(item, true) }

func (s *sink) Delete(item any) error { return s.apply(item, false) }

func (s *sink) Resync() error { return nil }

func (s *sink) apply(item any, exists bool) error {
	t, err := s.trim(item)
	if err != nil {
		return err
	}
	s.update(func(now time.Time) {
		if exists && t.object != nil {
			s.feed.world.Put(t.object, now)
		} else {
			s.feed.world.Remove(model.Ref{Kind: s.scope.Kind, Namespace: t.Namespace, Name: t.Name}, now)
		}
	})
	return nil
}

func (s *sink) Replace(items []any, _ string) error {
	objects := make([]model.Object, 0, len(items))
	for _, item := range items {
		t, err := s.trim(item)
		if err != nil {
			return err
		}
		if t.object != nil {
			objects = append(objects, t.object)
		}
	}
	s.update(func(now time.Time) {
		s.feed.world.Replace(s.scope, objects, now)
		s.setSource(s.feed.cluster.sourceAfter(s.scope, nil))
	})
	return nil
}
