package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"time"
)

// results are all the measurements of one run.
type results struct {
	releases       int
	small          startCost
	signalbox      signalboxCost
	pods, canaries viewCost
	get, approve   commandCost
	queries        int
}

func (r results) print() {
	const frame = time.Second / 60
	o := r.signalbox
	fmt.Printf("%d releases and %d pods. %s\n\n", r.releases, r.releases*podsEach, hardware())

	fmt.Print("| | k9s 0.50.18 | signalbox | Ratio | Target | Met |\n|---|---|---|---|---|---|\n")
	compare := func(what, format string, theirs, ours, target float64) {
		fmt.Printf("| %s | "+format+" | "+format+" | 1/%.1f | 1/%.0f | %s |\n", what, theirs, ours, theirs/ours, target, met(ours <= theirs/target))
	}
	compare("API write to screen, median (k9s: Canaries)", "%.0f ms", ms(r.canaries.latency.median()), ms(o.latency.median()), 20)
	compare("Start to the full picture (k9s: pods)", "%.2f s", r.pods.complete.Seconds(), o.complete.Seconds(), 3)
	compare("Peak memory (k9s: pods)", "%.0f MiB", r.pods.memory, o.memory, 6)
	compare("CPU when nothing changes (k9s: Canaries)", "%.2f%%", r.canaries.idle, o.idle, 5)
	fmt.Printf("| API write to screen, worst | %.0f ms | %.0f ms | | 250 ms | %s |\n",
		ms(r.canaries.latency.worst()), ms(o.latency.worst()), met(o.latency.worst() < 250*time.Millisecond))
	fmt.Printf("| First frame | %.0f ms | %.0f ms | | | |\n", ms(r.pods.firstFrame), ms(o.firstFrame))
	fmt.Printf("| CPU when nothing changes (k9s: pods) | %.0f%% | %.2f%% | | | |\n\n", r.pods.idle, o.idle)

	fmt.Print("| signalbox alone | Measured | Target | Met |\n|---|---|---|---|\n")
	fmt.Printf("| Key to screen under %.0f changes a second | median %.0f ms, 95th percentile %.0f ms, at %.0f%% CPU | median within a frame, 17 ms | %s |\n",
		o.rate, ms(o.keys.median()), ms(o.keys.quantile(0.95)), o.busy, met(o.keys.median() <= frame && o.rate >= 0.95*churnRate))
	growth := func(what, format string, small, full float64) {
		fmt.Printf("| %s, from %d to %d releases | "+format+" to "+format+", ×%.1f | ×%d | %s |\n",
			what, r.releases/scale, r.releases, small, full, full/small, scale, met(full <= scale*small))
	}
	growth("Start", "%.2f s", r.small.complete.Seconds(), o.complete.Seconds())
	growth("CPU time to start", "%.2f s", r.small.cpuTime.Seconds(), o.cpuTime.Seconds())
	growth("Peak memory", "%.0f MiB", r.small.memory, o.memory)
	fmt.Printf("| Requests in %s of quiet | %d probes, %d others | no others | %s |\n", quiet, o.probes, o.others, met(o.others == 0))
	fmt.Printf("| Queries to Prometheus in a refresh, with %d releases running | %d | 10 | %s |\n", r.releases/runningOneIn, r.queries, met(r.queries <= 10))
	command := func(name string, n commandCost) {
		fmt.Printf("| `%s NAME` | %.0f ms, %d requests, %d lists without a selector | no such list | %s |\n", name, ms(n.took), n.requests, n.unfiltered, met(n.unfiltered == 0))
	}
	command("get", r.get)
	command("approve", r.approve)
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func met(ok bool) string {
	if ok {
		return "yes"
	}
	return "**no**"
}

func hardware() string {
	field := func(file, name string) string {
		content, _ := os.ReadFile(file) // what cannot be read is unknown
		if found := regexp.MustCompile(name + `\s*: *(.+?)( kB)?\n`).FindSubmatch(content); found != nil {
			return string(found[1])
		}
		return "unknown"
	}
	kilobytes, _ := strconv.Atoi(field("/proc/meminfo", "MemTotal"))
	return fmt.Sprintf("Hardware: %d cores (%s) and %d GiB, shared with the API server and etcd; %s/%s, %s.",
		runtime.NumCPU(), field("/proc/cpuinfo", "model name"), kilobytes>>20, runtime.GOOS, runtime.GOARCH, runtime.Version())
}
