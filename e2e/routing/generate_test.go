package routing_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// sharedObjects are the pods that answer in every case. Each image is behind one kind of backend.
func sharedObjects() string {
	var all []string
	for name, image := range map[string]string{"cart-primary": "cart:1", "cart": canaryImage, "other": "other:1"} {
		all = append(all, fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s}, spec: {selector: {matchLabels: {app: %[1]s}},
			template: {metadata: {labels: {app: %[1]s}, annotations: {lab.signalbox.dev/ready-after: 0s}},
			spec: {containers: [{name: app, image: %[2]q, ports: [{containerPort: 8080}]}]}}}}`, name, image))
	}
	return documents(append(all, service("other", "other"), service("empty", "nothing")))
}

const canaryImage = "cart:2"

// documents joins objects in flow style. A comment comes first, so that none is taken for JSON.
func documents(objects []string) string {
	return "# generated\n" + strings.ReplaceAll(strings.Join(objects, "\n---\n"), "\t", " ") + "\n"
}

func service(name, app string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {app: %s}, ports: [{name: http, port: 80, targetPort: 8080}]}}`, name, app)
}

// configuration is a Canary that no controller drives, and the routes on its host.
type configuration struct {
	*rand.Rand
	name    string
	objects []string
	// rivalAtRoot is set if a rule other than the split's may take a plain request.
	rivalAtRoot bool
}

func (c *configuration) host() string { return c.name + ".lab" }

func (c *configuration) add(format string, args ...any) {
	c.objects = append(c.objects, fmt.Sprintf(format, args...))
}

func (c *configuration) oneIn(n int) bool { return c.IntN(n) == 0 }

func (c *configuration) pick(choices ...string) string { return choices[c.IntN(len(choices))] }

func newConfiguration(seed int, provider string) *configuration {
	c := &configuration{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), name: fmt.Sprint("c", seed)} //nolint:gosec // a seed must repeat
	c.add(`{apiVersion: flagger.app/v1beta1, kind: Canary, metadata: {name: %[1]s}, spec: {provider: %[2]q,
		targetRef: {apiVersion: apps/v1, kind: Deployment, name: cart}, service: {name: %[1]s, port: 80, targetPort: 8080}, analysis: {interval: 1m, threshold: 1, stepWeight: 10}}}`, c.name, provider)
	c.objects = append(c.objects, service(c.name, "cart-primary"), service(c.name+"-primary", "cart-primary"))
	switch {
	case c.oneIn(14):
	case c.oneIn(10):
		c.objects = append(c.objects, service(c.name+"-canary", "nothing"))
	default:
		c.objects = append(c.objects, service(c.name+"-canary", "cart"))
	}
	return c
}

// backend mostly has a port that works. oddPorts are the others that the API server takes.
func (c *configuration) backend(name string, oddPorts ...string) string {
	port := ", port: 80"
	if c.oneIn(12) {
		port = c.pick(oddPorts...)
	}
	return "{name: " + name + port + c.pick("", ", weight: 0", ", weight: 1", ", weight: 2", ", weight: 3", ", weight: 5") + "}"
}

// split is the two sides, and at times a third backend.
func (c *configuration) split(backend func(name string) string) []string {
	backends := []string{backend(c.name + "-primary"), backend(c.name + "-canary")}
	if c.oneIn(4) {
		backends = append(backends, backend(c.pick("other", "other", "empty", "gone")))
	}
	return backends
}

func (c *configuration) rivalService() string {
	return c.pick("other", "other", c.name, c.name+"-canary", "empty", "gone")
}

func list(items ...string) string { return "[" + strings.Join(items, ", ") + "]" }

func traefikConfiguration(seed int) *configuration {
	c := newConfiguration(seed, "traefik")
	backend := func(name string) string {
		return c.backend(name, ", port: http", ", port: http", `, port: "80"`, ", port: 81", "")
	}
	traefikService := func(name, spec string) string {
		c.add(`{apiVersion: traefik.io/v1alpha1, kind: TraefikService, metadata: {name: %s}, spec: {%s}}`, name, spec)
		return "{kind: TraefikService, name: " + name + "}"
	}
	backends := c.split(backend)
	switch c.IntN(12) {
	case 0, 1:
		backends[1] = traefikService(c.name+"-inner", "weighted: {services: "+list(backends[1], backend("other"))+"}")
	case 2:
		backends[0] = traefikService(c.name+"-mirror", fmt.Sprintf("mirroring: {name: %s-primary, port: 80, mirrors: [{name: %s, port: 80, percent: %s}]}",
			c.name, c.pick("other", "other", "empty", "gone"), c.pick("0", "50")))
	case 3:
		// No cycle is generated: Traefik 2 would never finish loading it.
		backends = append(backends, "{kind: TraefikService, weight: 0, name: gone}")
	}
	entry := traefikService(c.name, "weighted: {services: "+list(backends...)+"}")
	switch c.IntN(14) {
	case 0:
		entry = list(entry, backend("other"))
	case 1:
		entry = list(traefikService(c.name+"-outer", "weighted: {services: "+list(entry, backend("other"))+"}"))
	case 2:
		entry = list(backend(c.pick(c.name+"-canary", c.name)))
	case 3:
		entry = ""
	default:
		entry = list(entry)
	}
	route := func(name, match, more string) {
		c.add("{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: %s}, spec: {entryPoints: [web], routes: [{kind: Rule, match: \"Host(`%s`)%s\", %s}]}}",
			name, c.host(), match, more)
	}
	if entry != "" {
		route(c.name, "", "services: "+entry)
	}
	// The matches differ in length, and the priorities too, since Traefik leaves a tie to chance.
	matches := []string{
		" && PathPrefix(`/api`)", " && Path(`/api/x`)", " && Headers(`x-beta`, `yes`)", " && PathPrefix(`/`)",
		" && !PathPrefix(`/apix`) && Query(`v=2`)", " && (Method(`POST`) || HeadersRegexp(`x-beta`, `^y`))",
	}
	for i, at := range c.Perm(len(matches))[:c.IntN(3)] {
		priority := c.pick("", "", fmt.Sprintf("priority: %d, ", 1+i), fmt.Sprintf("priority: %d, ", 1000+i))
		route(fmt.Sprint(c.name, "-rival-", i), matches[at], priority+"services: "+list(backend(c.rivalService())))
		c.rivalAtRoot = c.rivalAtRoot || matches[at] == " && PathPrefix(`/`)"
	}
	return c
}

func gatewayConfiguration(seed int) *configuration {
	c := newConfiguration(seed, "gatewayapi:v1")
	backend := func(name string) string {
		return c.backend(name, ", port: 81", ", port: 8080", ", port: 80, namespace: default")
	}
	route := func(name, parent string, rules ...string) {
		c.add(`{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: %s}, spec: {parentRefs: [%s], hostnames: [%s], rules: %s}}`,
			name, parent, c.host(), list(rules...))
	}
	filters := ""
	if c.oneIn(8) {
		filters = c.pick(
			"{type: RequestMirror, requestMirror: {backendRef: {name: other, port: 80}}}",
			"{type: ExtensionRef, extensionRef: {group: example.com, kind: Filter, name: gone}}",
			"{type: RequestHeaderModifier, requestHeaderModifier: {add: [{name: x-via, value: lab}]}}",
		)
	}
	backends := c.split(backend)
	if c.oneIn(25) {
		backends = nil
	}
	rules := []string{"{filters: " + list(filters) + ", backendRefs: " + list(backends...) + "}"}
	// Traefik adds up what the specification compares in order, so these are matches on which the two agree.
	matches := []string{
		"path: {value: /api}", "path: {type: Exact, value: /api/x}", "headers: [{name: x-beta, value: 'yes'}]", "path: {value: /api/x}",
		"path: {value: /api}, headers: [{name: x-beta, type: RegularExpression, value: 'y.*'}]", "queryParams: [{name: v, value: '2'}]",
	}
	for i, at := range c.Perm(len(matches))[:c.IntN(3)] {
		if c.oneIn(2) {
			route(fmt.Sprint(c.name, "-rival-", i), "{name: traefik}", "{matches: [{"+matches[at]+"}], backendRefs: "+list(backend(c.rivalService()))+"}")
		} else {
			rules = append(rules, "{matches: [{"+matches[at]+"}], backendRefs: "+list(backend(c.pick("other", "empty", "gone")))+"}")
		}
	}
	if c.oneIn(10) {
		at := c.IntN(2)
		rules = append(rules[:at:at], append([]string{"{backendRefs: [{name: " + c.pick("other", c.name) + ", port: 80}]}"}, rules[at:]...)...)
		c.rivalAtRoot = true
	}
	parent := "{name: traefik}"
	if c.oneIn(8) {
		parent = c.pick("{name: gone}", "{name: traefik, sectionName: web}", "{name: traefik, sectionName: other}", "{name: traefik}, {name: gone}", "")
	}
	route(c.name, parent, rules...)
	return c
}
