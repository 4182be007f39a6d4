// Package routing_test holds what signalbox says of generated routes to what real proxies do with them.
package routing_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/node"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

var suite = scenario.Suite{Options: lab.Options{GatewayAPI: true}}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

const (
	// perNamespace configurations share a proxy and its pods.
	perNamespace = 20
	// Traefik takes its backends in turn, so few requests tell the shares to within tolerance points.
	requests  = 66
	tolerance = 6
	failed    = "failed"
)

type request struct {
	method, path string
	beta         bool
}

// probes begin with a plain request.
var probes = []request{{"GET", "/", false}, {"GET", "/api/x", false}, {"GET", "/apix?v=2", true}, {"POST", "/api/y?v=2", false}, {"GET", "/api", true}}

// answers is the percentage of requests that each image answers, and that fail.
type answers map[string]float64

type proxy struct {
	name     string
	program  program.ID
	generate func(seed int) *configuration
	// marker is a route for a host, which shows when the proxy has loaded all that came before it.
	marker string
}

func TestProxyConformance(t *testing.T) {
	seeds := scenario.Seeds(t, []int{0, 1, 2, 3, 4, 5, 6, 7}, 200)
	for _, p := range []proxy{
		{"crd", program.Traefik2, traefikConfiguration, "{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: %[1]s}, " +
			"spec: {routes: [{kind: Rule, match: \"Host(`%[1]s`)\", services: [{name: other, port: 80}]}]}}"},
		{"gateway", program.Traefik3, gatewayConfiguration, "{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: %[1]s}, " +
			"spec: {parentRefs: [{name: traefik}], hostnames: [%[1]s], rules: [{backendRefs: [{name: other, port: 80}]}]}}"},
	} {
		for batch := range slices.Chunk(seeds, perNamespace) {
			t.Run(p.name, func(t *testing.T) { p.test(t, batch) })
		}
	}
}

func (p proxy) test(t *testing.T, seeds []int) {
	s := suite.New(t, lab.Stack{Traefik: p.program})
	// The audit log leaves this group out, and would cost a good part of the suite's time.
	s.Lab.Kubeconfig = s.KubeconfigFor("conformance", "system:masters")
	s.Apply(sharedObjects())
	var all []*configuration
	var objects []string
	for _, seed := range seeds {
		c := p.generate(seed)
		all, objects = append(all, c), append(objects, c.objects...)
	}
	s.Apply(documents(objects))
	for _, c := range all {
		s.Kubectl("patch", "canary", c.name, "--subresource=status", "--type=merge", `-p={"status":{"phase":"Promoting"}}`)
	}
	awaitEndpoints(s)
	// The second marker follows the reload that the first one's status may cause.
	for _, host := range []string{"first.lab", "second.lab"} {
		s.Apply(documents([]string{fmt.Sprintf(p.marker, host)}))
		s.Eventually("the proxy to load the routes", func() error {
			_, err := s.Lab.Get(t.Context(), host)
			return err
		})
	}
	for _, c := range all {
		t.Run(c.name, func(t *testing.T) {
			compare(t, s.For(t), c)
			if t.Failed() {
				t.Log(documents(c.objects[1:]))
			}
		})
	}
}

// awaitEndpoints waits for both kinds, since Traefik 2 reads Endpoints and Traefik 3 EndpointSlices.
func awaitEndpoints(s *scenario.Scenario) {
	s.Eventually("every Service to list its pods", func() error {
		count := func(kind, path, word string) int {
			return strings.Count(s.Kubectl("get", kind, "-o", "jsonpath={.items[*]"+path+"}"), word)
		}
		want := count("services", ".spec.selector.app", "cart") + count("services", ".spec.selector.app", "other")
		if old, current := count("endpoints", ".subsets[*].addresses[*].targetRef.kind", "Pod"), count("endpointslices", ".endpoints[*].conditions.ready", "true"); old != want || current != want {
			return fmt.Errorf("%d and %d of %d do", old, current, want)
		}
		return nil
	})
}

func compare(t *testing.T, s *scenario.Scenario, c *configuration) {
	t.Helper()
	var answered []answers
	for _, probe := range probes {
		got := send(t.Context(), s.Lab.TraefikURL(), c.host(), probe)
		answered = append(answered, got)
		said, result := predict(t, s, c.host(), probe)
		if (got[failed] > 0) != (result.ExitCode != 0) || !said.near(got) {
			t.Errorf("%+v: the proxy gave %v, and trace says %v\n%s", probe, got, said, result)
		}
	}
	compareVerdict(t, s, c, answered)
}

// compareVerdict holds the release's hazards and share to what each probe got.
func compareVerdict(t *testing.T, s *scenario.Scenario, c *configuration, answered []answers) {
	t.Helper()
	release := s.Get(c.name)
	// Without allowEmptyServices, which the lab's Traefik lacks, an empty sibling does take the route down.
	harming := slices.ContainsFunc(release.Hazards, func(h scenario.Hazard) bool {
		return h.Severity == "critical" && h.Code != "bypass" || h.Code == "empty-sibling"
	})
	_, noEntry := release.Hazard("no-entry")
	_, bypass := release.Hazard("bypass")
	share := answered[0][canaryImage]
	reachesSplit := slices.ContainsFunc(release.Routes, func(r scenario.Route) bool {
		return r.Unreached == "" && (r.Object == "TraefikService/"+c.name || r.Object == "HTTPRoute/"+c.name)
	})
	if !reachesSplit && bypass {
		// The routes around the split then count, and the release's share is the highest.
		share = max(share, answered[1][canaryImage], answered[3][canaryImage])
	}
	switch fails := answered[0][failed] > 0; {
	case fails && !harming && !noEntry && !bypass && !c.rivalAtRoot:
		t.Errorf("plain requests fail (%v), and the release has only %+v", answered[0], release.Hazards)
	case harming && !c.rivalAtRoot && !slices.ContainsFunc(answered, func(a answers) bool { return a[failed] > 0 }):
		t.Errorf("no request fails, and the release has %+v", release.Hazards)
	case !fails && !harming && !noEntry && (release.Share == nil || math.Abs(*release.Share-share) > tolerance):
		t.Errorf("the canary got %v%%, and the release says %s", share, s.Run("get", c.name))
	}
	t.Logf("plain requests fail: %t", answered[0][failed] > 0)
}

func (a answers) near(other answers) bool {
	return !slices.ContainsFunc(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(other)), func(who string) bool {
		return math.Abs(a[who]-other[who]) > tolerance
	})
}

func send(ctx context.Context, address, host string, probe request) answers {
	ask := func() string {
		sent, _ := http.NewRequestWithContext(ctx, probe.method, address+probe.path, nil)
		sent.Host = host
		if probe.beta {
			sent.Header.Set("X-Beta", "yes")
		}
		response, err := http.DefaultClient.Do(sent)
		if err != nil {
			return err.Error()
		}
		defer func() { _ = response.Body.Close() }()
		var reply node.Reply
		if json.NewDecoder(response.Body).Decode(&reply) != nil || response.StatusCode != http.StatusOK {
			return failed
		}
		return reply.Image
	}
	got := answers{}
	for range requests {
		got[ask()] += 100.0 / requests
	}
	return got
}

func predict(t *testing.T, s *scenario.Scenario, host string, probe request) (answers, scenario.Result) {
	t.Helper()
	args := []string{"trace", host + probe.path, "-X", probe.method, "-n", s.Namespace, "-o", "json"}
	if probe.beta {
		args = append(args, "-H", "x-beta: yes")
	}
	result := s.Run(args...)
	trace := s.Trace(result)
	said := answers{failed: 100}
	for _, b := range trace.Backends {
		if at := slices.IndexFunc(trace.Pods, func(p scenario.PodGroup) bool { return p.Backend == b.Name }); at >= 0 && !b.Mirror {
			said[trace.Pods[at].Images[0]] += *b.Share
			said[failed] -= *b.Share
		}
	}
	// A failure that no backend accounts for is the whole rule's.
	if slices.ContainsFunc(trace.Failures, func(failure string) bool { return !strings.Contains(failure, "%") }) {
		said = answers{failed: 100}
	}
	return said, result
}
