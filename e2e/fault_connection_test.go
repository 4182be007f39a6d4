package e2e_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
	"github.com/signalbox-console/signalbox/e2e/terminal"
)

func startRelay(t *testing.T, s *scenario.Scenario) *lab.Relay {
	t.Helper()
	relay, err := s.Cluster.StartRelay(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(relay.Stop)
	return relay
}

// awaitStale also makes sure that writes are off. That it takes under 10 s is
// tested in kube/feed, on a simulated clock.
func awaitStale(t *testing.T, console *terminal.Terminal) {
	t.Helper()
	began := time.Now()
	console.WaitForMatch(`stale \d+[sm]`)
	t.Log("stale after", time.Since(began).Round(time.Second/10))
	console.Press("m")
	console.WaitFor("The data is stale, so writes are off")
}

func awaitRecovery(console *terminal.Terminal) {
	console.WaitForMatch(`(?s)· live.*gap ends after \d+[sm]`)
}

// The release ends during the outage. The stale router object then sends traffic to a canary that,
// according to the fresh lists, has no pods.
func TestFaultTheNetworkFailsInMidRelease(t *testing.T) {
	t.Parallel()
	s := suite.New(t, flaggerWithoutProxy())
	s.Deploy(sample.App{Name: "cart", Route: sample.NoRoute})
	s.Adopt(sample.Canary{Name: "cart", Provider: "traefik", StepWeights: []int{20}})
	s.SetImage("cart", "cart:2")

	cut, hung := startRelay(t, s), startRelay(t, s)
	var consoles []*terminal.Terminal
	var checks []*scenario.Process
	for _, relay := range []*lab.Relay{cut, hung} {
		checks = append(checks, s.Start("check", "--for", "10m", "-o", "json", "--server", relay.URL))
		consoles = append(consoles, s.Terminal(140, 60, "cart", "--server", relay.URL))
	}
	for _, console := range consoles {
		console.WaitFor("→ canary 20%")
	}
	cut.Cut()
	hung.Hang()
	for _, console := range consoles {
		awaitStale(t, console)
	}
	wantText(t, s.Expect(3, "abort", "cart", "--yes", "--server", cut.URL), "cannot reach the cluster")
	wantText(t, s.Expect(3, "check", "--request-timeout=1s", "--server", hung.URL), "no answer in time")

	s.AwaitPhase("cart", "Succeeded")
	s.AwaitPodsGone("cart")
	cut.Restore()
	hung.Restore()
	for i, console := range consoles {
		awaitRecovery(console)
		console.WaitFor("Succeeded")
		checks[i].Signal(os.Interrupt)
		if report := s.Report(checks[i].Wait()); len(report.Items) != 1 || len(report.Items[0].Hazards) > 0 {
			t.Errorf("want one release and no hazard, got %+v", report)
		}
	}
	wantNoWrites(t, s)
}

func TestFaultTheFirstFrameDoesNotWaitForTheServer(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{})
	relay := startRelay(t, s)
	relay.Hang()
	console := s.Terminal(100, 30, "cart", "--server", relay.URL)
	console.WaitFor("connecting")
	relay.Cut()
	if status := console.Wait(); status != 3 || !strings.Contains(console.Screen(), "cannot reach the cluster") {
		t.Errorf("exit status %d:\n%s", status, console.Screen())
	}
	wantRestored(t, console)
}

// These faults share a cluster of their own, which has no controller.
func TestFaultTheServerChanges(t *testing.T) {
	t.Parallel()
	s := suite.NewPrivate(t, lab.Options{NoFlagger: true, Argo: true, NoControllers: true}, lab.Stack{})
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	console := s.Terminal(140, 40)
	console.WaitFor("No releases in namespace")

	t.Log("a CRD appears")
	must(s.Cluster.InstallKinds(t.Context(), lab.Kind{Group: "flagger.app", Version: "v1beta1", Kind: "Canary"}))
	s.Apply(sample.App{Name: "cart"}.YAML(), sample.Canary{Name: "cart", Provider: "traefik"}.YAML())
	console.WaitFor("cart")

	t.Log("a malformed Canary affects only its own row")
	s.Apply("{apiVersion: flagger.app/v1beta1, kind: Canary, metadata: {name: broken}, spec: {analysis: {stepWeight: many}}}")
	console.WaitForMatch(`broken .*malformed`)
	for _, release := range s.Report(s.Expect(3, "check", "-o", "json")).Items {
		if hasGaps := len(release.Unknown) > 0; hasGaps != (release.Name == "broken") {
			t.Errorf("%s has the gaps %v", release.Name, release.Unknown)
		}
	}

	t.Log("the server restarts")
	console.Press("/", "c", "a", "r", "t", "enter", "enter")
	console.WaitFor("o objects")
	s.Cluster.StopAPIServer()
	awaitStale(t, console)
	must(s.Cluster.StartAPIServer(t.Context()))
	awaitRecovery(console)

	t.Log("the CRD vanishes, and comes back")
	console.Press("q")
	s.Kubectl("delete", "crd", "canaries.flagger.app")
	console.WaitForMatch(`(?s)· live.*No releases in namespace`)
	must(s.Cluster.InstallCRDs(t.Context(), program.FlaggerCRDs))
	s.Apply(sample.Canary{Name: "cart-again", Provider: "traefik"}.YAML())
	console.WaitFor("cart-again")
}
