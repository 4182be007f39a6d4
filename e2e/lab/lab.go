// Package lab runs real Kubernetes control planes, rollout controllers and proxies on one machine,
// without containers, inside a network namespace. Tests reach it through package scenario.
package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sandbox"
)

// BinaryEnv names a signalbox binary to use instead of building one.
const BinaryEnv = "SIGNALBOX_BIN"

const inventoryEnv = "SIGNALBOX_LAB_INVENTORY"

// scratch is the part of a run's directory that is large and never worth keeping.
const scratch = "scratch"

// ErrUnavailable means that this machine cannot run the lab at all.
var ErrUnavailable = errors.New("the lab cannot run here")

// Lab is the inside of the sandbox. It can hold several clusters.
type Lab struct {
	inventory
	ports    atomic.Int32
	clusters atomic.Int32
}

// inventory is what was prepared outside the sandbox, where there is a network.
type inventory struct {
	Dir        string // holds every log and kubeconfig of this run
	Programs   program.Set
	Binary     string
	BuildError string
}

// Run installs programs, builds signalbox and runs this program again inside a sandbox, where its
// call to Run calls body. Whatever precedes the call therefore happens more than once. It returns
// body's exit status, and keeps the run's directory unless that is 0.
func Run(ctx context.Context, programs []program.ID, body func(*Lab) int) (int, error) {
	inside, err := sandbox.Init()
	if err != nil {
		return 0, err
	}
	if inside {
		var l Lab
		if err := json.Unmarshal([]byte(os.Getenv(inventoryEnv)), &l.inventory); err != nil {
			return 0, fmt.Errorf("read %s: %w", inventoryEnv, err)
		}
		return body(&l), nil
	}

	prepared, err := prepare(ctx, programs)
	if err != nil {
		return 0, err
	}
	encoded, err := json.Marshal(prepared)
	if err != nil {
		return 0, fmt.Errorf("encode inventory: %w", err)
	}
	status, err := sandbox.Rerun(inventoryEnv + "=" + string(encoded))
	if err != nil || status != 0 {
		fmt.Fprintln(os.Stderr, "lab: logs are kept in", prepared.Dir)
		return status, errors.Join(err, os.RemoveAll(filepath.Join(prepared.Dir, scratch)))
	}
	return 0, os.RemoveAll(prepared.Dir)
}

// Install checks that the lab can run here, and fetches the programs that are not cached yet.
func Install(ctx context.Context, programs []program.ID) (program.Set, error) {
	if _, err := sandbox.Init(); err != nil {
		return nil, err
	}
	if err := sandbox.Probe(); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	module, err := program.ModuleDir(ctx)
	if err != nil {
		return nil, err
	}
	cache, err := program.OpenCache(filepath.Join(module, "tools"), os.Stderr)
	if err != nil {
		return nil, err
	}
	set, err := cache.Install(ctx, programs...)
	if errors.Is(err, program.ErrNoMicromamba) {
		return nil, fmt.Errorf("%w: %w", ErrUnavailable, program.ErrNoMicromamba)
	}
	return set, err
}

// MaySkip reports whether err lets the lab's tests be skipped, and if so prints a warning. It is
// always false in CI.
func MaySkip(err error) bool {
	if !errors.Is(err, ErrUnavailable) || os.Getenv("CI") != "" {
		return false
	}
	const rule = "!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!!"
	fmt.Fprintf(os.Stderr, "%s\nLAB TESTS ARE SKIPPED: nothing is tested against a real cluster.\n%v\n%[1]s\n", rule, err)
	return true
}

func prepare(ctx context.Context, programs []program.ID) (inventory, error) {
	set, err := Install(ctx, programs)
	if err != nil {
		return inventory{}, err
	}
	dir, err := os.MkdirTemp("", "signalbox-lab-")
	if err != nil {
		return inventory{}, fmt.Errorf("create run directory: %w", err)
	}
	prepared := inventory{Dir: dir, Programs: set}
	// A product that does not compile fails only the tests that run it.
	if prepared.Binary, err = buildSignalbox(ctx, filepath.Join(dir, scratch, "signalbox")); err != nil {
		prepared.BuildError = err.Error()
	}
	return prepared, nil
}

func buildSignalbox(ctx context.Context, binary string) (string, error) {
	if override := os.Getenv(BinaryEnv); override != "" {
		return filepath.Abs(override)
	}
	module, err := program.ModuleDir(ctx)
	if err != nil {
		return "", err
	}
	return binary, program.Build(ctx, filepath.Dir(module), binary)
}

// Signalbox returns the path of the binary under test.
func (l *Lab) Signalbox() (string, error) {
	if l.BuildError != "" {
		return "", fmt.Errorf("build signalbox: %s", l.BuildError)
	}
	return l.Binary, nil
}

// Port returns an unused TCP port. Counting cannot race, as nothing else listens in the sandbox and
// the count stays below the ports that the kernel hands out.
func (l *Lab) Port() int {
	const first = 20000
	return first + int(l.ports.Add(1))
}
