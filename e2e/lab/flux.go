package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
)

// FluxNamespace holds the GitRepositories and Kustomizations.
const FluxNamespace = "flux-system"

// StartFlux starts kustomize-controller, unless it already runs. It needs Options.Flux.
func (c *Cluster) StartFlux() error { return c.startTool(&c.delivery.flux, "Flux", c.startFlux) }

func (c *Cluster) startFlux(ctx context.Context) error {
	n, err := c.CreateNamespace(ctx, FluxNamespace)
	if err != nil {
		return err
	}
	temp, err := c.tempDir("flux")
	if err != nil {
		return err
	}
	port := c.lab.Port()
	return c.run(ctx, daemon{
		program: program.Flux,
		args:    []string{"--health-addr=" + loopback(port), "--metrics-addr=0", "--concurrent=16", "--log-encoding=json"},
		env:     []string{"KUBECONFIG=" + n.adminKubeconfig, "RUNTIME_NAMESPACE=" + n.Name, "TMPDIR=" + temp},
		ready:   httpReady(port, "/readyz"),
	})
}

// FluxActivity is what Flux has done for one Kustomization.
type FluxActivity struct {
	Reconciles int      // those that have ended, well or badly
	Changes    []string // oldest first, such as "Deployment/shop/cart configured"
}

// FluxActivity reads the controller's log. Its Events would not do, as repeated ones are dropped.
func (c *Cluster) FluxActivity(kustomization string) (FluxActivity, error) {
	content, err := os.ReadFile(c.path(string(program.Flux) + ".log"))
	if err != nil {
		return FluxActivity{}, fmt.Errorf("read Flux's log: %w", err)
	}
	var activity FluxActivity
	for line := range bytes.Lines(content) {
		var entry struct {
			Name, Msg string
			Output    map[string]string
		}
		// The last line may be half written.
		if bytes.Contains(line, []byte(kustomization)) && json.Unmarshal(line, &entry) == nil && entry.Name == kustomization {
			activity.add(entry.Msg, entry.Output)
		}
	}
	return activity, nil
}

func (a *FluxActivity) add(message string, applied map[string]string) {
	if strings.HasPrefix(message, "Reconciliation finished") || strings.HasPrefix(message, "Reconciliation failed") {
		a.Reconciles++
	}
	var changes []string
	if pruned, ok := strings.CutPrefix(message, "garbage collection completed: "); ok {
		changes = strings.Split(pruned, "\n")
	}
	for object, action := range applied {
		changes = append(changes, object+" "+action)
	}
	slices.Sort(changes)
	a.Changes = append(a.Changes, slices.DeleteFunc(changes, func(change string) bool {
		return strings.HasSuffix(change, " unchanged") || strings.HasSuffix(change, " skipped")
	})...)
}
