package demo

import (
	"fmt"
	"time"
)

// cart ticks slowly, or Flagger would promote its empty canary before anyone had read about it.
const cartInterval = 45 * time.Second

// cartRecovery is about when cart has its pods back, and the other incidents may begin.
const cartRecovery = 70 * time.Second

// release is an app in the story, and the version that it last shipped.
type release struct {
	Canary
	replicas     int32
	major, minor int
}

func (r *release) image() string {
	return fmt.Sprintf("%s%s/%s:%d.%d.0", registry, r.Namespace, r.Name, r.major, r.minor)
}

// Manifest returns a file name and a Canary manifest for shop/checkout, the app that [Start] leaves unmanaged.
func (c *Cluster) Manifest() (name string, yaml []byte) {
	return "checkout-canary.yaml", Canary{Namespace: "shop", Name: "checkout", Hooks: []Hook{{"sign-off", ConfirmRollout, GateURL}}}.YAML()
}

// playStory plays the cluster's history up to the present, and leaves scripts that keep it eventful.
func (c *Cluster) playStory(present time.Time) {
	add := func(namespace, name string, replicas int32, major, minor int, spec Canary) *release {
		spec.Namespace, spec.Name = namespace, name
		r := &release{spec, replicas, major, minor}
		c.addApp(App{namespace, name, r.image(), replicas})
		c.canaries.create(byGitOps, spec.object())
		return r
	}
	gated := func(name string, kind HookType, url string) Canary { return Canary{Hooks: []Hook{{name, kind, url}}} }
	ago := func(d time.Duration) { c.past = present.Add(-d) }

	c.addLoadtester(1)
	c.addApp(App{"shop", "checkout", registry + "shop/checkout:5.2.0", 3})
	var (
		cart     = add("shop", "cart", 3, 1, 8, Canary{Interval: cartInterval})
		search   = add("shop", "search", 2, 2, 3, gated("sign-off", ConfirmRollout, GateURL))
		catalog  = add("shop", "catalog", 2, 3, 11, Canary{Steps: []int{5, 10, 15, 20, 25, 30, 40, 50}})
		reviews  = add("shop", "reviews", 2, 0, 9, Canary{})
		payments = add("pay", "payments", 2, 4, 1, gated("go-live", ConfirmPromotion, GateURL))
		risk     = add("pay", "risk", 2, 1, 14, gated("change-board", ConfirmRollout, "https://approvals.example/hooks/flagger"))
		ledger   = add("pay", "ledger", 2, 7, 0, Canary{})
	)
	add("pay", "invoices", 1, 1, 2, Canary{})
	var (
		storefront = c.addProduct("storefront", 8, 2, Rollout{Replicas: 4, Strategy: Traefik, Steps: []Step{
			SetWeight(10), Pause(15 * time.Second), SetWeight(25), Analysis(), SetWeight(50), Pause(20 * time.Second),
		}})
		recommend = c.addProduct("recommend", 2, 6, Rollout{Replicas: 3, Strategy: IstioSubsets, Steps: []Step{
			SetWeight(30), Analysis(), Pause(0), SetWeight(60), Pause(15 * time.Second),
		}})
		thumbnails = c.addProduct("thumbnails", 1, 3, Rollout{Strategy: BlueGreen})
	)
	tour := c.prepareTour()
	c.playFor(3 * tickInterval)

	const wholeRelease = 12 * tickInterval
	ago(50 * time.Minute)
	c.ship(ledger)
	c.setImage(reviews.Namespace, reviews.Name, registry+"shop/reviews:0.10.0-"+imageFaulty)
	c.ship(risk)
	c.playFor(wholeRelease)

	ago(12 * time.Minute)
	c.ship(search)
	c.ship(payments)
	c.shipProduct(recommend)
	c.playFor(wholeRelease)

	// Two ticks take cart to 40%, five seconds before the present.
	const cartLead, catalogLead = 2*cartInterval + 5*time.Second, 4 * tickInterval
	ago(cartLead)
	c.ship(cart)
	c.repeat(
		cue{func() bool { return c.status(cart.Namespace, cart.Name).CanaryWeight >= 40 }, 15 * time.Second, func() { c.scale(cart.Namespace, cart.Name, 0) }},
		cue{nil, time.Minute, func() { c.scale(cart.Namespace, cart.Name, cart.replicas) }},
		c.shipAgain(cart, 10*time.Second),
	)
	c.playFor(cartLead - catalogLead)
	c.ship(catalog)
	c.shipProduct(storefront)
	c.playFor(catalogLead)

	c.repeat(c.shipAgain(catalog, 20*time.Second))
	c.repeat(c.shipAgain(search, time.Minute))
	c.repeat(c.shipAgain(payments, 2*time.Minute))
	c.repeat(c.shipProductAgain(storefront, time.Minute)...)
	c.repeat(c.shipProductAgain(recommend, 2*time.Minute)...)
	c.repeat(c.shipProductAgain(thumbnails, 5*time.Minute)...)
	c.playOnce(append([]cue{{nil, cartRecovery, func() {}}}, tour...)...)
}

func (c *Cluster) ship(r *release) {
	r.minor++
	c.setImage(r.Namespace, r.Name, r.image())
}

// shipAgain brings a new version a while after the run of the last one has ended.
func (c *Cluster) shipAgain(r *release, after time.Duration) cue {
	ended := func() bool {
		status, target := c.status(r.Namespace, r.Name), c.deployments.get(r.Namespace, r.Name)
		return (status.Phase == Succeeded || status.Phase == Failed) && target != nil && status.LastAppliedSpec == templateHash(target)
	}
	return cue{ended, after, func() { c.ship(r) }}
}
