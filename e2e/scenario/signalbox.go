package scenario

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/sandbox"
	"github.com/signalbox-console/signalbox/e2e/terminal"
)

// Result is what a run of signalbox left.
type Result struct {
	Stdout, Stderr string
	ExitCode       int // -1 if a signal ended it
}

func (r Result) String() string {
	return fmt.Sprintf("exit status %d\nstdout:\n%s\nstderr:\n%s", r.ExitCode, r.Stdout, r.Stderr)
}

// Command returns signalbox ready to start as the scenario's operator, in its namespace, with none
// of the user's environment.
func (s *Scenario) Command(args ...string) *exec.Cmd {
	s.t.Helper()
	binary, err := s.suite.lab.Signalbox()
	s.must(err)
	cmd := exec.Command(binary, args...)
	cmd.Dir = s.Lab.Dir
	cmd.Env = []string{"KUBECONFIG=" + s.Lab.Kubeconfig, "HOME=" + s.Lab.Dir, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
	return cmd
}

// Run runs signalbox to its end, with no terminal.
func (s *Scenario) Run(args ...string) Result {
	s.t.Helper()
	return s.Start(args...).Wait()
}

// Terminal runs signalbox in a terminal of the given size.
func (s *Scenario) Terminal(width, height int, args ...string) *terminal.Terminal {
	s.t.Helper()
	return terminal.Start(s.t, s.Command(args...), width, height)
}

// Process is a signalbox that may still be running.
type Process struct {
	scenario       *Scenario
	process        *sandbox.Process
	stdout, stderr output
}

// Start starts signalbox with no terminal, and kills it when the test ends.
func (s *Scenario) Start(args ...string) *Process {
	s.t.Helper()
	return s.start(s.Command(args...))
}

func (s *Scenario) start(cmd *exec.Cmd) *Process {
	s.t.Helper()
	p := &Process{scenario: s}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	var err error
	p.process, err = sandbox.Start(cmd)
	s.must(err)
	s.t.Cleanup(p.process.Kill)
	return p
}

// Output returns standard output and then standard error, so far.
func (p *Process) Output() string { return p.stdout.String() + p.stderr.String() }

// WaitFor waits until either stream has shown text.
func (p *Process) WaitFor(text string) {
	p.scenario.t.Helper()
	p.scenario.Eventually(fmt.Sprintf("signalbox to print %q", text), func() error {
		exited := p.exited() // read first: once it is true, the output is complete
		if strings.Contains(p.Output(), text) {
			return nil
		}
		if exited {
			p.scenario.t.Fatalf("signalbox ended without printing %q: %s", text, p.Wait())
		}
		return fmt.Errorf("it printed:\n%s", p.Output())
	})
}

func (p *Process) exited() bool {
	select {
	case <-p.process.Done():
		return true
	default:
		return false
	}
}

// Signal sends sig to the process.
func (p *Process) Signal(sig os.Signal) {
	p.scenario.t.Helper()
	p.scenario.must(p.process.Signal(sig))
}

// Kill ends the process with no warning.
func (p *Process) Kill() {
	p.scenario.t.Helper()
	p.Signal(os.Kill)
	p.Wait()
}

// Wait waits for the process to exit.
func (p *Process) Wait() Result {
	p.scenario.t.Helper()
	select {
	case <-p.process.Done():
	case <-time.After(lab.Timeout):
		p.scenario.t.Fatalf("signalbox did not exit within %s:\n%s", lab.Timeout, p.Output())
	}
	return Result{Stdout: p.stdout.String(), Stderr: p.stderr.String(), ExitCode: p.process.ExitCode()}
}

// output can be read while the process writes it.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// SignalAt starts signalbox, and sends it sig as soon as it prints text.
func (s *Scenario) SignalAt(text string, sig os.Signal, args ...string) *Process {
	s.t.Helper()
	// After its last stage it may have ended by itself.
	return s.StartAndCallAt(text, func(p *Process) { _ = p.process.Signal(sig) }, args...)
}

// StartAndCallAt starts signalbox, and calls act as soon as it prints text. Polling would miss a
// short stage.
func (s *Scenario) StartAndCallAt(text string, act func(*Process), args ...string) *Process {
	s.t.Helper()
	p := &Process{scenario: s}
	printed := &textWatcher{output: &p.stdout, text: text, seen: make(chan struct{})}
	cmd := s.Command(args...)
	cmd.Stdout, cmd.Stderr = printed, &p.stderr
	var err error
	p.process, err = sandbox.Start(cmd)
	s.must(err)
	s.t.Cleanup(p.process.Kill)
	select {
	case <-printed.seen:
		act(p)
	case <-p.process.Done():
	}
	p.WaitFor(text)
	return p
}

type textWatcher struct {
	*output
	text string
	once sync.Once
	seen chan struct{}
}

func (w *textWatcher) Write(p []byte) (int, error) {
	n, err := w.output.Write(p)
	if strings.Contains(w.String(), w.text) {
		w.once.Do(func() { close(w.seen) })
	}
	return n, err
}
