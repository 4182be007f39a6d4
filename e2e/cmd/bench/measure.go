package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
)

const (
	starts, writes, presses = 3, 12, 200
	churnRate               = 500
	// settle is the time that a program gets to finish starting, and quiet how long it is then measured.
	settle, quiet = 5 * time.Second, 10 * time.Second
	// k9sRefresh is k9s's default refresh interval, and its shortest. Writes are spread over it.
	k9sRefresh = 2 * time.Second
)

// startCost is the medians of several starts.
type startCost struct {
	firstFrame, complete, cpuTime time.Duration
	memory                        float64
}

// viewCost is what one view of a program costs.
type viewCost struct {
	startCost
	idle    float64
	latency timings
}

// signalboxCost is what is measured of signalbox alone.
type signalboxCost struct {
	viewCost
	probes, others int
	keys           keyCost
}

// keyCost is how fast keys are answered at a rate of changes, and how busy that keeps a core.
type keyCost struct {
	timings
	rate, busy float64
}

func (b *bench) signalbox() *session {
	return b.open("signalbox", fmt.Sprintf(`live +%d ok`, b.fleet.size), b.binary, "-A", "--prometheus", b.prometheus.url)
}

func (b *bench) k9sOnPods() *session { return b.k9s("pods", b.fleet.size*podsEach) }

func (b *bench) k9s(resource string, count int) *session {
	digits := fmt.Sprint(count)
	if count >= 1000 {
		digits = fmt.Sprintf("%d,?%03d", count/1000, count%1000)
	}
	return b.open("Context", `\(all\)\[`+digits+`\]`, b.lab.Programs[program.K9s], "-A", "--splashless", "--command", resource)
}

func (b *bench) configureK9s() {
	dir := filepath.Join(b.lab.Dir, ".config", "k9s")
	b.must(os.MkdirAll(dir, 0o700))
	b.must(os.WriteFile(filepath.Join(dir, "config.yaml"), []byte("k9s:\n  skipLatestRevCheck: true\n"), 0o600))
}

// timeStarts leaves the last session open.
func timeStarts(open func() *session) (startCost, *session) {
	var frames, completes, cpuTimes timings
	var s *session
	for range starts {
		if s != nil {
			s.close()
		}
		s = open()
		frames, completes, cpuTimes = append(frames, s.firstFrame), append(completes, s.complete), append(cpuTimes, s.cpuTime)
	}
	time.Sleep(settle)
	return startCost{frames.median(), completes.median(), cpuTimes.median(), s.peakMemory()}, s
}

func (b *bench) measureStart() startCost {
	cost, s := timeStarts(b.signalbox)
	s.close()
	return cost
}

// startTime is the median time to the full picture.
func startTime(open func() *session) time.Duration {
	var completes timings
	for range starts {
		s := open()
		s.close()
		completes = append(completes, s.complete)
	}
	return completes.median()
}

func (s *session) idle() float64 { return s.cpuPercent(func() { time.Sleep(quiet) }) }

func (b *bench) timeWrites(ctx context.Context, s *session, spread time.Duration) (latency timings) {
	for i := range writes {
		time.Sleep(rand.N(spread)) //nolint:gosec // only jitter
		phases := []string{"Initialized", "Succeeded"}
		shown, old := regexp.MustCompile(nameOf(0)+" .*"+phases[i%2]), regexp.MustCompile(nameOf(0)+" .*"+phases[1-i%2])
		began := time.Now()
		b.must(b.fleet.setPhase(ctx, 0, phases[i%2]))
		// With several contexts, the release may have several rows.
		s.WaitUntil("show "+phases[i%2], func(screen string) bool { return shown.MatchString(screen) && !old.MatchString(screen) })
		latency = append(latency, time.Since(began))
	}
	return latency
}

func (b *bench) measureK9s(ctx context.Context) (pods, canaries viewCost) {
	var s *session
	pods.startCost, s = timeStarts(b.k9sOnPods)
	pods.idle, pods.memory = s.idle(), s.peakMemory()
	s.close()

	s = b.k9s("canaries", b.fleet.size)
	defer s.close()
	time.Sleep(settle)
	canaries.idle, canaries.latency = s.idle(), b.timeWrites(ctx, s, k9sRefresh)
	return pods, canaries
}

// measureSignalbox changes the fleet's pods, so it comes after k9s.
func (b *bench) measureSignalbox(ctx context.Context) (o signalboxCost) {
	var s *session
	o.startCost, s = timeStarts(b.signalbox)
	defer s.close()
	for _, request := range b.audit(func() { o.idle = s.idle() }) {
		if request.URI == "/apis" {
			o.probes++
		} else {
			o.others++
		}
	}
	o.latency, o.memory = b.timeWrites(ctx, s, k9sRefresh/4), s.peakMemory()
	o.keys = b.timeKeys(ctx, s)
	return o
}

func (b *bench) measureLarge(ctx context.Context) (o signalboxCost) {
	var s *session
	o.startCost, s = timeStarts(b.signalbox)
	defer s.close()
	o.keys = b.timeKeys(ctx, s)
	return o
}

func (b *bench) timeKeys(ctx context.Context, s *session) (o keyCost) {
	o.rate = b.withChurn(ctx, func() {
		o.busy = s.cpuPercent(func() {
			for i := range presses {
				time.Sleep(rand.N(50 * time.Millisecond)) //nolint:gosec // only jitter
				key, row := []string{"j", "k"}[i%2], nameOf(1-i%2)
				o.timings = append(o.timings, s.timeUntil("▸ .*"+row, func() { s.Press(key) }))
			}
		})
	})
	return o
}

// withChurn returns the rate of changes while during ran.
func (b *bench) withChurn(ctx context.Context, during func()) (rate float64) {
	ctx, stop := context.WithCancel(ctx)
	done := make(chan error)
	go func() {
		var err error
		rate, err = b.fleet.churn(ctx, churnRate)
		done <- err
	}()
	during()
	stop()
	b.must(<-done)
	return rate
}

// audit returns the requests that were made while during ran.
func (b *bench) audit(during func()) []lab.Request {
	before, err := b.fleet.cluster.Audit(user)
	b.must(err)
	during()
	after, err := b.fleet.cluster.Audit(user)
	b.must(err)
	return after[len(before):]
}

// commandCost is what a command on one release costs.
type commandCost struct {
	took                 time.Duration
	requests, unfiltered int
}

func (b *bench) measureCommand(args ...string) (n commandCost) {
	requests := b.audit(func() {
		began := time.Now()
		out, err := b.command(b.binary, append(args, nameOf(0))...).CombinedOutput()
		n.took = time.Since(began)
		// An idle release has nothing to approve, which is refused once it has been read.
		if exit, is := errors.AsType[*exec.ExitError](err); err != nil && (!is || exit.ExitCode() != 1) {
			b.Fatalf("signalbox %v: %v\n%s", args, err, out)
		}
	})
	n.requests = len(requests)
	n.unfiltered = len(slices.DeleteFunc(requests, func(r lab.Request) bool { return r.Verb != "list" || hasSelector(r.URI) }))
	return n
}

func hasSelector(uri string) bool { return strings.Contains(uri, "Selector=") }
