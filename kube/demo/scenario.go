package demo

import (
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// cartInterval is long, or Flagger would promote the canary with no pods before anyone had read its hazard.
const cartInterval = 45 * time.Second

// ordersInterval is long, or Flagger would roll back the canary that fails before anyone had seen it.
const ordersInterval = 3 * time.Minute

// catalogInterval leaves each step enough scrapes to be measured.
const catalogInterval = 20 * time.Second

// cartRecovery is about when cart has its pods back, and the other incidents may begin.
const cartRecovery = 70 * time.Second

// versionedApp is an app in the scenario, and the version that it last deployed.
type versionedApp struct {
	namespace, name string
	major, minor    int
	isRollout       bool
}

func (a *versionedApp) image() string {
	return fmt.Sprintf("%s%s/%s:%d.%d.0", registry, a.namespace, a.name, a.major, a.minor)
}

// Manifest returns a file name and a Canary manifest for shop/checkout, the app that [Start] leaves unmanaged.
func (c *Cluster) Manifest() (name string, yaml []byte) {
	return "checkout-canary.yaml", Canary{Namespace: "shop", Name: "checkout", Metrics: true, Hooks: []Hook{{"sign-off", ConfirmRollout, GateURL}}}.YAML()
}

// playScenario plays the cluster's history up to the present, and starts the scripts that keep deploying new versions.
func (c *Cluster) playScenario(present time.Time) {
	add := func(namespace, name string, replicas int32, major, minor int, spec Canary) *versionedApp {
		a := &versionedApp{namespace, name, major, minor, false}
		spec.Namespace, spec.Name, spec.Metrics = namespace, name, true
		c.addApp(App{namespace, name, a.image(), replicas})
		c.canaries.create(byGitOps, spec.object())
		return a
	}
	addRollout := func(name string, major, minor int, spec Rollout) *versionedApp {
		a := &versionedApp{"web", name, major, minor, true}
		spec.Namespace, spec.Name, spec.Image = a.namespace, name, a.image()
		c.addRollout(spec)
		return a
	}
	gated := func(name string, kind HookType, url string) Canary { return Canary{Hooks: []Hook{{name, kind, url}}} }
	ago := func(d time.Duration) { c.past = present.Add(-d) }
	playUntil := func(before time.Duration) { c.playFor(present.Sub(c.past) - before) }

	const cartReplicas = 3
	c.addLoadtester(1)
	c.addPrometheus()
	c.addApp(App{"shop", "checkout", registry + "shop/checkout:5.2.0", 3})
	var (
		cart     = add("shop", "cart", cartReplicas, 1, 8, Canary{Interval: cartInterval})
		search   = add("shop", "search", 2, 2, 3, gated("sign-off", ConfirmRollout, GateURL))
		catalog  = add("shop", "catalog", 2, 3, 11, Canary{Steps: []int{5, 10, 15, 20, 25, 30, 40, 50}, Interval: catalogInterval})
		reviews  = add("shop", "reviews", 2, 0, 9, Canary{})
		payments = add("pay", "payments", 2, 4, 1, gated("go-live", ConfirmPromotion, GateURL))
		risk     = add("pay", "risk", 2, 1, 14, gated("change-board", ConfirmRollout, "https://approvals.example/hooks/flagger"))
		ledger   = add("pay", "ledger", 2, 7, 0, Canary{})
		orders   = add("shop", "orders", 3, 6, 4, Canary{
			Steps: []int{20, 40}, Interval: ordersInterval, Threshold: 5, Hooks: []Hook{{"go-live", ConfirmPromotion, GateURL}},
		})
	)
	add("pay", "invoices", 1, 1, 2, Canary{})
	var (
		storefront = addRollout("storefront", 8, 2, Rollout{Replicas: 4, Strategy: Traefik, Steps: []Step{
			SetWeight(10), Pause(30 * time.Second), SetWeight(25), Analysis(), SetWeight(50), Pause(20 * time.Second),
		}})
		recommend = addRollout("recommend", 2, 6, Rollout{Replicas: 3, Strategy: IstioSubsets, Steps: []Step{
			SetWeight(30), Analysis(), Pause(0), SetWeight(60), Pause(15 * time.Second),
		}})
		thumbnails = addRollout("thumbnails", 1, 3, Rollout{Strategy: BlueGreen})
	)
	c.deliver("shop", search, orders, reviews)
	c.deliver("pay", payments, ledger)
	incidents := c.prepareIncidents()
	c.playFor(3 * tickInterval)

	const wholeRelease = 12 * tickInterval
	ago(50 * time.Minute)
	c.deployNext(ledger)
	c.setImage(reviews.namespace, reviews.name, registry+"shop/reviews:0.10.0-"+imageFaulty)
	c.deployNext(risk)
	c.playFor(wholeRelease)

	// Three ticks take orders to its gate, and it fails the checks of three more.
	ago(6*ordersInterval + 10*time.Second)
	c.deployNext(orders)
	c.sync(orders.namespace, orders.name, func(d *appsv1.Deployment) {
		metav1.SetMetaDataAnnotation(&d.ObjectMeta, "kubernetes.io/change-cause", "share one database pool")
		d.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "DB_POOL_SIZE", Value: "4"}}
	})
	c.repeat(c.failAtGate(orders))
	playUntil(12 * time.Minute)

	c.deployNext(search)
	c.deployNext(payments)
	c.deployNext(recommend)
	c.playFor(wholeRelease)

	// Two ticks take cart to 40%, five seconds before the present.
	const cartHeadStart, storefrontHeadStart = 2*cartInterval + 5*time.Second, 4 * tickInterval
	playUntil(cartHeadStart + cartInterval)
	ago(cartHeadStart) // skips an interval, so that the next ticks of cart and catalog are due at once
	c.deployNext(cart)
	c.deployNext(catalog)
	c.repeat(append([]scriptEvent{
		{func() bool { return c.status(cart.namespace, cart.name).CanaryWeight >= 40 }, 15 * time.Second, func() { c.scale(cart.namespace, cart.name, 0) }},
		{nil, time.Minute, func() { c.scale(cart.namespace, cart.name, cartReplicas) }},
	}, c.redeploy(cart, 10*time.Second)...))
	c.playFor(cartHeadStart - storefrontHeadStart)
	c.deployNext(storefront)
	c.playFor(storefrontHeadStart)

	c.repeat(c.redeploy(catalog, 20*time.Second))
	c.repeat(c.redeploy(search, time.Minute))
	c.repeat(c.redeploy(payments, 2*time.Minute))
	c.repeat(c.redeploy(orders, time.Minute))
	c.repeat(c.redeploy(storefront, time.Minute))
	c.repeat(c.redeploy(recommend, 2*time.Minute))
	c.repeat(c.redeploy(thumbnails, 5*time.Minute))
	c.scripts = append(c.scripts, &script{events: append([]scriptEvent{{nil, cartRecovery, func() {}}}, incidents...)})
}

func (c *Cluster) deployNext(a *versionedApp) {
	a.minor++
	if a.isRollout {
		c.setRolloutImage(a.namespace, a.name, a.image())
	} else {
		c.setImage(a.namespace, a.name, a.image())
	}
	c.recordCommit(a)
}

// failAtGate has each version fail one request in five once it waits for promotion. Its pods stay ready.
func (c *Cluster) failAtGate(a *versionedApp) []scriptEvent {
	waits := func() bool { return c.status(a.namespace, a.name).Phase == WaitingPromotion }
	return []scriptEvent{
		{waits, 0, func() { c.failures[a.image()] = 20 }},
		{func() bool { return !waits() }, 0, func() {}},
	}
}

// redeploy deploys the next version a while after the last one was promoted or failed.
func (c *Cluster) redeploy(a *versionedApp, after time.Duration) []scriptEvent {
	ended := func() bool {
		if a.isRollout {
			status := c.rolloutStatus(a.namespace, a.name)
			return status.Abort || status.StableRS == status.CurrentPodHash
		}
		status, target := c.status(a.namespace, a.name), c.deployments.get(a.namespace, a.name)
		return (status.Phase == Succeeded || status.Phase == Failed) && target != nil && status.LastAppliedSpec == templateHash(target)
	}
	return []scriptEvent{
		{ended, after, func() { c.deployNext(a) }},
		{func() bool { return !ended() }, 0, func() {}},
	}
}
