package ui

import (
	"context"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/signalbox-console/signalbox/model"
)

// GateAsker is a [Feed] that can find out the state of a loadtester's gates. Each
// question is a call into a pod, so only the release on screen is asked about.
type GateAsker interface {
	// PollGates keeps asking until ctx ends, and then forgets the answers.
	PollGates(ctx context.Context, chosen func(*model.Release) bool)
}

// inquiry is the asking about one release's gates.
type inquiry struct {
	request
	of   model.ID
	done chan struct{}
}

// askGates follows the release on screen.
func (a *app) askGates() tea.Cmd {
	asker, can := a.state.options.Feed.(GateAsker)
	q, ref := &a.inquiry, a.releaseOnScreen()
	if !can || q.of == ref {
		return nil
	}
	if q.of = ref; ref.IsZero() {
		q.stop()
		return nil
	}
	ctx, earlier, done := q.restart(a.ctx), q.done, make(chan struct{})
	q.done = done
	return func() tea.Msg {
		defer close(done)
		if earlier != nil {
			// As it ends it forgets its answers, which must not be these.
			<-earlier
		}
		asker.PollGates(ctx, func(r *model.Release) bool { return r.ID() == ref })
		return nil
	}
}
