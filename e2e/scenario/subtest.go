package scenario

import (
	"sync"
	"testing"
)

// Parallel returns a function that starts a subtest in this scenario's namespace, and one that
// waits for all of them. They all run at once whatever -parallel says, since they share one stack.
func (s *Scenario) Parallel() (start func(name string, test func(*testing.T, *Scenario)), wait func()) {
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
