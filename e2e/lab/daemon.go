package lab

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sandbox"
)

// Timeout bounds every wait. It is generous, so that a busy machine does not fail a test.
const Timeout = 3 * time.Minute

// lazyGC spends memory to save CPU, which is what tests that run side by side are short of.
const lazyGC = "GOGC=400"

// daemon describes a program that runs until it is killed.
type daemon struct {
	program program.ID
	args    []string
	env     []string
	log     string
	ready   func(context.Context) error // nil if nothing needs to wait for it
}

// start returns once the daemon is ready.
func (l *Lab) start(ctx context.Context, d daemon) (*sandbox.Process, error) {
	path, err := l.Programs.Path(d.program)
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(d.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("open log of %s: %w", d.program, err)
	}
	defer func() { _ = log.Close() }()

	cmd := exec.Command(path, d.args...)
	cmd.Dir = filepath.Dir(d.log)
	cmd.Stdout, cmd.Stderr = log, log
	// Nothing else is inherited: the user's proxies, kubeconfig and cloud credentials stay outside.
	cmd.Env = append([]string{"HOME=" + cmd.Dir, "PATH=" + os.Getenv("PATH")}, d.env...)
	process, err := sandbox.StartDaemon(cmd)
	if err != nil || d.ready == nil {
		return process, err
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() { cancel(fmt.Errorf("it exited with status %d", process.ExitCode())) }()
	if err := Await(ctx, d.ready); err != nil {
		process.Kill()
		return nil, fmt.Errorf("start %s (see %s): %w", d.program, d.log, err)
	}
	return process, nil
}

// Await polls check until it returns nil. If ctx or Timeout ends first, the error wraps check's last one.
func Await(ctx context.Context, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	var last error
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		// A check that was cut short says nothing about the condition.
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), last)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// httpReady returns a check that passes when path on a local port answers 200.
func httpReady(port int, path string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := get(ctx, "http://"+loopback(port)+path, "")
		return err
	}
}

func get(ctx context.Context, url, host string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Host = host
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("get %s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}
