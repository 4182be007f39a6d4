//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
	"runtime"
)

func dieWithParent(*exec.Cmd) {}

func detach(*exec.Cmd) {}

func isolate(*exec.Cmd) error { return setUpNetwork() }

func setUpNetwork() error {
	return errors.New("network namespaces need Linux, and this is " + runtime.GOOS)
}
