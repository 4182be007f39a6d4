package ui

import (
	"math"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/text"
)

// usageInterval is a little under metrics-server's own resolution.
const usageInterval = 10 * time.Second

// usage is the CPU and memory of the release on screen.
type usage struct {
	of model.Ref
	// round changes with the release, so that a late answer is recognised.
	round int
	due   bool
	// pods is nil until there are measurements, and again after a failure.
	pods model.Usages
	err  error
}

type (
	usageMsg struct {
		round int
		pods  model.Usages
		err   error
	}
	usageDueMsg struct{ round int }
)

// measured is a screen that shows one release's CPU and memory.
type measured interface{ release(state) *model.Release }

// measure polls for the release on screen and no other, one request at a time.
func (a *app) measure() tea.Cmd {
	var release *model.Release
	var ref model.Ref
	if s, is := a.screens[len(a.screens)-1].(measured); is && a.state.options.Inspector != nil {
		if release = s.release(a.state); release != nil {
			ref = release.Ref
		}
	}
	u := &a.state.usage
	if u.of != ref {
		*u = usage{of: ref, round: u.round + 1, due: true}
	}
	if release == nil || !u.due || len(podsOf(release.PodGroups()...)) == 0 {
		return nil
	}
	u.due = false
	ctx, inspector, round := a.ctx, a.state.options.Inspector, u.round
	return func() tea.Msg {
		pods, err := inspector.Usage(ctx, release)
		return usageMsg{round, pods, err}
	}
}

func (msg usageDueMsg) update(a *app) tea.Cmd {
	a.state.usage.due = a.state.usage.due || msg.round == a.state.usage.round
	return nil
}

func (msg usageMsg) update(a *app) tea.Cmd {
	u := &a.state.usage
	if msg.round != u.round {
		return nil
	}
	u.pods, u.err = msg.pods, msg.err
	return tea.Tick(usageInterval, func(time.Time) tea.Msg { return usageDueMsg{msg.round} })
}

// quantity never rounds a little down to nothing.
func quantity(amount model.Maybe[float64], unit float64, suffix string) text.Line {
	value, known := amount.Get()
	switch {
	case !known:
		return text.Caution.Line("?")
	case value > 0 && value < unit:
		return text.Plain.Line("<1" + suffix)
	default:
		return text.Plain.Linef("%.0f%s", value/unit, suffix)
	}
}

func cpu(u model.Usage) text.Line { return quantity(u.Millicores, 1, "m") }

func memory(u model.Usage) text.Line { return quantity(u.Bytes, 1<<20, "Mi") }

// podUsage is empty on a cluster with no metrics.
func (s state) podUsage(pod *model.Pod) text.Line {
	if s.usage.pods == nil {
		return nil
	}
	return text.Spaced(cpu(s.usage.pods[pod.Ref]), memory(s.usage.pods[pod.Ref]))
}

// meanUsage sets the canary's mean pod against the stable side's.
func (p releasePage) meanUsage() []text.Line {
	if p.usage.pods == nil {
		return nil
	}
	r := p.release
	stable, canary := p.usage.pods.Mean(r.Stable.Groups...), p.usage.pods.Mean(r.Canary.Groups...)
	side := func(role model.Role, groups []model.PodGroup, mean model.Usage) text.Line {
		if len(groups) == 0 {
			return nil
		}
		return text.Join(text.Spaces(1), text.Plain.Line(string(role)), cpu(mean), memory(mean))
	}
	return text.WrapAfter(text.Faint.Line("Mean per pod  "), text.Dotted(
		side(model.RoleStable, r.Stable.Groups, stable), side(model.RoleCanary, r.Canary.Groups, canary),
		growth("CPU", stable.Millicores, canary.Millicores), growth("memory", stable.Bytes, canary.Bytes),
	), p.width)
}

// growth is left out where it is within the noise.
func growth(name string, before, after model.Maybe[float64]) text.Line {
	const noise = 10
	old, _ := before.Get()
	next, known := after.Get()
	if !known || old <= 0 {
		return nil
	}
	if change := (next - old) / old * 100; math.Abs(change) >= noise {
		return text.Bold.Linef("%s %+.0f%%", name, change)
	}
	return nil
}
