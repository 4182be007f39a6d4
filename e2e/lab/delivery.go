package lab

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// delivery holds the tools that apply what is in Git. One of each serves a whole cluster.
type delivery struct {
	starting     sync.Mutex // one for both, since each adds to the cluster's stops
	flux, argoCD tool
}

type tool struct {
	enabled, started bool
	err              error
}

// startTool calls start the first time, and returns the same result ever after.
func (c *Cluster) startTool(t *tool, option string, start func(context.Context) error) error {
	if !t.enabled {
		return fmt.Errorf("the cluster has no %s: set Options.%[1]s", option)
	}
	c.delivery.starting.Lock()
	defer c.delivery.starting.Unlock()
	if !t.started {
		// Not the caller's context: the tool outlasts the test that asks first.
		t.started, t.err = true, start(context.Background())
	}
	return t.err
}

// tempDir makes a directory that is removed after the programs that start later have stopped.
// That has to happen in the sandbox: Argo CD takes away all permissions on its clones.
func (c *Cluster) tempDir(name string) (string, error) {
	dir := filepath.Join(c.lab.Dir, scratch, filepath.Base(c.dir)+"-"+name)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("create temporary directory of %s: %w", name, err)
	}
	c.stops = append(c.stops, func() { _ = os.RemoveAll(dir) })
	return dir, nil
}
