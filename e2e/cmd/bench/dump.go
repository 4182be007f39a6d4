package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
)

// dumpedKinds are those of the command in docs/dumps.md that this cluster has.
const dumpedKinds = "canaries,ingressroutes.traefik.io,traefikservices.traefik.io,deployments,replicasets,pods,services,endpointslices,events"

// dumpCost is the median times to read one dump.
type dumpCost struct {
	bytes     int
	check, jq time.Duration
}

func (b *bench) measureDump() dumpCost {
	// With managedFields, 1000 releases are over the limit of signalbox's input.
	dump, err := b.command(b.lab.Programs[program.Kubectl], "get", dumpedKinds, "-A", "-o", "json").Output()
	b.must(err)
	path := filepath.Join(b.lab.Dir, "dump.json")
	b.must(os.WriteFile(path, dump, 0o600))
	defer os.Remove(path)

	var checks, jqs timings
	for range starts {
		var report bytes.Buffer
		check := b.command(b.binary, "check", "-f", path)
		check.Stdout = &report
		checks = append(checks, b.timeCommand(check))
		if want := fmt.Sprintf("Releases: %d.", b.fleet.size); !bytes.Contains(report.Bytes(), []byte(want)) {
			b.Fatalf("check -f did not say %q:\n%s", want, &report)
		}
		// Its output goes to the null device.
		jqs = append(jqs, b.timeCommand(b.command(b.lab.Programs[program.JQ], ".", path)))
	}
	return dumpCost{len(dump), checks.median(), jqs.median()}
}

func (b *bench) timeCommand(cmd *exec.Cmd) time.Duration {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	began := time.Now()
	if err := cmd.Run(); err != nil {
		b.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return time.Since(began)
}
