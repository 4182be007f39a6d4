package e2e_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/load"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// lightRate is the load on each app of a scenario that has many.
const lightRate = 20

// survivalPlan is one migrate or eject. Its functions are called for many apps at once, and every
// object of an app must be named APP or APP-SOMETHING.
type survivalPlan struct {
	stack lab.Stack
	// soak leaves the plan to `make soak`.
	soak bool
	// istio is set if each app has a VirtualService of its name.
	istio bool
	// switchStage begins the title of the stage that gives the new pods their first request.
	switchStage string
	// deploy returns once the app serves.
	deploy func(s *scenario.Scenario, app string)
	// command is migrate or eject, to which the driver adds --yes and --drain.
	command func(s *scenario.Scenario, app string) []string
	// resumed and undone check the end state. A resumed app must also end up like one that was never
	// interrupted, and an undone one as it was.
	resumed, undone func(s *scenario.Scenario, app string) error
}

// untouched is the app that is never interrupted.
const untouched = "whole"

// testSurvival interrupts a plan at each of its stages, with a kill and in the soak with an
// outage, and fails its new pods just before the switch. `make soak` runs the tests named
// "SurvivesAtEveryStage". They are not parallel, as a plan's dozens of apps would starve other
// tests.
func testSurvival(t *testing.T, plan survivalPlan) {
	t.Helper()
	soak := os.Getenv("SIGNALBOX_SOAK") != ""
	if plan.soak && !soak {
		t.Skip("`make soak` runs this")
	}
	s := suite.New(t, plan.stack)
	plan.deploy(s, untouched)
	listed := s.Expect(0, append(plan.command(s, untouched), "--dry-run")...)
	titles := regexp.MustCompile(`(?m)^ +\d+\. (.*)`).FindAllStringSubmatch(listed.Stdout, -1)
	switchAt := slices.IndexFunc(titles, func(title []string) bool { return strings.HasPrefix(title[1], plan.switchStage) })
	if switchAt < 0 {
		t.Fatalf("the plan has no stage %q: %s", plan.switchStage, listed)
	}

	start, wait := s.Parallel()
	defer wait()
	try := func(app string, interrupt interruption, undo bool) {
		start(app, func(t *testing.T, s *scenario.Scenario) { plan.survive(t, s, app, interrupt, undo) })
	}
	for stage := 1; stage <= len(titles); stage++ {
		marker := fmt.Sprintf("[%d/%d]", stage, len(titles))
		try(fmt.Sprint("resume", stage), killAt(marker), false)
		try(fmt.Sprint("undo", stage), killAt(marker), true)
		if soak {
			try(fmt.Sprint("cut", stage), cutOffAt(marker), false)
		}
	}
	try("healed", failNewPodsBefore(switchAt+1, true), false)
	try("abandoned", failNewPodsBefore(switchAt+1, false), true)
	s.Expect(0, withShortDrain(plan.command(s, untouched))...)
}

func (p survivalPlan) survive(t *testing.T, s *scenario.Scenario, app string, interrupt interruption, undo bool) {
	p.deploy(s, app)
	before, args := inventory(t, s, app), withShortDrain(p.command(s, app))
	wantNoErrors := p.watchTraffic(t, s, app)

	interrupted := interrupt(t, s, app, args)
	reached, want := p.resumed, func() []string { return inventory(t, s, untouched) }
	if undo {
		args = append(args, "--undo")
		// A kill in the last stage can come after the journal has gone, and leave nothing to undo.
		if !strings.Contains(interrupted.Stdout, "] Remove the journal") || slices.Contains(inventory(t, s, app), "ConfigMap APP.migration") {
			reached, want = p.undone, func() []string { return before }
		}
	}
	again := s.Expect(0, args...)

	s.Eventually("nothing to be left behind", func() error {
		if err := differences(inventory(t, s, app), want()); err != nil {
			return fmt.Errorf("%w\ninterrupted: %s\nthen: %s", err, interrupted, again)
		}
		return nil
	})
	s.Eventually("the plan's end state", func() error { return reached(s, app) })
	if left := inventory(t, s, app); slices.ContainsFunc(left, func(line string) bool { return strings.Contains(line, ".migration") }) {
		t.Errorf("a journal or a Lease is left: %q", left)
	}
	wantNoErrors()
}

// watchTraffic sends requests where Traefik runs, and observes Istio's routes.
func (p survivalPlan) watchTraffic(t *testing.T, s *scenario.Scenario, app string) (wantNoErrors func()) {
	var traffic *load.Load
	if p.stack.Traefik != "" {
		traffic = s.LoadAt(lightRate, app)
	}
	seen := func() []string { return nil }
	if p.istio {
		seen = s.ObserveIstio(app, 2)
	}
	return func() {
		if traffic != nil {
			wantNoLoss(t, s, traffic, lightRate)
		}
		if short := seen(); len(short) > 0 {
			t.Errorf("a routed backend had too few pods: %q", short)
		}
	}
}

// wantNoLoss stops traffic after three more seconds' worth, which outlasts Traefik's throttle.
func wantNoLoss(t *testing.T, s *scenario.Scenario, traffic *load.Load, rate int) load.Report {
	t.Helper()
	s.AwaitRequests(traffic, 3*rate)
	report := traffic.Stop()
	t.Log(report)
	if report.Failed > 0 {
		t.Errorf("requests were lost: %s", report)
	}
	return report
}
