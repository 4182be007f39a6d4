//go:build unix

package main

import (
	"context"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestABrokenConnectionInterruptsNothing(t *testing.T) {
	ctx, stop := interruptible()
	defer stop()
	// The second signal ends the wait, and the cause tells which one counted.
	for _, signal := range []syscall.Signal{syscall.SIGPIPE, syscall.SIGTERM} {
		if err := syscall.Kill(os.Getpid(), signal); err != nil {
			t.Fatal(err)
		}
	}
	<-ctx.Done()
	if cause := context.Cause(ctx); !strings.Contains(cause.Error(), syscall.SIGTERM.String()) {
		t.Errorf("ended by %q, want SIGTERM", cause)
	}
}
