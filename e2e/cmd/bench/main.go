// Command bench compares signalbox with k9s on the lab, and prints the tables of docs/benchmarks.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sandbox"
)

const (
	// user runs both programs, and is audited.
	user = "bench"
	// scale is how much larger the fleet is than the one from which growth is measured.
	scale = 10
)

func main() {
	releases := flag.Int("releases", 1000, "the size of the fleet, from 20 to 2000")
	churn := flag.Duration("churn", 0, "measure only memory, over this long a churn")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: bench [-releases N] [-churn DURATION | -- COMMAND [ARG...]]")
		flag.PrintDefaults()
	}
	flag.Parse()
	if *releases < 20 || *releases > 2000 {
		flag.Usage()
		os.Exit(2)
	}
	ctx := context.Background()
	programs := []program.ID{program.APIServer, program.K9s, program.FlaggerCRDs, program.Etcd}
	status, err := lab.Run(ctx, programs, func(l *lab.Lab) int {
		b := &bench{lab: l, began: time.Now()}
		defer b.cleanUp()
		b.connect(ctx)
		switch {
		case flag.NArg() > 0:
			b.grow(ctx, *releases)
			status, err := sandbox.Supervise(b.command(flag.Arg(0), flag.Args()[1:]...))
			b.must(err)
			return status
		case *churn > 0:
			b.grow(ctx, *releases)
			b.measureChurn(ctx, *churn)
		default:
			b.measure(ctx, *releases).print()
		}
		return 0
	})
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		status = 1
	}
	os.Exit(status)
}

// bench implements [terminal.Owner]. Its first failure cleans up and ends the command.
type bench struct {
	lab                *lab.Lab
	fleet              *fleet
	binary, kubeconfig string
	began              time.Time
	cleanups           []func()
}

func (b *bench) connect(ctx context.Context) {
	var err error
	b.binary, err = b.lab.Signalbox()
	b.must(err)
	cluster, err := b.lab.StartCluster(ctx, lab.Options{NoControllers: true})
	b.must(err)
	b.Cleanup(cluster.Stop)
	b.kubeconfig, err = cluster.UserKubeconfig(user, namespaceOf(0), lab.Operators)
	b.must(err)
	b.fleet, err = newFleet(ctx, cluster)
	b.must(err)
}

func (b *bench) measure(ctx context.Context, releases int) results {
	r := results{releases: releases}
	b.grow(ctx, releases/scale)
	small, s := timeStarts(b.signalbox)
	r.small = small
	s.close()

	b.grow(ctx, releases)
	b.progress("measuring k9s")
	r.pods, r.canaries = b.measureK9s(ctx)
	b.progress("measuring signalbox")
	r.get, r.approve = b.measureCommand("get"), b.measureCommand("approve", "--dry-run")
	r.signalbox = b.measureSignalbox(ctx)
	r.queries = b.measureQueries(ctx)
	b.progress("done")
	return r
}

func (b *bench) grow(ctx context.Context, releases int) {
	b.progress(fmt.Sprintf("writing %d releases", releases))
	b.must(b.fleet.grow(ctx, releases))
}

// command has none of the user's environment.
func (b *bench) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = []string{"KUBECONFIG=" + b.kubeconfig, "HOME=" + b.lab.Dir, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "USER=" + user, "TMPDIR=" + b.lab.Dir}
	return cmd
}

func (b *bench) progress(what string) {
	fmt.Fprintf(os.Stderr, "bench: %3.0f s: %s\n", time.Since(b.began).Seconds(), what)
}

func (b *bench) Helper() {}

func (b *bench) Cleanup(cleanup func()) { b.cleanups = append(b.cleanups, cleanup) }

func (b *bench) Fatalf(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "bench:", fmt.Sprintf(format, args...))
	b.cleanUp()
	os.Exit(1)
}

func (b *bench) must(err error) {
	if err != nil {
		b.Fatalf("%v", err)
	}
}

func (b *bench) cleanUp() {
	for _, cleanup := range slices.Backward(b.cleanups) {
		cleanup()
	}
}
