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
	// logFrameGap keeps a flood of lines from becoming a flood of frames.
	logFrameGap = 50 * time.Millisecond
)

// logScreen follows the log of one container.
type logScreen struct {
	pager
	request
	release model.ID
	pod     model.Ref
	// containers is empty until the pod has been read. The first is the one shown.
	containers []string
	previous   bool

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
	news    logMsg
}

func (t *logTail) post(change func(news *logMsg)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.news)
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

func (t *logTail) add(line string) {
	t.post(func(news *logMsg) { news.lines = append(news.lines[max(0, len(news.lines)-maxLogLines+1):], line) })
}

// next is a [tea.Cmd] that waits for news.
func (t *logTail) next() tea.Msg {
	<-t.changed
	time.Sleep(logFrameGap)
	t.mu.Lock()
	defer t.mu.Unlock()
	news := t.news
	news.tail, t.news.containers, t.news.lines = t, nil, nil
	return news
}

func newLogScreen(release model.ID, pod model.Ref) *logScreen {
	return &logScreen{pager: pager{Pager: text.Pager{Style: text.Plain.Line, Tail: true}}, release: release, pod: pod}
}

func (l *logScreen) load(ctx context.Context, inspector Inspector) tea.Cmd {
	ctx = l.restart(ctx)
	l.Clear()
	tail := &logTail{changed: make(chan struct{}, 1), news: logMsg{screen: l}}
	l.tail, l.ended, l.err = tail, false, nil
	pod, containers, previous := l.pod, l.containers, l.previous
	go func() {
		var err error
		if len(containers) == 0 {
			containers, err = inspector.Containers(ctx, pod)
			tail.post(func(news *logMsg) { news.containers = containers })
		}
		if len(containers) > 0 {
			err = inspector.Logs(ctx, pod, containers[0], previous, tail.add)
		}
		tail.post(func(news *logMsg) { news.ended, news.err = true, err })
	}()
	return tail.next
}

func (l *logScreen) receive(msg logMsg) tea.Cmd {
	if msg.tail != l.tail {
		return nil
	}
	if msg.containers != nil {
		l.containers = msg.containers
	}
	for _, line := range msg.lines {
		// Programs colour their logs, which is no tampering worth showing.
		l.Add(strings.ReplaceAll(ansi.Strip(line), "\t", "    "))
	}
	l.KeepLast(maxLogLines)
	if l.ended, l.err = msg.ended, msg.err; l.ended {
		return nil
	}
	return l.tail.next
}

func (l *logScreen) bindings() []binding { return l.keysWith(l.commands()) }

func (l *logScreen) commands() []binding {
	run := "previous"
	if l.previous {
		run = "current"
	}
	return []binding{
		{
			Binding: keys("c"), hint: "container", doc: "Go to the pod's next container",
			blocked: func(state) string {
				if len(l.containers) < 2 {
					return "No other container is known"
				}
				return ""
			},
			run: func(state) tea.Msg {
				l.containers = slices.Concat(l.containers[1:], l.containers[:1])
				return reloadMsg{l}
			},
		},
		{
			Binding: keys("p"), hint: run, doc: "Show the run before the last restart, or the current one again",
			run: func(state) tea.Msg {
				l.previous = !l.previous
				return reloadMsg{l}
			},
		},
		{Binding: keys("ctrl+r"), doc: "Read it again, as after a restart", run: send(reloadMsg{l})},
	}
}

func (l *logScreen) view(s state, width, height int) []text.Line {
	var container, run text.Line
	if len(l.containers) > 0 {
		container = text.Plain.Line(l.containers[0])
	}
	if l.previous {
		run = text.Attention.Line("previous run")
	}
	top := []text.Line{text.Spread(text.Dotted(text.Bold.Line(l.pod.String()).Shrinkable(), container, run), l.progress(), width)}
	if pod := findPod(s.snapshot.Find(l.release), l.pod); pod != nil && !pod.Ready {
		top = append(top, text.Clip(podTrouble(pod).Wrap(width), height/4)...)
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
		return text.Plain.Line("G follows")
	}
}
