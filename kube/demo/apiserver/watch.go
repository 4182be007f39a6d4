package apiserver

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sort"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// stream is the body of a watch. It pulls from the table's history as the client reads, so a slow client costs a
// writer nothing: it falls out of the history and is told to list again.
type stream struct {
	server  *Server
	table   *table
	keep    func(*object) bool
	cursor  uint64
	pending bytes.Buffer
	expired bool
	done    <-chan struct{}
	stop    context.CancelFunc
}

func (s *Server) watch(r *request) (*http.Response, error) {
	w := &stream{server: s, table: r.table, keep: r.selects}
	if from := r.query.Get("resourceVersion"); from != "" {
		var err error
		if w.cursor, err = strconv.ParseUint(from, 10, 64); err != nil {
			return nil, apierrors.NewBadRequest(fmt.Sprintf("invalid resource version %q", from))
		}
	}
	if bookmark := r.flag("sendInitialEvents"); bookmark || w.cursor == 0 {
		w.sendInitialEvents(bookmark)
	}
	ctx, stop := watchContext(r)
	w.done, w.stop = ctx.Done(), stop
	return response(http.StatusOK, runtime.ContentTypeJSON, w), nil
}

func watchContext(r *request) (context.Context, context.CancelFunc) {
	if seconds, err := strconv.Atoi(r.query.Get("timeoutSeconds")); err == nil && seconds > 0 {
		return context.WithTimeout(r.Context(), time.Duration(seconds)*time.Second)
	}
	return context.WithCancel(r.Context())
}

func (w *stream) sendInitialEvents(bookmark bool) {
	w.server.mu.Lock()
	defer w.server.mu.Unlock()
	w.cursor = w.server.version
	for _, o := range w.table.matching(w.keep) {
		w.send(watch.Added, o.encoded)
	}
	if !bookmark {
		return
	}
	w.send(watch.Bookmark, encode(metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: w.table.GroupVersion().String(), Kind: w.table.Kind},
		ObjectMeta: metav1.ObjectMeta{
			ResourceVersion: formatVersion(w.cursor),
			Annotations:     map[string]string{metav1.InitialEventsAnnotationKey: "true"},
		},
	}))
}

func (w *stream) Read(p []byte) (int, error) {
	for w.pending.Len() == 0 {
		if w.expired {
			return 0, io.EOF
		}
		changed := w.catchUp()
		if w.pending.Len() > 0 {
			break
		}
		select {
		case <-changed:
		case <-w.done:
			return 0, io.EOF
		case <-w.server.stopped:
			return 0, io.EOF
		}
	}
	return w.pending.Read(p)
}

func (w *stream) Close() error {
	w.stop()
	return nil
}

// catchUp queues the changes past the cursor, and returns a channel that the next one closes.
func (w *stream) catchUp() <-chan struct{} {
	w.server.mu.Lock()
	defer w.server.mu.Unlock()
	t := w.table
	if w.cursor < t.compacted {
		w.expired = true
		gone := apierrors.NewResourceExpired(fmt.Sprintf("too old resource version: %d (%d)", w.cursor, t.compacted))
		w.send(watch.Error, encode(statusOf(gone)))
		return nil
	}
	first := sort.Search(len(t.history), func(i int) bool { return t.history[i].version > w.cursor })
	for _, c := range t.history[first:] {
		// An object that enters or leaves the selection is added or deleted, as far as this client knows.
		switch was, is := w.keep(c.before), !c.deleted && w.keep(c.after); {
		case was && is:
			w.send(watch.Modified, c.after.encoded)
		case is:
			w.send(watch.Added, c.after.encoded)
		case was:
			w.send(watch.Deleted, c.after.encoded)
		}
		w.cursor = c.version
	}
	return t.changed
}

func (w *stream) send(event watch.EventType, encoded []byte) {
	fmt.Fprintf(&w.pending, "{\"type\":%q,\"object\":%s}\n", event, encoded)
}
