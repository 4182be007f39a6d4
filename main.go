// Signalbox is a terminal console for people on call for Kubernetes rollouts.
// It is a program: its packages are not a Go API, and change without notice.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/signalbox-console/signalbox/ui/cli"
)

// gcPercent is half of Go's default. The heap is mostly a fleet that lasts, so this saves much
// memory for little CPU time.
const gcPercent = 50

func main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	ctx, stop := interruptible()
	status := cli.Main(ctx, os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	stop()
	os.Exit(status)
}

// interruptible has signals end a context instead of the process, so that a gate which
// is open gets closed first.
func interruptible() (context.Context, context.CancelFunc) {
	// A broken socket raises SIGPIPE too, so it ends nothing. Closed output shows as a failed write.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}
