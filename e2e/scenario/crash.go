package scenario

import (
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab/load"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/lab/sandbox"
)

// Beside returns a function that starts a subtest in this scenario's namespace, and one that waits
// for all of them. They run side by side whatever -parallel says, since they share one stack.
func (s *Scenario) Beside() (start func(name string, test func(*testing.T, *Scenario)), wait func()) {
	var running sync.WaitGroup
	return func(name string, test func(*testing.T, *Scenario)) {
		running.Go(func() {
			s.t.Run(name, func(t *testing.T) { test(t, s.For(t)) })
		})
	}, running.Wait
}

// For is the scenario as a subtest uses it: its failures are that subtest's.
func (s *Scenario) For(t *testing.T) *Scenario {
	view := *s
	view.t = t
	return &view
}

// LoadAt is Load at a lower rate, for scenarios with many apps.
func (s *Scenario) LoadAt(rate int, app string) *load.Load {
	s.t.Helper()
	traffic := load.StartAt(rate, s.Lab.TraefikURL(), sample.Host(app))
	s.t.Cleanup(func() { traffic.Stop() })
	s.AwaitRequests(traffic, 1)
	return traffic
}

// SignalAt starts signalbox, and sends it sig as soon as it prints text.
func (s *Scenario) SignalAt(text string, sig os.Signal, args ...string) *Process {
	s.t.Helper()
	// After its last stage it may have ended by itself.
	return s.StrikeAt(text, func(p *Process) { _ = p.process.Signal(sig) }, args...)
}

// StrikeAt starts signalbox, and calls strike as soon as it prints text. Polling would miss a short stage.
func (s *Scenario) StrikeAt(text string, strike func(*Process), args ...string) *Process {
	s.t.Helper()
	p := &Process{scenario: s}
	printed := &tripwire{output: &p.stdout, text: text, tripped: make(chan struct{})}
	cmd := s.Command(args...)
	cmd.Stdout, cmd.Stderr = printed, &p.stderr
	var err error
	p.process, err = sandbox.Start(cmd)
	s.must(err)
	s.t.Cleanup(p.process.Kill)
	select {
	case <-printed.tripped:
		strike(p)
	case <-p.process.Done():
	}
	p.WaitFor(text)
	return p
}

type tripwire struct {
	*output
	text    string
	once    sync.Once
	tripped chan struct{}
}

func (w *tripwire) Write(p []byte) (int, error) {
	n, err := w.output.Write(p)
	if strings.Contains(w.String(), w.text) {
		w.once.Do(func() { close(w.tripped) })
	}
	return n, err
}
