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
	// longSeeks is how many of the longer seeks cross a whole recording.
	longSeeks = 10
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

// player is the position in a recording. In a replay it replaces the feed and the clock.
type player struct {
	Recording
	spans []model.HazardSpan
	frame int
	now   time.Time
	// onFrame receives the snapshot of each frame that the player goes to.
	onFrame func(*model.Snapshot)

	playing bool
	// scheduled is the wall time at which the running timer was started, or zero if there is none.
	scheduled time.Time
}

func newPlayer(r Recording, onFrame func(*model.Snapshot)) *player {
	onFrame(r.Snapshot(0))
	return &player{Recording: r, spans: r.Spans(), now: r.Time(0), onFrame: onFrame}
}

func (p *player) show(frame int, now time.Time) {
	if frame != p.frame {
		p.onFrame(p.Snapshot(frame))
	}
	p.frame, p.now = frame, now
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
	p.playing = !p.playing
	if p.playing && !p.now.Before(p.End()) {
		p.show(0, p.Time(0))
	}
}

// schedule keeps one timer running while the recording plays.
func (p *player) schedule(wall time.Time) tea.Cmd {
	if p == nil || !p.playing || !p.scheduled.IsZero() {
		return nil
	}
	p.scheduled = wall
	return tea.Tick(playInterval, func(time.Time) tea.Msg { return playMsg{} })
}

// playMsg advances the player by the wall time since its timer was started.
type playMsg struct{}

func (playMsg) update(a *app) tea.Cmd {
	p := a.player
	if p.playing {
		p.seek(a.clock().Sub(p.scheduled))
	}
	p.scheduled = time.Time{}
	return nil
}

// nextChange is the nearest later (1) or earlier (-1) frame that changes the release.
// A zero release matches every frame.
func (p *player) nextChange(direction int, release model.ID) (frame int, found bool) {
	for frame = p.frame + direction; frame >= 0 && frame < p.Len(); frame += direction {
		if release.IsZero() || p.Touches(frame, release) {
			return frame, true
		}
	}
	return 0, false
}

// nextHazard is like nextChange, for the moments at which a hazard was raised.
func (p *player) nextHazard(direction int, release model.ID) (model.HazardSpan, bool) {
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

// bindings skip the changes and hazards of other releases, unless release is zero.
func (p *player) bindings(release model.ID) []binding {
	word := map[int]string{1: "later", -1: "earlier"}
	step := func(name, hint, doc string, direction int) binding {
		return binding{
			Binding: keys(name), hint: hint, doc: doc,
			blocked: func(state) string {
				_, found := p.nextChange(direction, release)
				return when(!found, "There is no "+word[direction]+" change")
			},
			run: do(func() {
				frame, _ := p.nextChange(direction, release)
				p.playing = false
				p.show(frame, p.Time(frame))
			}),
		}
	}
	jump := func(name, hint, doc string, direction int) binding {
		return binding{
			Binding: keys(name), hint: hint, doc: doc,
			blocked: func(state) string {
				_, found := p.nextHazard(direction, release)
				return when(!found, "No hazard is raised "+word[direction])
			},
			run: func(state) message {
				span, _ := p.nextHazard(direction, release)
				p.playing = false
				p.show(p.FrameAt(span.Raised), span.Raised)
				return hazardMsg(span)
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
		step(",", "", "Step to the previous change", -1),
		jump("n", "hazard", "Go to the next hazard; on a release, to its own next hazard", 1),
		jump("N", "", "Go to the previous hazard; in a replay, N does not sort", -1),
		{Binding: keys("]", "right"), hint: "seek", doc: "Go forward 10 seconds", run: do(func() { p.seek(seekStep) })},
		{Binding: keys("[", "left"), doc: "Go back 10 seconds", run: do(func() { p.seek(-seekStep) })},
		{Binding: keys("}"), doc: "Go forward a tenth of the recording", run: do(func() { p.seek(p.length() / longSeeks) })},
		{Binding: keys("{"), doc: "Go back a tenth of the recording", run: do(func() { p.seek(-p.length() / longSeeks) })},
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
	right := text.Spaced(text.Faint.Linef("%*s/%s", len(whole), elapsed, whole), text.Caution.Line("cut short").If(p.CutShort()))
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

// hazardMsg names the hazard that the player has gone to, and selects its release in the fleet.
type hazardMsg model.HazardSpan

func (msg hazardMsg) update(a *app) tea.Cmd {
	span := model.HazardSpan(msg)
	subject := span.Object.Path()
	if fleet, is := a.screens[0].(*fleetScreen); is && !span.Release.IsZero() {
		subject, fleet.chosen, fleet.snapshot = span.Release.Path(), span.Release, nil
	}
	length := "until the recording ends"
	if !span.Until.IsZero() {
		length = "for " + model.Age(span.Until.Sub(span.Start()))
	}
	a.notice = string(span.Code) + " in " + subject + ", " + length
	return nil
}
