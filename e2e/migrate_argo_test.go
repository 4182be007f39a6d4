package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/load"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// These routers are what an app has before anyone has thought of a Rollout.
const (
	plainVirtualService = `apiVersion: networking.istio.io/v1beta1
kind: VirtualService
metadata: {name: %[1]s}
spec: {hosts: [%[1]s], http: [{name: primary, route: [{destination: {host: %[1]s}}]}]}`
	plainIngress = `apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: %[1]s}
spec:
  ingressClassName: nginx
  rules: [{host: %[1]s.lab, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: %[1]s, port: {number: 80}}}}]}}]`
)

// deployPlainFor runs r's app with one Service, and routers that have one backend.
func deployPlainFor(s *scenario.Scenario, r sample.Rollout) {
	app := r.App()
	app.Route, app.ServiceType = sample.TraefikService, "NodePort"
	s.Deploy(app)
	switch r.Strategy {
	case sample.IstioHost, sample.IstioSubsets:
		s.Apply(fmt.Sprintf(plainVirtualService, r.Name))
	case sample.Nginx:
		s.Apply(fmt.Sprintf(plainIngress, r.Name))
	default:
	}
}

// rolloutManifest has the controller scale down a Deployment that r refers to.
func rolloutManifest(r sample.Rollout) string {
	return strings.Replace(r.YAML(), "  workloadRef:\n", "  workloadRef:\n    scaleDown: onsuccess\n", 1)
}

func migrateRollout(s *scenario.Scenario, r sample.Rollout, flags ...string) []string {
	return append([]string{"migrate", "-f", s.File(r.Name+".yaml", rolloutManifest(r)), "--yes", "--drain", "4s"}, flags...)
}

func ejectRollout(name string) []string { return []string{"eject", name, "--yes", "--drain", "4s"} }

// podsAre fails unless the app has exactly so many pods, all of one image and one kind of workload.
func podsAre(s *scenario.Scenario, app, kind, image string, replicas int) error {
	pods := s.Pods(app)
	for _, pod := range pods {
		if ofRollout := pod.Labels["rollouts-pod-template-hash"] != ""; ofRollout != (kind == "Rollout") || pod.Spec.Containers[0].Image != image {
			return fmt.Errorf("pod %s runs %s with labels %v", pod.Name, pod.Spec.Containers[0].Image, pod.Labels)
		}
	}
	if len(pods) != replicas {
		return fmt.Errorf("it has %d pods", len(pods))
	}
	return nil
}

func awaitRunsOn(s *scenario.Scenario, app, kind, image string, replicas int) {
	s.Eventually(fmt.Sprintf("%s to run on %d pods of a %s with %s", app, replicas, kind, image), func() error {
		return podsAre(s, app, kind, image, replicas)
	})
}

func wantField(t *testing.T, s *scenario.Scenario, object, path, want string) {
	t.Helper()
	if got := s.Kubectl("get", object, "-o", "jsonpath="+path); got != want {
		t.Errorf("%s has %s = %q, want %q", object, path, got, want)
	}
}

func releaseRollout(s *scenario.Scenario, name, image string) {
	s.SetRolloutImage(name, image)
	s.AwaitRollout(name, "Paused")
	s.PromoteRollout(name)
	s.AwaitRollout(name, "Healthy")
}

// No pod has a preStop hook. The control is TestControlArgoEjectByHandLosesRequests.
func TestArgoRoundTripLosesNoRequest(t *testing.T) {
	const delay = "scaleDownDelaySeconds: 10"
	inParallel(t, testArgoRoundTrip, map[string]argoRoundTrip{
		"canary":    {program.Argo19, sample.Rollout{Name: "cart", Strategy: sample.Traefik, WorkloadRef: true, Options: delay}, true},
		"blueGreen": {program.Argo19, sample.Rollout{Name: "cart", Strategy: sample.BlueGreen, Options: delay}, true},
	})
}

func TestArgoRoundTripConformance(t *testing.T) {
	onlyUnderConformance(t)
	inParallel(t, testArgoRoundTrip, map[string]argoRoundTrip{
		"no router": {program.Argo14, sample.Rollout{Name: "cart"}, false},
		// The lab has no nginx: Traefik leads to the same Service. At revision 1, scaleDown is in force.
		"nginx": {program.Argo19, sample.Rollout{Name: "cart", Strategy: sample.Nginx, WorkloadRef: true}, false},
	})
}

type argoRoundTrip struct {
	version program.ID
	rollout sample.Rollout
	release bool
}

func testArgoRoundTrip(t *testing.T, c argoRoundTrip) {
	s := suite.New(t, scenario.Argo(c.version))
	deployPlainFor(s, c.rollout)
	s.Kubectl("autoscale", "deploy/cart", "--min=2", "--max=4")
	const target = "{.spec.scaleTargetRef.apiVersion} {.spec.scaleTargetRef.kind}"
	ports := s.Kubectl("get", "svc/cart", "-o", "jsonpath={.spec.ports}")
	hazards := watchHazards(s)
	traffic := s.Load("cart")

	s.Expect(0, migrateRollout(s, c.rollout)...)

	awaitRunsOn(s, "cart", "Rollout", "cart:1", 2)
	wantField(t, s, "hpa/cart", target, "argoproj.io/v1alpha1 Rollout")
	if c.rollout.WorkloadRef {
		wantField(t, s, "rollout/cart", "{.spec.workloadRef.scaleDown}", "onsuccess")
	}
	if c.rollout.Strategy == sample.Nginx {
		wantField(t, s, "ingress/cart-cart-canary", "{..service.name}", "cart-canary")
	}
	wantText(t, s.Expect(0, migrateRollout(s, c.rollout)...), "Nothing to do")
	t.Log("migrated:", traffic.Report())

	image := "cart:1"
	if c.release {
		image = "cart:2"
		releaseRollout(s, "cart", image)
		awaitRunsOn(s, "cart", "Rollout", image, 2)
		t.Log("released:", traffic.Report())
	}

	s.Expect(0, ejectRollout("cart")...)

	awaitRunsOn(s, "cart", "Deployment", image, 2)
	wantNoLoss(t, s, traffic, load.Rate)
	wantField(t, s, "hpa/cart", target, "apps/v1 Deployment")
	wantField(t, s, "svc/cart", "{.spec.ports}", ports)
	for _, service := range c.rollout.Services() {
		wantField(t, s, "svc/"+service, "{.spec.selector}", `{"app":"cart"}`)
	}
	wantText(t, s.Expect(0, ejectRollout("cart")...), "Nothing to do")
	if raised := hazards(); len(raised) > 0 {
		t.Errorf("a safe round trip raised %+v", raised)
	}
}

func TestControlArgoEjectByHandLosesRequests(t *testing.T) {
	t.Parallel()
	for _, strategy := range []sample.Strategy{sample.Traefik, sample.BlueGreen} {
		t.Run(string(strategy), func(t *testing.T) {
			t.Parallel()
			s := suite.New(t, scenario.Argo(program.Argo19))
			r := sample.Rollout{Name: "cart", Strategy: strategy, WorkloadRef: true}
			s.DeployBeforeRollout(r)
			// Argo Rollouts 1.9 waits for its pods, so a plain apply loses only a race, and seldom. The
			// controls for the way in are those on Istio subsets and with no replicas.
			s.Apply(rolloutManifest(r))
			awaitRunsOn(s, r.Name, "Rollout", r.Name+":1", 2)

			traffic := s.Load(r.Name)
			s.Kubectl("delete", "rollout", r.Name)
			s.Scale(r.Name, 2)
			s.AwaitAvailable(r.Name)
			report := s.Settle(traffic)
			t.Log("kubectl delete and scale:", report)
			if report.Failed == 0 {
				t.Error("no request was lost, so an eject that loses none proves nothing")
			}
		})
	}
}

// The manifests leave replicas out, and each eject follows an abort.
func TestArgoOnIstioNeverRoutesToTooFewPods(t *testing.T) {
	t.Parallel()
	scenario.EachArgo(t, func(t *testing.T, stack lab.Stack) {
		stack.Traefik = ""
		start, wait := suite.New(t, stack).Parallel()
		defer wait()
		for _, r := range []sample.Rollout{
			{Name: "host", Strategy: sample.IstioHost},
			{Name: "subsets", Strategy: sample.IstioSubsets, WorkloadRef: true},
		} {
			r.Replicas, r.OmitReplicas = new(3), true
			start(r.Name, func(t *testing.T, s *scenario.Scenario) {
				observed := func(args []string, kind string) {
					t.Helper()
					seen := s.ObserveIstio(r.Name, 3)
					s.Expect(0, args...)
					awaitRunsOn(s, r.Name, kind, r.Name+":1", 3)
					if short := seen(); len(short) > 0 {
						t.Errorf("during %s: %q", args[0], short)
					}
				}
				deployPlainFor(s, r)
				observed(migrateRollout(s, r), "Rollout")

				s.SetRolloutImage(r.Name, r.Name+":2")
				s.AwaitRollout(r.Name, "Paused")
				wantField(t, s, "virtualservices.networking.istio.io/"+r.Name, "{.spec..weight}", "50 50")
				wantText(t, s.Expect(1, ejectRollout(r.Name)...), "mid-release")
				s.PatchRolloutStatus(r.Name, `{"abort": true}`)
				s.AwaitRollout(r.Name, "Degraded")

				observed(ejectRollout(r.Name), "Deployment")
			})
		}
	})
}

func TestControlPlainApplyEmptiesAnIstioSubset(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Argo: program.Argo14})
	r := sample.Rollout{Name: "cart", Strategy: sample.IstioSubsets}
	s.DeployBeforeRollout(r)
	seen := s.ObserveIstio("cart", 2)

	s.Apply(r.YAML())
	s.AwaitRollout("cart", "Healthy")

	short := seen()
	t.Log(short)
	if !strings.Contains(strings.Join(short, "\n"), "has 0 ready pods") {
		t.Error("the observer saw no empty subset, so its silence proves nothing")
	}
}
