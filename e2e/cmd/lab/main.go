// Command lab opens a shell, or runs a command, beside a real cluster with sample apps.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sandbox"
)

func main() {
	install := flag.Bool("install", false, "only fetch and cache the programs that the tests need")
	all := flag.Bool("all", false, "add Argo Rollouts, and the CRDs of Istio, Gateway API, Flux and Argo CD")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: lab [-all] [-install] [-- COMMAND [ARG...]]")
		flag.PrintDefaults()
	}
	flag.Parse()
	options := lab.Options{
		Argo: *all, Istio: *all, GatewayAPI: *all, Flux: *all, ArgoCD: *all, Helm: *all, Prometheus: *all, Alerts: *all, WithOldEtcd: *all,
	}

	ctx := context.Background()
	if *install {
		if _, err := lab.Install(ctx, options.Programs()); err != nil && !lab.MaySkip(err) {
			os.Exit(fail(err))
		}
		return
	}
	status, err := lab.Run(ctx, options.Programs(), func(l *lab.Lab) int {
		status, err := runWithCluster(ctx, l, options, flag.Args())
		if err != nil {
			return fail(err)
		}
		return status
	})
	if err != nil {
		status = fail(err)
	}
	os.Exit(status)
}

func fail(err error) int {
	fmt.Fprintln(os.Stderr, "lab:", err)
	return 1
}

// runWithCluster runs command, or a shell if there is none, with a new cluster, and returns its
// exit status.
func runWithCluster(ctx context.Context, l *lab.Lab, options lab.Options, command []string) (int, error) {
	fmt.Fprintln(os.Stderr, "lab: starting; logs are in", l.Dir)
	cluster, err := l.StartCluster(ctx, options)
	if err != nil {
		return 0, err
	}
	defer cluster.Stop()
	shop, err := cluster.CreateNamespace(ctx, "shop")
	if err != nil {
		return 0, err
	}
	defer shop.Stop()
	if err := deployApps(ctx, shop, options); err != nil {
		return 0, err
	}
	if err := export(l, shop); err != nil {
		return 0, err
	}
	if len(command) > 0 {
		return sandbox.Supervise(exec.Command(command[0], command[1:]...))
	}
	fmt.Fprint(os.Stderr, welcome)
	// A shell's status is only that of the last thing typed.
	_, err = sandbox.Supervise(exec.Command(cmp.Or(os.Getenv("SHELL"), "sh")))
	return 0, err
}

// export points this process's environment at the lab, for the command to inherit.
func export(l *lab.Lab, shop *lab.Namespace) error {
	bin := filepath.Join(l.Dir, "path")
	if err := os.Mkdir(bin, 0o700); err != nil {
		return fmt.Errorf("create directory for PATH: %w", err)
	}
	links := map[string]string{"kubectl": l.Programs[program.Kubectl]}
	if signalbox, err := l.Signalbox(); err == nil {
		links["signalbox"] = signalbox
	} else {
		fmt.Fprintln(os.Stderr, "lab: going on without signalbox:", err)
	}
	for name, target := range links {
		if err := os.Symlink(target, filepath.Join(bin, name)); err != nil {
			return fmt.Errorf("put %s on PATH: %w", name, err)
		}
	}
	for name, value := range map[string]string{
		"PATH":         bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"KUBECONFIG":   shop.Kubeconfig,
		"KUBECACHEDIR": filepath.Join(l.Dir, "kubectl-cache"),
		"LAB":          shop.Dir,
		"TRAEFIK":      shop.TraefikURL(),
	} {
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("set %s: %w", name, err)
		}
	}
	return nil
}
