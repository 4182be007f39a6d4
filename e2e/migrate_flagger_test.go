package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/load"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// flaggerRoute is a router under Flagger, and how an app and its Canary use it.
type flaggerRoute struct {
	stack    lab.Stack
	route    sample.Route
	provider string
	// objects are the app's own for that router, with APP for its name.
	objects string
}

func onTraefik(version program.ID) flaggerRoute {
	return flaggerRoute{stack: scenario.Flagger(version), provider: "traefik"}
}

func onGateway() flaggerRoute {
	return flaggerRoute{stack: lab.Stack{Flagger: program.Flagger144, Traefik: program.Traefik3}, route: sample.HTTPRoute, provider: "gatewayapi:v1"}
}

func onIstio() flaggerRoute {
	return flaggerRoute{stack: lab.Stack{Flagger: program.Flagger144}, route: sample.NoRoute, provider: "istio", objects: `
apiVersion: networking.istio.io/v1beta1
kind: VirtualService
metadata: {name: APP}
spec: {hosts: [APP], http: [{route: [{destination: {host: APP}}]}]}
`}
}

// onIngress has Traefik lead straight to the Service, as nginx or kube-proxy would.
func onIngress(provider string) flaggerRoute {
	return flaggerRoute{stack: scenario.Flagger(program.Flagger144), route: sample.NoRoute, provider: provider, objects: `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: APP, annotations: {kubernetes.io/ingress.class: nginx}}
spec: {rules: [{host: APP.lab, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: APP, port: {number: 80}}}}]}}]}
---
apiVersion: traefik.io/v1alpha1
kind: IngressRoute
metadata: {name: APP}
spec: {entryPoints: [web], routes: [{kind: Rule, match: "Host(` + "`APP.lab`" + `)", services: [{name: APP, port: 80}]}]}
`}
}

func (r flaggerRoute) deploy(s *scenario.Scenario, app string) {
	s.Deploy(sample.App{Name: app, Route: r.route})
	if r.objects == "" {
		return
	}
	s.Apply(strings.ReplaceAll(r.objects, "APP", app))
	if r.stack.Traefik != "" {
		s.AwaitAnswer(app)
	}
}

func (r flaggerRoute) canary(app string) string {
	manifest := sample.Canary{Name: app, Provider: r.provider, Gateway: r.route == sample.HTTPRoute, StepWeights: []int{50}}.YAML()
	if r.provider == "nginx" {
		manifest += "  ingressRef: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: " + app + "}\n"
	}
	return manifest
}

func (r flaggerRoute) migrate(s *scenario.Scenario, app string) []string {
	return []string{"migrate", "-f", s.File(app+".yaml", r.canary(app))}
}

// adopt leaves the app as Flagger builds it by plain apply.
func (r flaggerRoute) adopt(s *scenario.Scenario, app string) {
	r.deploy(s, app)
	s.Apply(r.canary(app))
	s.AwaitPhase(app, "Initialized")
	s.AwaitPodsGone(app)
	if r.stack.Traefik != "" {
		s.AwaitAnswer(app)
	}
}

// withShortDrain adds --yes, and a drain of twice Traefik's throttle.
func withShortDrain(command []string, flags ...string) []string {
	return slices.Concat(command, []string{"--yes", "--drain", "4s"}, flags)
}

func jsonPath(s *scenario.Scenario, object, path string) string {
	return s.Kubectl("get", object, "-o", "jsonpath={"+path+"}")
}

// servedBy checks which pods the app's Service selects, and that the others are gone.
func servedBy(s *scenario.Scenario, app, serving, gone string) error {
	if selected := jsonPath(s, "svc/"+app, ".spec.selector.app"); selected != serving {
		return fmt.Errorf("the Service selects %s", selected)
	}
	if up, left := len(s.Pods(serving)), len(s.Pods(gone)); up != 2 || left > 0 {
		return fmt.Errorf("%s has %d pods, and %s has %d", serving, up, gone, left)
	}
	return nil
}

func underFlagger(s *scenario.Scenario, app string) error {
	return servedBy(s, app, app+"-primary", app)
}

func outOfFlagger(s *scenario.Scenario, app string) error {
	return servedBy(s, app, app, app+"-primary")
}

func awaitPods(s *scenario.Scenario, app string, state func(*scenario.Scenario, string) error) {
	s.Eventually("the pods of "+app+" to settle", func() error { return state(s, app) })
}

// addPreStop gives a primary the hook that Flagger's own promotion needs. The promotion then takes
// it away again, so that it hides nothing of an eject.
func addPreStop(s *scenario.Scenario, primary string) {
	s.Kubectl("patch", "deploy/"+primary, "--type=json", "-p",
		`[{"op": "add", "path": "/spec/template/spec/containers/0/lifecycle", "value": {"preStop": {"sleep": {"seconds": 15}}}}]`)
	s.AwaitAvailable(primary)
}

// awaitSteady waits until Traefik no longer routes to pods that have just gone.
func awaitSteady(s *scenario.Scenario, app string) {
	s.Eventually("Traefik to catch up", func() error {
		if report := s.Settle(s.Load(app)); report.Failed > 0 {
			return fmt.Errorf("%s", report)
		}
		return nil
	})
}

// The controls are TestControlPlainApplyLosesRequests and TestControlPlainFlagger.
func TestFlaggerInReleaseAndOutLoseNoRequest(t *testing.T) {
	t.Parallel()
	testFlaggerRoundTrip(t, onTraefik(program.Flagger144))
}

func TestFlaggerRoundTripConformance(t *testing.T) {
	onlyUnderConformance(t)
	inParallel(t, testFlaggerRoundTrip, map[string]flaggerRoute{"1.31 on Traefik": onTraefik(program.Flagger131), "1.44 on Gateway API": onGateway()})
}

func testFlaggerRoundTrip(t *testing.T, r flaggerRoute) {
	r.stack.StockTraefik = true
	s := suite.New(t, r.stack)
	r.deploy(s, "cart")
	before, hazards, traffic := inventory(t, s, "cart"), watchHazards(s), s.Load("cart")

	s.Expect(0, append(r.migrate(s, "cart"), "--yes")...)
	awaitPods(s, "cart", underFlagger)
	wantText(t, s.Expect(0, withShortDrain(r.migrate(s, "cart"))...), "Nothing to do")
	wantNoLoss(t, s, traffic, load.Rate)

	if err := s.Lab.SetTraefikCertificate(t.Context()); err != nil {
		t.Fatal(err)
	}
	addPreStop(s, "cart-primary")
	awaitSteady(s, "cart")
	traffic = s.Load("cart")
	s.SetImage("cart", "cart:2")
	s.AwaitPhase("cart", "Succeeded")
	awaitPods(s, "cart", underFlagger)
	if hook := jsonPath(s, "deploy/cart-primary", "..lifecycle"); hook != "" {
		t.Fatalf("the primary still has a hook: %s", hook)
	}
	t.Logf("after the release: %s", traffic.Report())
	if raised := hazards(); len(raised) > 0 {
		t.Errorf("a safe migration and a healthy release raised %+v", raised)
	}

	s.Expect(0, "eject", "cart", "--yes")
	awaitPods(s, "cart", outOfFlagger)
	wantText(t, s.Expect(0, "eject", "cart", "--yes"), "Nothing to do")
	wantNoLoss(t, s, traffic, load.Rate)
	if image := jsonPath(s, "deploy/cart", ".spec.template.spec.containers[0].image"); image != "cart:2" {
		t.Errorf("the Deployment came back on %s", image)
	}
	wantSameObjects(t, inventory(t, s, "cart"), before)
}

// wantSameObjects compares kinds and names alone, since Flagger spells out a route's defaults.
func wantSameObjects(t *testing.T, got, want []string) {
	t.Helper()
	names := func(lines []string) (names []string) {
		for _, line := range lines {
			name, _, _ := strings.Cut(line, " {")
			names = append(names, name)
		}
		return names
	}
	if err := differences(names(got), names(want)); err != nil {
		t.Error(err)
	}
}

func (r flaggerRoute) survivingMigrate(soak bool) survivalPlan {
	return survivalPlan{
		stack: r.stack, soak: soak, istio: r.provider == "istio", switchStage: "Switch Service",
		deploy: r.deploy, command: r.migrate, resumed: underFlagger, undone: outOfFlagger,
	}
}

func (r flaggerRoute) survivingEject() survivalPlan {
	return survivalPlan{
		stack: r.stack, soak: true, istio: r.provider == "istio", switchStage: "Switch Service",
		deploy: r.adopt, resumed: outOfFlagger, undone: underFlagger,
		command: func(_ *scenario.Scenario, app string) []string { return []string{"eject", app} },
	}
}

func TestFlaggerSurvivesAtEveryStage(t *testing.T) {
	for name, plan := range map[string]survivalPlan{
		"migrate-traefik": onTraefik(program.Flagger144).survivingMigrate(false),
		"eject-traefik":   onTraefik(program.Flagger144).survivingEject(),
		"migrate-1.31":    onTraefik(program.Flagger131).survivingMigrate(true),
		"migrate-gateway": onGateway().survivingMigrate(true),
		"eject-gateway":   onGateway().survivingEject(),
		"migrate-istio":   onIstio().survivingMigrate(true),
		"eject-istio":     onIstio().survivingEject(),
		"migrate-nginx":   onIngress("nginx").survivingMigrate(true),
		"eject-nginx":     onIngress("nginx").survivingEject(),
		"migrate-plain":   onIngress("kubernetes").survivingMigrate(true),
		"eject-plain":     onIngress("kubernetes").survivingEject(),
	} {
		t.Run(name, func(t *testing.T) { testSurvival(t, plan) })
	}
}
