// Package sandbox runs this program again in a user and network namespace of its own, from which
// no packet can leave, and starts children that die with it.
package sandbox

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
)

// Network is routed to the sandbox's loopback device: any address in it can be listened on.
// It stands in for 127.0.0.0/8, which Kubernetes refuses in endpoints.
const Network = "10.64.0.1/10"

const (
	stageEnv    = "SIGNALBOX_LAB_STAGE"
	stageProbe  = "probe"
	stageInside = "inside"
)

// Init must run first in a program that calls Probe or Rerun. It reports whether this process is
// the copy inside the sandbox, whose network it brings up. A copy started by Probe exits here.
func Init() (inside bool, err error) {
	stage := os.Getenv(stageEnv)
	if stage == "" {
		return false, nil
	}
	err = setUpNetwork()
	if stage == stageProbe {
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	if err != nil {
		return true, err
	}
	// Children start outside any sandbox of their own.
	return true, os.Unsetenv(stageEnv)
}

// Probe reports why this machine cannot make a sandbox. It goes as far as configuring one,
// because some distributions allow the namespaces and then withhold the capabilities.
func Probe() error {
	cmd, err := self(stageProbe)
	if err != nil {
		return err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("create a user and network namespace: %w %s", err, bytes.TrimSpace(out))
	}
	return nil
}

// Rerun runs this program inside a new sandbox, with the same arguments and streams and with env
// added. It passes signals on and returns the exit status.
func Rerun(env ...string) (int, error) {
	cmd, err := self(stageInside)
	if err != nil {
		return 0, err
	}
	cmd.Env = append(cmd.Env, env...)
	return Supervise(cmd)
}

func self(stage string) (*exec.Cmd, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find own executable: %w", err)
	}
	cmd := exec.Command(path, os.Args[1:]...)
	cmd.Env = append(os.Environ(), stageEnv+"="+stage)
	return cmd, isolate(cmd)
}
