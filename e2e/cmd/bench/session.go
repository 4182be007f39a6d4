package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/signalbox-console/signalbox/e2e/terminal"
)

// session is one run of a console.
type session struct {
	*terminal.Terminal
	bench *bench
	// firstFrame and complete count from the start. cpuTime is what was spent until complete.
	firstFrame, complete, cpuTime time.Duration
}

// open waits for a first screen that matches frame, and then for one that matches complete.
func (b *bench) open(frame, complete, program string, args ...string) *session {
	began := time.Now()
	s := &session{Terminal: terminal.Start(b, b.command(program, args...), 160, 48), bench: b}
	s.WaitForMatch(frame)
	s.firstFrame = time.Since(began)
	s.WaitForMatch(complete)
	s.complete, s.cpuTime = time.Since(began), s.cpu()
	return s
}

func (s *session) close() {
	s.Signal(syscall.SIGKILL)
	s.Wait()
}

func (s *session) proc(file string) string {
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.Pid(), file))
	s.bench.must(err)
	return string(content)
}

func (s *session) number(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	s.bench.must(err)
	return value
}

// cpu is user and system time so far. /proc/PID/stat has it only to 10 ms, which is about all that a quiet spell takes.
func (s *session) cpu() (total time.Duration) {
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", s.Pid()))
	s.bench.must(err)
	// Go keeps its threads until the process ends.
	for _, thread := range threads {
		total += time.Duration(s.number(strings.Fields(s.proc("task/" + thread.Name() + "/schedstat"))[0]))
	}
	return total
}

// memory is a field of /proc/PID/status, in MiB.
func (s *session) memory(field string) float64 {
	return s.number(regexp.MustCompile(field + `:\s*(\d+)`).FindStringSubmatch(s.proc("status"))[1]) / 1024
}

func (s *session) peakMemory() float64 { return s.memory("VmHWM") }

// cpuPercent is the percentage of one core that the program takes while during runs.
func (s *session) cpuPercent(during func()) float64 {
	before, began := s.cpu(), time.Now()
	during()
	return 100 * float64(s.cpu()-before) / float64(time.Since(began))
}

// timeUntil is how long the screen takes to match, from just before act.
func (s *session) timeUntil(pattern string, act func()) time.Duration {
	matches := regexp.MustCompile(pattern).MatchString
	began := time.Now()
	act()
	s.WaitUntil("match "+pattern, matches)
	return time.Since(began)
}

// timings are samples of one measurement.
type timings []time.Duration

func (t timings) quantile(q float64) time.Duration {
	return slices.Sorted(slices.Values(t))[int(q*float64(len(t)-1))]
}

func (t timings) median() time.Duration { return t.quantile(0.5) }

func (t timings) worst() time.Duration { return slices.Max(t) }
