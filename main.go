// Signalbox is a terminal console for people on call for Kubernetes rollouts.
// It is a program: its packages are not a Go API, and change without notice.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/signalbox-console/signalbox/ui/cli"
)

func main() {
	// Each of these ends the context instead of the process, so that a gate which is
	// open gets closed first.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	status := cli.Main(ctx, os.Args[1:], cli.Streams{In: os.Stdin, Out: os.Stdout, Err: os.Stderr})
	stop()
	os.Exit(status)
}
