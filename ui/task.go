package ui

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/actions"
)

// task is an action being applied. It has a goroutine of its own, because Bubble
// Tea abandons its commands on exit, and an abandoned Apply leaves a gate open.
type task struct {
	cancel context.CancelFunc
	// stopping is set once it has been asked to stop. Only the app touches it.
	stopping bool
	changed  chan struct{}
	done     chan struct{}
	err      error // set before done is closed

	mu     sync.Mutex
	latest taskProgress
}

// taskProgress is the sum of what an action has reported.
type taskProgress struct {
	stages []stageProgress
	// counter and outcome are the latest of [actions.Progress] that were not empty.
	counter, outcome string
}

type stageProgress struct {
	started, done bool
	detail        string
	diff          []string
}

func startTask(ctx context.Context, action actions.Action, stages int) *task {
	ctx, cancel := context.WithCancel(ctx)
	t := &task{
		cancel: cancel, changed: make(chan struct{}, 1), done: make(chan struct{}),
		latest: taskProgress{stages: make([]stageProgress, stages)},
	}
	go func() {
		defer close(t.done)
		defer cancel()
		defer func() {
			// A panic here would end the process with the terminal still raw.
			if cause := recover(); cause != nil {
				t.err = fmt.Errorf("bug in signalbox: %v\n%s", cause, debug.Stack())
			}
		}()
		t.err = action.Apply(ctx, t.report)
	}()
	return t
}

// report never waits for the screen.
func (t *task) report(p actions.Progress) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p.Stage < 0 || p.Stage >= len(t.latest.stages) {
		return
	}
	if p.Diff == nil {
		p.Diff = t.latest.stages[p.Stage].diff
	}
	t.latest.stages[p.Stage] = stageProgress{started: true, done: p.Done, detail: p.Text(), diff: p.Diff}
	t.latest.counter, t.latest.outcome = cmp.Or(p.Counter, t.latest.counter), cmp.Or(p.Outcome, t.latest.outcome)
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

func (t *task) progress() taskProgress {
	t.mu.Lock()
	defer t.mu.Unlock()
	progress := t.latest
	progress.stages = slices.Clone(progress.stages)
	return progress
}

// next is a [tea.Cmd] that waits for progress, or for the end.
func (t *task) next() tea.Msg {
	select {
	case <-t.changed:
		return taskMsg{task: t}
	case <-t.done:
		return taskMsg{task: t, ended: true}
	}
}

func (t *task) isRunning() bool {
	select {
	case <-t.done:
		return false
	default:
		return true
	}
}

func (t *task) stop() {
	t.stopping = true
	t.cancel()
}

func (t *task) wait() error {
	<-t.done
	return t.err
}
