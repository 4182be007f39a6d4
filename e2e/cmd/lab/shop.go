package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
)

const welcome = `
The lab is up: Kubernetes, Flagger 1.44.0 and Traefik, with no route to anything else.
In namespace shop, cart is under a gated Canary and search is a plain Deployment. Try:

  kubectl set image deployment/cart app=cart:2   # start a release; it waits at its gate
  signalbox                                      # watch it and approve it
  signalbox migrate -f $LAB/canary.yaml          # put search under a Canary
  curl -H 'Host: cart.lab' $TRAEFIK              # see which pod answers

Images such as cart:3-crashes, cart:3-never-ready and cart:3-unpullable misbehave.
Leave the shell to stop the lab.

`

// deployApps starts the namespace's programs and apps, and waits until Flagger has taken cart over.
func deployApps(ctx context.Context, shop *lab.Namespace, options lab.Options) error {
	stack := lab.Stack{Flagger: program.Flagger144, Traefik: program.Traefik2, StockTraefik: true}
	if options.Argo {
		stack.Argo = program.Argo19
	}
	if err := shop.Start(ctx, stack); err != nil {
		return err
	}
	gated := sample.Canary{Name: "cart", Webhooks: []sample.Webhook{sample.Gate(shop.Name, "confirm-rollout")}}
	err := shop.Apply(ctx, sample.Loadtester{}.YAML(), sample.App{Name: "cart"}.YAML(), sample.App{Name: "search"}.YAML(), gated.YAML())
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(shop.Dir, "canary.yaml"), []byte(sample.Canary{Name: "search"}.YAML()), 0o600); err != nil {
		return fmt.Errorf("write sample Canary: %w", err)
	}
	if err := shop.AwaitPhase(ctx, "cart", "Initialized"); err != nil {
		return err
	}
	for _, deployment := range []string{sample.LoadtesterName, "search", "cart"} {
		if err := shop.AwaitAvailable(ctx, deployment); err != nil {
			return err
		}
	}
	// Traefik lags behind the takeover, and requests fail until it catches up.
	return lab.Await(ctx, func(ctx context.Context) error {
		reply, err := shop.Get(ctx, sample.Host("cart"))
		if err == nil && !strings.HasPrefix(reply.Pod, "cart-primary-") {
			return fmt.Errorf("cart is still served by %s", reply.Pod)
		}
		return err
	})
}
