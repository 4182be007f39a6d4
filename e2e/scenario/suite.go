// Package scenario is the lab as tests see it. A scenario is a namespace with its own controller
// and Traefik; its methods fail the test rather than return errors.
package scenario

import (
	"context"
	"flag"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
)

// parallelism replaces go test's default of one test a core: these mostly wait for Flagger's next tick.
const parallelism = "12"

// Suite runs a package's tests inside the lab, on one shared cluster:
//
//	var suite scenario.Suite
//
//	func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }
type Suite struct {
	// Options are those of the shared cluster. They also decide which programs are installed.
	Options lab.Options

	lab         *lab.Lab
	unavailable error
	scenarios   atomic.Int32

	start    sync.Once
	cluster  *lab.Cluster
	startErr error
}

// Run runs the tests and returns the exit status.
func (s *Suite) Run(m *testing.M) int {
	status, err := lab.Run(context.Background(), s.Options.Programs(), func(l *lab.Lab) int {
		s.lab = l
		defer func() {
			if s.cluster != nil {
				s.cluster.Stop()
			}
		}()
		return runTests(m)
	})
	switch {
	case lab.MaySkip(err):
		s.unavailable = err
		return runTests(m)
	case err != nil:
		fmt.Fprintln(os.Stderr, "lab:", err)
		return 1
	}
	return status
}

func runTests(m *testing.M) int {
	_ = flag.Set("test.parallel", parallelism) // before parsing, so that -parallel wins
	flag.Parse()
	// go test cannot see that results depend on the product's source. Without this log it never caches them.
	_ = flag.Set("test.testlogfile", "")
	return m.Run()
}

// Lab returns the lab, or skips the test where none can run.
func (s *Suite) Lab(t *testing.T) *lab.Lab {
	t.Helper()
	if s.unavailable != nil {
		t.Skip(s.unavailable)
	}
	return s.lab
}

// New starts a scenario on the shared cluster, and ends it with the test. It does not call t.Parallel.
func (s *Suite) New(t *testing.T, stack lab.Stack) *Scenario {
	t.Helper()
	l := s.Lab(t)
	s.start.Do(func() { s.cluster, s.startErr = l.StartCluster(context.Background(), s.Options) })
	if s.startErr != nil {
		t.Fatalf("start shared cluster: %v", s.startErr)
	}
	return s.newScenario(t, s.cluster, stack)
}

// NewPrivate starts a scenario on a cluster of its own, which the test is free to break.
func (s *Suite) NewPrivate(t *testing.T, options lab.Options, stack lab.Stack) *Scenario {
	t.Helper()
	cluster, err := s.Lab(t).StartCluster(t.Context(), options)
	if err != nil {
		t.Fatalf("start private cluster: %v", err)
	}
	t.Cleanup(cluster.Stop)
	return s.newScenario(t, cluster, stack)
}
