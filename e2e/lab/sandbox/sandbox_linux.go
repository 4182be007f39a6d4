package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"github.com/vishvananda/netlink"
)

func attributes(cmd *exec.Cmd) *syscall.SysProcAttr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	return cmd.SysProcAttr
}

func dieWithParent(cmd *exec.Cmd) { attributes(cmd).Pdeathsig = syscall.SIGKILL }

func detach(cmd *exec.Cmd) { attributes(cmd).Setpgid = true }

// isolate maps the caller to root in the new namespace, so that it keeps its capabilities there across exec.
func isolate(cmd *exec.Cmd) error {
	attr := attributes(cmd)
	attr.Cloneflags = syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET
	attr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
	attr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	return nil
}

func setUpNetwork() error {
	lo, err := netlink.LinkByName("lo")
	if err != nil {
		return fmt.Errorf("find the loopback device: %w", err)
	}
	// It is down only in a new namespace. A stray environment variable must not reconfigure the host.
	if lo.Attrs().RawFlags&syscall.IFF_UP != 0 {
		return errors.New("not in a new network namespace: unset " + stageEnv)
	}
	address, err := netlink.ParseAddr(Network)
	if err != nil {
		return fmt.Errorf("parse %s: %w", Network, err)
	}
	if err := netlink.LinkSetUp(lo); err != nil {
		return fmt.Errorf("bring the loopback device up: %w", err)
	}
	if err := netlink.AddrAdd(lo, address); err != nil {
		return fmt.Errorf("route %s to the loopback device: %w", Network, err)
	}
	return nil
}
