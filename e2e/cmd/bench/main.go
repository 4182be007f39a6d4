// Command bench compares signalbox with k9s on the lab, and prints the tables of docs/benchmarks.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sandbox"
)

const (
	// user runs both programs, and is audited.
	user = "bench"
	// The fleet is scale times as large as the small one, and the large one is largeScale times as large again.
	scale, largeScale = 10, 5
)

// The parts of a run.
const (
	partFleet    = "fleet"
	partOldEtcd  = "old-etcd"
	partContexts = "contexts"
	partLarge    = "large"
	partDump     = "dump"
)

// parts is the flag that picks some.
type parts []string

func allParts() parts { return parts{partFleet, partOldEtcd, partContexts, partLarge, partDump} }

func (p parts) String() string { return strings.Join(p, ",") }

func (p *parts) Set(list string) error {
	*p = strings.Split(list, ",")
	if slices.ContainsFunc(*p, func(part string) bool { return !allParts().has(part) }) {
		return fmt.Errorf("the parts are %s", allParts())
	}
	return nil
}

func (p parts) has(anyOf ...string) bool {
	return slices.ContainsFunc(anyOf, func(part string) bool { return slices.Contains(p, part) })
}

func main() {
	chosen := allParts()
	flag.Var(&chosen, "parts", "a `list` of what to measure")
	releases := flag.Int("releases", 1000, "the size of the fleet, from 20 to 2000")
	churn := flag.Duration("churn", 0, "measure only the console's and the exporter's memory, and scrapes, over this long a churn")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: bench [-releases N] [-parts LIST | -churn DURATION | -- COMMAND [ARG...]]")
		flag.PrintDefaults()
	}
	flag.Parse()
	if *releases < 20 || *releases > 2000 {
		flag.Usage()
		os.Exit(2)
	}
	ctx := context.Background()
	programs := []program.ID{program.APIServer, program.K9s, program.Kubectl, program.JQ, program.Etcd34, program.FlaggerCRDs, program.Etcd}
	status, err := lab.Run(ctx, programs, func(l *lab.Lab) int {
		b := &bench{lab: l, began: time.Now()}
		defer b.cleanUp()
		b.prometheus = startPrometheus(b)
		switch {
		case flag.NArg() > 0:
			b.connect(ctx, lab.Options{})
			b.grow(ctx, *releases)
			status, err := sandbox.Supervise(b.command(flag.Arg(0), flag.Args()[1:]...))
			b.must(err)
			return status
		case *churn > 0:
			b.connect(ctx, lab.Options{})
			b.grow(ctx, *releases)
			b.measureChurn(ctx, *churn)
		default:
			b.measure(ctx, *releases, chosen).print()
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
	prometheus         *prometheus
	binary, kubeconfig string
	began              time.Time
	cleanups           []func()
}

// connect starts an empty cluster in place of the last, so that they never share the cores.
func (b *bench) connect(ctx context.Context, options lab.Options) {
	if b.fleet != nil {
		b.fleet.cluster.Stop()
	}
	options.NoControllers = true
	var err error
	b.binary, err = b.lab.Signalbox()
	b.must(err)
	cluster, err := b.lab.StartCluster(ctx, options)
	b.must(err)
	b.Cleanup(cluster.Stop)
	b.kubeconfig, err = cluster.UserKubeconfig(user, namespaceOf(0), lab.Operators)
	b.must(err)
	b.fleet, err = newFleet(ctx, cluster)
	b.must(err)
}

func (b *bench) measure(ctx context.Context, releases int, chosen parts) *results {
	r := &results{releases: releases, parts: chosen}
	b.configureK9s()
	if chosen.has(partFleet, partContexts, partLarge, partDump) {
		b.connect(ctx, lab.Options{})
		b.measureGrowing(ctx, r)
	}
	if chosen.has(partOldEtcd) {
		b.connect(ctx, lab.Options{OldEtcd: true})
		b.grow(ctx, releases)
		b.progress("measuring on etcd 3.4")
		r.oldEtcd.k9s, r.oldEtcd.signalbox = startTime(b.k9sOnPods), startTime(b.signalbox)
	}
	b.progress("done")
	return r
}

// measureGrowing runs the parts that share a cluster, from the smallest fleet to the largest.
func (b *bench) measureGrowing(ctx context.Context, r *results) {
	run := func(what string, step func(), anyOf ...string) {
		if r.parts.has(anyOf...) {
			b.progress("measuring " + what)
			step()
		}
	}
	b.grow(ctx, r.releases/scale)
	run("signalbox", func() { r.small = b.measureStart() }, partFleet)
	run("a dump", func() { r.smallDump = b.measureDump() }, partDump)

	b.grow(ctx, r.releases)
	run("a dump", func() { r.dump = b.measureDump() }, partDump)
	run("k9s", func() { r.pods, r.canaries = b.measureK9s(ctx) }, partFleet, partContexts)
	run("five contexts", func() { r.contexts = b.measureContexts(ctx) }, partContexts)
	run("signalbox", func() {
		r.get, r.approve = b.measureCommand("get"), b.measureCommand("approve", "--dry-run")
		r.signalbox = b.measureSignalbox(ctx)
		r.traffic = b.measureTraffic(ctx)
	}, partFleet)
	if r.parts.has(partLarge) {
		if !r.parts.has(partFleet) {
			r.signalbox.startCost = b.measureStart()
		}
		b.grow(ctx, r.releases*largeScale)
		run("signalbox", func() { r.large = b.measureLarge(ctx) }, partLarge)
	}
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
