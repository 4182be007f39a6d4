package ui

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

const (
	maxLogLines = 5000
	// logBatchInterval keeps a flood of lines from becoming a flood of frames.
	logBatchInterval = 50 * time.Millisecond
)

// logScreen follows the log of one container.
type logScreen struct {
	pager
	pendingRead
	release model.ID
	pod     model.Ref
	// containers is empty until the pod has been read. The first is the one shown.
	containers []string
	previous   bool
	// about, if set, picks the lines of a controller's log that are shown.
	about func(line string) bool

	tail  *logTail
	ended bool
	err   error
}

// logMsg carries what has arrived since the last one.
type logMsg struct {
	screen     *logScreen
	tail       *logTail
	containers []string
	lines      []string
	ended      bool
	err        error
}

// logTail is a bounded queue from the goroutine that reads a log to the app.
type logTail struct {
	changed chan struct{}
	mu      sync.Mutex
	batch   logMsg
}

func (t *logTail) post(change func(batch *logMsg)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.batch)
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

func (t *logTail) add(line string) {
	t.post(func(batch *logMsg) { batch.lines = append(batch.lines[max(0, len(batch.lines)-maxLogLines+1):], line) })
}

// next is a [tea.Cmd] that waits for the next batch.
func (t *logTail) next() tea.Msg {
	<-t.changed
	time.Sleep(logBatchInterval)
	t.mu.Lock()
	defer t.mu.Unlock()
	batch := t.batch
	batch.tail, t.batch.containers, t.batch.lines = t, nil, nil
	return batch
}

func newLogScreen(release model.ID, pod model.Ref) *logScreen {
	return &logScreen{pager: pager{Pager: text.Pager{Style: text.Plain.Line, Tail: true}}, release: release, pod: pod}
}

func (l *logScreen) load(ctx context.Context, s state) tea.Cmd {
	ctx = l.restart(ctx)
	l.Clear()
	tail := &logTail{changed: make(chan struct{}, 1), batch: logMsg{screen: l}}
	l.tail, l.ended, l.err = tail, false, nil
	inspector, pod, containers, previous := s.options.Inspector, l.pod, l.containers, l.previous
	emit := tail.add
	if about := l.about; about != nil {
		emit = func(line string) {
			if about(line) {
				tail.add(line)
			}
		}
	}
	go func() {
		var err error
		if len(containers) == 0 {
			containers, err = inspector.Containers(ctx, pod)
			tail.post(func(batch *logMsg) { batch.containers = containers })
		}
		if len(containers) > 0 {
			err = inspector.Logs(ctx, pod, containers[0], previous, emit)
		}
		tail.post(func(batch *logMsg) { batch.ended, batch.err = true, err })
	}()
	return tail.next
}

func (msg logMsg) update(*app) tea.Cmd {
	l := msg.screen
	if msg.tail != l.tail {
		return nil
	}
	if msg.containers != nil {
		l.containers = msg.containers
	}
	for _, line := range msg.lines {
		// Strip a program's colour codes, which would otherwise show as replacement characters.
		l.Add(strings.ReplaceAll(ansi.Strip(line), "\t", "    "))
	}
	l.KeepLast(maxLogLines)
	l.ended, l.err = msg.ended, msg.err
	if l.ended {
		return nil
	}
	return l.tail.next
}

func (l *logScreen) bindings() []binding { return l.keysWith(l.ownKeys()) }

func (l *logScreen) ownKeys() []binding {
	return []binding{
		{
			Binding: keys("c"), hint: "container", doc: "Go to the pod's next container",
			blocked: func(state) string { return when(len(l.containers) < 2, "No other container is known") },
			run: func(state) message {
				l.containers = slices.Concat(l.containers[1:], l.containers[:1])
				return loadMsg{}
			},
		},
		toggleKey("p", &l.previous, "previous", "current", "Show the previous container's log, as kubectl logs --previous does, or the current one again", loadMsg{}),
		{Binding: keys("ctrl+r"), doc: "Read it again, as after a restart", run: send(loadMsg{})},
	}
}

func (l *logScreen) view(s state, width, height int) []text.Line {
	var container text.Line
	if len(l.containers) > 0 {
		container = text.Plain.Line(l.containers[0])
	}
	run := text.Attention.Line("previous").If(l.previous)
	narrowed := text.Accent.Line("only " + l.release.Path()).If(l.about != nil)
	top := []text.Line{text.Spread(text.Dotted(text.Bold.Line(l.pod.String()).Shrinkable(), container, narrowed, run), l.progress(), width)}
	if r := s.snapshot.Find(l.release); r != nil {
		if pod := r.Pod(l.pod); pod != nil && !pod.Ready {
			top = append(top, text.Clip(whyNotReady(pod).Wrap(width), height/4)...)
		}
	}
	if l.err != nil {
		top = append(top, text.Clip(text.WrapAfter(text.Bad.Line("✗ "), text.Plain.Line(l.err.Error()), width), height/3)...)
	} else if l.Len() == 0 && l.query == nil {
		return text.Paragraphs(top, []text.Line{text.Faint.Line("  No lines so far.")})
	}
	return slices.Concat(top, l.pager.view(width, height-len(top)))
}

func (l *logScreen) progress() text.Line {
	switch {
	case l.ended:
		return text.Faint.Line("ended · ctrl+r reloads")
	case l.Following():
		return text.Good.Line("following")
	default:
		return text.Plain.Line("press G to follow")
	}
}
