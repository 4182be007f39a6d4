package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/e2e/lab"
)

const scrapes = 20

// exporter is a run of `signalbox export`.
type exporter struct {
	*session
	address string
}

func (b *bench) exporter(ctx context.Context) exporter {
	address := fmt.Sprint("127.0.0.1:", b.lab.Port())
	e := exporter{b.open("serving", "serving", b.binary, "export", "--listen", address, "--prometheus", b.prometheus.url), address}
	b.must(lab.Await(ctx, func(ctx context.Context) error {
		metrics, err := lab.Scrape(ctx, address)
		if idle := strings.Count(metrics, `state="idle"`); err == nil && idle != b.fleet.size {
			return fmt.Errorf("the exporter has %d idle releases", idle)
		}
		return err
	}))
	return e
}

// timeScrapes spreads its scrapes over a period. Each is compressed, as Prometheus's are.
func (e exporter) timeScrapes(ctx context.Context, period time.Duration) (took timings) {
	for range scrapes {
		began := time.Now()
		_, err := lab.Scrape(ctx, e.address)
		e.bench.must(err)
		took = append(took, time.Since(began))
		time.Sleep(period/scrapes - time.Since(began))
	}
	return took
}

// measureChurn runs the console and the exporter side by side, at rest and then through a period of churn.
func (b *bench) measureChurn(ctx context.Context, period time.Duration) {
	console, e := b.signalbox(), b.exporter(ctx)
	defer console.close()
	defer e.close()
	fmt.Print("| Churn so far | Console: memory | CPU | Exporter: memory | CPU | Scrape, median | Worst |\n|---|---|---|---|---|---|---|\n")
	row := func(label string, length time.Duration) {
		var took timings
		var exporterBusy float64
		consoleBusy := console.cpuPercent(func() {
			exporterBusy = e.cpuPercent(func() { took = e.timeScrapes(ctx, length) })
		})
		fmt.Printf("| %s | %.0f MiB | %.0f%% | %.0f MiB | %.0f%% | %.0f ms | %.0f ms |\n",
			label, console.memory("VmRSS"), consoleBusy, e.memory("VmRSS"), exporterBusy, ms(took.median()), ms(took.worst()))
	}
	row("none", period/10)
	rate := b.withChurn(ctx, func() {
		for tenth := range time.Duration(10) {
			row(((tenth + 1) * period / 10).String(), period/10)
		}
	})
	fmt.Printf("\n%d releases, %.0f changes a second. %s\n", b.fleet.size, rate, hardware())
}
