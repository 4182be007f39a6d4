package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"time"
)

const frame = time.Second / 60

// results are all the measurements of one run.
type results struct {
	releases         int
	parts            parts
	small            startCost
	signalbox, large signalboxCost
	pods, canaries   viewCost
	get, approve     commandCost
	traffic          trafficCost
	oldEtcd          struct{ k9s, signalbox time.Duration }
	contexts         contextsCost
	smallDump, dump  dumpCost
}

func (r *results) print() {
	fmt.Printf("%d releases and %d pods, unless a row says otherwise. %s\n", r.releases, r.releases*podsEach, hardware())
	if r.parts.has(partFleet, partOldEtcd, partContexts) {
		fmt.Print("\n| | k9s 0.50.18 | signalbox | Ratio | Target | Met |\n|---|---|---|---|---|---|\n")
		r.printBesideK9s()
	}
	if r.parts.has(partFleet, partContexts, partLarge, partDump) {
		fmt.Print("\n| signalbox alone | Measured | Target | Met |\n|---|---|---|---|\n")
		r.printAlone()
	}
}

func (r *results) printBesideK9s() {
	if o := r.signalbox; r.parts.has(partFleet) {
		compare("API write to screen, median (k9s: Canaries)", "%.0f ms", ms(r.canaries.latency.median()), ms(o.latency.median()), 60)
		compare("Start to the full picture (k9s: pods)", "%.2f s", r.pods.complete.Seconds(), o.complete.Seconds(), 6)
		compare("Peak memory (k9s: pods)", "%.0f MiB", r.pods.memory, o.memory, 10)
		compare("CPU when nothing changes (k9s: Canaries)", "%.2f%%", r.canaries.idle, o.idle, 8)
		compare(fmt.Sprintf("The same, with the traffic of %d running releases", r.traffic.running), "%.2f%%", r.canaries.idle, r.traffic.idle, 8)
		fmt.Printf("| API write to screen, worst | %.0f ms | %.0f ms | | 250 ms | %s |\n",
			ms(r.canaries.latency.worst()), ms(o.latency.worst()), met(o.latency.worst() < 250*time.Millisecond))
		fmt.Printf("| First frame | %.0f ms | %.0f ms | | | |\n", ms(r.pods.firstFrame), ms(o.firstFrame))
		fmt.Printf("| CPU when nothing changes (k9s: pods) | %.0f%% | %.2f%% | | | |\n", r.pods.idle, o.idle)
	}
	if r.parts.has(partOldEtcd) {
		compare("Start on etcd 3.4", "%.2f s", r.oldEtcd.k9s.Seconds(), r.oldEtcd.signalbox.Seconds(), 3)
	}
	if o := r.contexts; r.parts.has(partContexts) {
		compare("Five contexts: peak memory (k9s: one)", "%.0f MiB", r.pods.memory, o.memory, 2)
		compare("Five contexts: API write to screen, median", "%.0f ms", ms(r.canaries.latency.median()), ms(o.latency.median()), 20)
	}
}

func (r *results) printAlone() {
	o, few, many := r.signalbox, r.releases/scale, r.releases*largeScale
	if r.parts.has(partFleet) {
		printKeys(r.releases, o.keys)
		growth("Start", "%.2f s", few, r.releases, r.small.complete.Seconds(), o.complete.Seconds(), scale)
		growth("CPU time to start", "%.2f s", few, r.releases, r.small.cpuTime.Seconds(), o.cpuTime.Seconds(), scale)
		growth("Peak memory", "%.0f MiB", few, r.releases, r.small.memory, o.memory, scale)
		fmt.Printf("| Requests in %s of quiet | %d probes, %d others | no others | %s |\n", quiet, o.probes, o.others, met(o.others == 0))
		fmt.Printf("| Queries to Prometheus in a refresh, with %d releases running | %d | 10 | %s |\n", r.traffic.running, r.traffic.queries, met(r.traffic.queries <= 10))
		printCommand("get", r.get)
		printCommand("approve", r.approve)
	}
	if c := r.contexts; r.parts.has(partContexts) {
		fmt.Printf("| Five contexts: first rows, with a sixth that hangs | %.2f s | before five alone are complete, %.2f s | %s |\n",
			c.firstRows.Seconds(), c.complete.Seconds(), met(c.firstRows < c.complete))
	}
	if r.parts.has(partLarge) {
		const target = 1.1 * largeScale
		growth("Start", "%.2f s", r.releases, many, o.complete.Seconds(), r.large.complete.Seconds(), target)
		growth("Peak memory", "%.0f MiB", r.releases, many, o.memory, r.large.memory, target)
		printKeys(many, r.large.keys)
	}
	if d := r.dump; r.parts.has(partDump) {
		fmt.Printf("| `check -f` on %d MiB of JSON | %.2f s, and `jq .` %.2f s: ×%.2f | no slower than jq 1.8.2 | %s |\n",
			d.bytes>>20, d.check.Seconds(), d.jq.Seconds(), d.check.Seconds()/d.jq.Seconds(), met(d.check <= d.jq))
		growth("`check -f`", "%.2f s", few, r.releases, r.smallDump.check.Seconds(), d.check.Seconds(), scale)
	}
}

func compare(what, format string, theirs, ours, target float64) {
	fmt.Printf("| %s | "+format+" | "+format+" | 1/%.1f | 1/%.0f | %s |\n", what, theirs, ours, theirs/ours, target, met(ours <= theirs/target))
}

func growth(what, format string, few, many int, small, large, target float64) {
	fmt.Printf("| %s, from %d to %d releases | "+format+" to "+format+", ×%.1f | ×%.3g | %s |\n",
		what, few, many, small, large, large/small, target, met(large <= target*small))
}

func printKeys(releases int, k keyCost) {
	fmt.Printf("| Key to screen, with %d releases and %.0f changes a second | median %.0f ms, 95th percentile %.0f ms, at %.0f%% CPU | median within a frame, 17 ms | %s |\n",
		releases, k.rate, ms(k.median()), ms(k.quantile(0.95)), k.busy, met(k.median() <= frame && k.rate >= 0.95*churnRate))
}

func printCommand(name string, n commandCost) {
	fmt.Printf("| `%s NAME` | %.0f ms, %d requests, %d lists without a selector | no such list | %s |\n", name, ms(n.took), n.requests, n.unfiltered, met(n.unfiltered == 0))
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
