package ui

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/signalbox-console/signalbox/actions"
	"github.com/signalbox-console/signalbox/model"
)

// staticFeed has one snapshot, or fails.
type staticFeed struct {
	snapshot *model.Snapshot
	err      error
}

func (f staticFeed) Next(ctx context.Context, after *model.Snapshot) (*model.Snapshot, error) {
	if after == nil {
		return f.snapshot, f.err
	}
	<-ctx.Done()
	return nil, ctx.Err()
}

// terminal lets a test wait for text to be drawn.
type terminal struct {
	drawn  *sync.Cond
	output strings.Builder
}

func (t *terminal) Write(p []byte) (int, error) {
	t.drawn.L.Lock()
	defer t.drawn.L.Unlock()
	defer t.drawn.Broadcast()
	return t.output.Write(p)
}

func (t *terminal) await(text string) {
	t.drawn.L.Lock()
	defer t.drawn.L.Unlock()
	for !strings.Contains(t.output.String(), text) {
		t.drawn.Wait()
	}
}

func TestRunWaitsForApplyHoweverItEnds(t *testing.T) {
	for name, end := range map[string]func(*io.PipeWriter, context.CancelFunc){
		"ctrl+c":          func(keyboard *io.PipeWriter, _ context.CancelFunc) { _, _ = keyboard.Write([]byte{3}) },
		"a signal":        func(_ *io.PipeWriter, cancel context.CancelFunc) { cancel() },
		"a lost terminal": func(keyboard *io.PipeWriter, _ context.CancelFunc) { keyboard.CloseWithError(io.ErrClosedPipe) },
	} {
		t.Run(name, func(t *testing.T) {
			errGateOpen := errors.New("the gate is still open")
			cancelled, cleanedUp := make(chan struct{}), make(chan struct{})
			operator := &fakeOperator{plan: approval(), apply: func(ctx context.Context, _ actions.Reporter) error {
				<-ctx.Done()
				close(cancelled)
				<-cleanedUp
				return errGateOpen
			}}
			input, keyboard := io.Pipe()
			defer func() { _ = keyboard.Close() }()
			screen := &terminal{drawn: sync.NewCond(&sync.Mutex{})}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			result := make(chan error, 1)
			go func() {
				result <- Run(ctx, Options{Connection: Connection{Feed: staticFeed{snapshot: synced(waiting("search"))}, Operator: operator}, Input: input, Output: screen})
			}()

			for _, step := range []struct{ await, keys string }{{"shop/search", "a"}, {"[ Approve ]", "\t\r"}} {
				screen.await(step.await)
				if _, err := io.WriteString(keyboard, step.keys); err != nil {
					t.Fatal(err)
				}
			}
			screen.await("Applying")
			end(keyboard, cancel)
			<-cancelled
			close(cleanedUp)
			// Run can only have this error if it waited for it.
			if err := <-result; !errors.Is(err, errGateOpen) {
				t.Fatalf("Run returned %v", err)
			}
		})
	}
}

func TestRunEnds(t *testing.T) {
	errBroken := errors.New("broken")
	for name, c := range map[string]struct {
		feed staticFeed
		keys string
		want error
	}{
		"quietly on q":          {staticFeed{snapshot: fleet()}, "q", nil},
		"with the feed's error": {staticFeed{err: errBroken}, "", errBroken},
	} {
		t.Run(name, func(t *testing.T) {
			var output strings.Builder
			err := Run(t.Context(), Options{Connection: Connection{Feed: c.feed}, Input: strings.NewReader(c.keys), Output: &output})
			if !strings.Contains(output.String(), ansi.ResetModeAltScreenSaveCursor) {
				t.Error("the terminal was not restored")
			}
			if !errors.Is(err, c.want) {
				t.Fatalf("got %v, want %v", err, c.want)
			}
		})
	}
}
