package ui

import (
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

const (
	playInterval = 100 * time.Millisecond
	seekStep     = 10 * time.Second
	// leaps is how many of the longer seeks cross a whole recording.
	leaps = 10
)

// Recording is a series of frames, of which there is at least one.
type Recording interface {
	Len() int
	// Time is when a frame began, and End when the last one ended.
	Time(frame int) time.Time
	End() time.Time
	CutShort() bool
	FrameAt(moment time.Time) int
	Snapshot(frame int) *model.Snapshot
	// Touches reports whether a release came, changed or went in a frame.
	Touches(frame int, release model.ID) bool
	// Spans lists the hazards in the order in which they were raised.
	Spans() []model.HazardSpan
}

// player is the position in a recording. It stands in for both the feed and the clock.
type player struct {
	Recording
	spans    []model.HazardSpan
	frame    int
	now      time.Time
	snapshot *model.Snapshot

	playing bool
	// moved is when, by the wall clock, playing last moved the position. It is zero
	// unless a timer is running.
	moved time.Time
}

type (
	playMsg struct{}
	// hazardMsg says that the player has gone to a hazard.
	hazardMsg struct{ span model.HazardSpan }
)

func newPlayer(r Recording) *player {
	return &player{Recording: r, spans: r.Spans(), now: r.Time(0), snapshot: r.Snapshot(0)}
}

func (p *player) show(frame int, now time.Time) {
	if p.now = now; frame != p.frame {
		p.frame, p.snapshot = frame, p.Snapshot(frame)
	}
}

func (p *player) seek(by time.Duration) {
	switch to := p.now.Add(by); {
	case to.Before(p.Time(0)):
		p.show(0, p.Time(0))
	case to.Before(p.End()):
		p.show(p.FrameAt(to), to)
	default:
		p.show(p.Len()-1, p.End())
		p.playing = false
	}
}

func (p *player) length() time.Duration { return p.End().Sub(p.Time(0)) }

func (p *player) toggle() {
	if p.playing = !p.playing; p.playing && !p.now.Before(p.End()) {
		p.show(0, p.Time(0))
	}
}

// schedule keeps one timer running while the recording plays.
func (p *player) schedule(wall time.Time) tea.Cmd {
	if p == nil || !p.playing || !p.moved.IsZero() {
		return nil
	}
	p.moved = wall
	return tea.Tick(playInterval, func(time.Time) tea.Msg { return playMsg{} })
}

func (p *player) advance(wall time.Time) {
	if p.playing {
		p.seek(wall.Sub(p.moved))
	}
	p.moved = time.Time{}
}

// neighbour is the nearest frame in a direction, of those that change a release
// unless it is zero.
func (p *player) neighbour(direction int, release model.ID) (frame int, found bool) {
	for frame = p.frame + direction; frame >= 0 && frame < p.Len(); frame += direction {
		if release.IsZero() || p.Touches(frame, release) {
			return frame, true
		}
	}
	return 0, false
}

// hazard is the nearest to be raised in a direction, in a release unless it is zero.
func (p *player) hazard(direction int, release model.ID) (model.HazardSpan, bool) {
	spans := slices.All(p.spans)
	if direction < 0 {
		spans = slices.Backward(p.spans)
	}
	for _, span := range spans {
		if span.Raised.Compare(p.now) == direction && (release.IsZero() || span.Release == release) {
			return span, true
		}
	}
	return model.HazardSpan{}, false
}

// bindings keep to one release, unless it is zero.
func (p *player) bindings(release model.ID) []binding {
	word := map[int]string{1: "later", -1: "earlier"}
	step := func(name, hint, doc string, direction int) binding {
		return binding{
			Binding: keys(name), hint: hint, doc: doc,
			blocked: func(state) string {
				_, found := p.neighbour(direction, release)
				return when(!found, "There is no "+word[direction]+" change")
			},
			run: do(func() {
				frame, _ := p.neighbour(direction, release)
				p.playing = false
				p.show(frame, p.Time(frame))
			}),
		}
	}
	jump := func(name, hint, doc string, direction int) binding {
		return binding{
			Binding: keys(name), hint: hint, doc: doc,
			blocked: func(state) string {
				_, found := p.hazard(direction, release)
				return when(!found, "No hazard is raised "+word[direction])
			},
			run: func(state) tea.Msg {
				span, _ := p.hazard(direction, release)
				p.playing = false
				p.show(p.FrameAt(span.Raised), span.Raised)
				return hazardMsg{span}
			},
		}
	}
	play := "play"
	if p.playing {
		play = "pause"
	}
	return []binding{
		{Binding: keys(" "), hint: play, doc: "Play or pause", run: do(p.toggle)},
		step(".", "step", "Step to the next change; on a release, to its own next change", 1),
		step(",", "", "Step to the change before", -1),
		jump("n", "hazard", "Go to the next hazard; on a release, to its own next hazard", 1),
		jump("N", "", "Go to the hazard before, in place of sorting by name", -1),
		{Binding: keys("]", "right"), hint: "seek", doc: "Go forward 10 seconds", run: do(func() { p.seek(seekStep) })},
		{Binding: keys("[", "left"), doc: "Go back 10 seconds", run: do(func() { p.seek(-seekStep) })},
		{Binding: keys("}"), doc: "Go forward a tenth of the recording", run: do(func() { p.seek(p.length() / leaps) })},
		{Binding: keys("{"), doc: "Go back a tenth of the recording", run: do(func() { p.seek(-p.length() / leaps) })},
	}
}

// view is the position bar.
func (p *player) view(s state, width int) text.Line {
	mode := text.Bold.Line("paused ")
	if p.playing {
		mode = (text.Accent | text.Bold).Line("playing")
	}
	left := text.Spaced(mode, text.Bold.Line(s.now.Format("15:04:05.000")))
	whole := p.length().Round(time.Second).String()
	elapsed := p.now.Sub(p.Time(0)).Round(time.Second).String()
	right := text.Faint.Linef("%*s/%s", len(whole), elapsed, whole)
	if p.CutShort() {
		right = text.Spaced(right, text.Caution.Line("cut short"))
	}
	return text.Spaced(left, p.track(width-left.Width()-right.Width()-2*text.Gutter), right).Fit(width)
}

// track marks the position, and the hazards over their whole length.
func (p *player) track(cells int) text.Line {
	if cells < 1 {
		return nil
	}
	cellOf := func(moment time.Time) int {
		share := float64(moment.Sub(p.Time(0))) / float64(max(p.length(), 1))
		return int(max(0, min(share, 1)) * float64(cells-1))
	}
	position := cellOf(p.now)
	track := slices.Concat(slices.Repeat([]text.Line{text.Faint.Line("━")}, position), slices.Repeat([]text.Line{text.Faint.Line("┄")}, cells-position))
	mark := func(severity model.Severity, glyph text.Line) {
		for _, span := range p.spans {
			last := cells - 1
			if !span.Until.IsZero() {
				last = cellOf(span.Until)
			}
			for cell := cellOf(span.Start()); cell <= last && span.Severity == severity; cell++ {
				track[cell] = glyph
			}
		}
	}
	mark(model.Warning, text.Caution.Line("!"))
	mark(model.Critical, text.Bad.Line("✗"))
	track[position] = (text.Accent | text.Bold).Line("●")
	return text.Concat(track...)
}

// showHazard puts the cursor on the release that the player has gone to.
func (a *app) showHazard(span model.HazardSpan) {
	subject := span.Object.Path()
	if fleet, is := a.screens[0].(*fleetScreen); is && !span.Release.IsZero() {
		subject, fleet.chosen, fleet.snapshot = span.Release.Path(), span.Release, nil
	}
	length := "until the recording ends"
	if !span.Until.IsZero() {
		length = "for " + model.Age(span.Until.Sub(span.Start()))
	}
	a.notice = string(span.Code) + " in " + subject + ", " + length
}
