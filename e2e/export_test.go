package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

func TestTheAlertRulesPassPromtool(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{})
	rules := s.File("signalbox.rules.yaml", s.Expect(0, "export", "manifests", "--rules-only").Stdout)
	tests, err := os.ReadFile("testdata/alerts.test.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{{"check", "rules", "--lint-fatal", rules}, {"test", "rules", s.File("alerts.test.yaml", string(tests))}} {
		if out, err := s.Lab.Promtool(t.Context(), args...); err != nil || !strings.Contains(out, "SUCCESS") {
			t.Errorf("%v\n%s", err, out)
		}
	}
}

// watched is a cluster with both servers installed and running from the image, and no console.
type watched struct {
	*scenario.Scenario
	t         *testing.T
	gate      *scenario.Container
	exporters []*scenario.Container
	receiver  *lab.Receiver
}

const maxWait = 15 * time.Second

// installRestricted applies both installs where the restricted level is enforced.
func installRestricted(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	s.Apply(`{apiVersion: v1, kind: Namespace, metadata: {name: signalbox}}`)
	s.Kubectl("label", "namespace", "signalbox", "pod-security.kubernetes.io/enforce=restricted")
	s.Eventually("the control, a plain pod, to be refused", func() error {
		out, err := s.Lab.Kubectl(t.Context(), "", "run", "plain", "--image=plain", "-n", "signalbox", "--dry-run=server")
		if err == nil || !strings.Contains(err.Error(), `violates PodSecurity "restricted`) {
			return errors.Join(errors.New(out), err)
		}
		return nil
	})
	s.Apply(s.Expect(0, "gate", "manifests", "--network-policy", s.Namespace).Stdout)
	s.Apply(s.Expect(0, "export", "manifests", "--max-wait", maxWait.String()).Stdout)
	s.Eventually("two pods of each server to be admitted", func() error {
		pods, err := s.Client.CoreV1().Pods(scenario.InstallNamespace).List(t.Context(), metav1.ListOptions{})
		if err == nil && len(pods.Items) != 4 {
			return errors.New(s.Kubectl("events", "-n", "signalbox"))
		}
		return err
	})
	for _, server := range []string{"gate", "export"} {
		manifests := s.File(server+".yaml", s.Expect(0, server, "manifests").Stdout)
		removed := s.Kubectl("delete", "-n", "signalbox", "-l", "!kubernetes.io/metadata.name", "-f", manifests, "--dry-run=server", "-o", "name")
		if strings.Contains(removed, "namespace/") || !strings.Contains(removed, "deployment.apps/signalbox-"+server) {
			t.Errorf("an uninstall would delete:\n%s", removed)
		}
	}
}

func startWatched(t *testing.T) *watched {
	t.Helper()
	s := suite.NewPrivate(t, lab.Options{}, lab.Stack{Flagger: program.Flagger144, Traefik: program.Traefik2, Prometheus: true})
	installRestricted(t, s)
	image := s.UnpackImage()
	// The second exporter has a user such as OpenShift would pick.
	w := &watched{Scenario: s, t: t, gate: image.Run("signalbox-gate", ""), exporters: []*scenario.Container{
		image.Run("signalbox-export", ""), image.Run("signalbox-export", "1000680000:0"),
	}}
	rules := s.Kubectl("get", "configmap/signalbox-alerts", "-n", "signalbox", "-o", `jsonpath={.data.signalbox\.rules\.yaml}`)
	err := s.Lab.ScrapeExporters(t.Context(), w.exporters[0].Address, w.exporters[1].Address)
	if err == nil {
		w.receiver, err = s.Lab.StartAlertmanager(t.Context(), s.File("signalbox.rules.yaml", rules))
	}
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func (w *watched) sent(name, status string) []lab.Alert {
	return slices.DeleteFunc(w.receiver.Alerts(), func(a lab.Alert) bool { return a.Labels["alertname"] != name || a.Status != status })
}

// awaitAlert runs cause, waits for one more notification of an alert, and logs how long that took.
func (w *watched) awaitAlert(name, status string, cause func()) lab.Alert {
	w.t.Helper()
	before, began := len(w.sent(name, status)), time.Now()
	cause()
	w.Eventually(name+" to be "+status, func() error {
		if len(w.sent(name, status)) == before {
			return fmt.Errorf("the receiver has %v, and an exporter logged:\n%s", w.receiver.Alerts(), w.exporters[0].Output())
		}
		return nil
	})
	w.t.Logf("%s was %s after %.1f s", name, status, time.Since(began).Seconds())
	return w.sent(name, status)[before]
}

func (w *watched) awaitSeries(query string) {
	w.t.Helper()
	w.Eventually(query, func() error {
		samples, err := w.Lab.QueryPrometheus(w.t.Context(), query)
		if err == nil && len(samples) == 0 {
			return errors.New("there is no such series")
		}
		return err
	})
}

// awaitStored waits until both exporters have given cart's side those ready pods for longer than a step of a range query.
func (w *watched) awaitStored(role string, ready int) {
	w.t.Helper()
	series := fmt.Sprintf(`signalbox_backend_ready_pods{release="cart", role=%q}`, role)
	w.awaitSeries(fmt.Sprintf("count(%s == %d and %[1]s offset 6s == %[2]d) == 2", series, ready))
}

func (w *watched) approveTo(weight int) {
	w.t.Helper()
	w.AwaitState("cart", "waiting")
	w.Expect(0, "approve", "cart", "--yes")
	w.AwaitWeight("cart", weight)
}

func TestWithNoConsoleOpenFaultsPageAndTheRunIsKept(t *testing.T) {
	t.Parallel()
	w := startWatched(t)
	hook := sample.Webhook{Name: "step", Type: "confirm-traffic-increase", URL: "http://" + w.gate.Address + "/v1/confirm-traffic-increase"}
	w.Deploy(sample.App{Name: "cart"})
	w.Deploy(sample.App{Name: "search"})
	w.Apply(sample.Canary{Name: "search", StepWeights: []int{20, 40}}.YAML())
	w.Adopt(sample.Canary{Name: "cart", StepWeights: []int{20, 40, 60, 80}, Threshold: 100, Webhooks: []sample.Webhook{hook}})
	w.AwaitPhase("search", "Initialized")
	w.SetImage("search", "search:2")
	w.SetImage("cart", "cart:2")

	w.AwaitState("cart", "waiting")
	waiting := w.awaitAlert("SignalboxGateWaiting", "firing", func() {})
	if got := waiting.Labels["gate"]; got != "confirm-traffic-increase" {
		t.Errorf("the alert names gate %q", got)
	}
	w.awaitAlert("SignalboxGateWaiting", "resolved", func() { w.approveTo(20) })

	harming := w.awaitAlert("SignalboxHarming", "firing", func() { w.Scale("cart", 0) })
	console := w.Terminal(100, 30, strings.Fields(harming.Annotations["command"])[1:]...)
	console.WaitForMatch(`(?s)cart.*no ready.*STEP`)
	console.Press("ctrl+c")
	w.awaitAlert("SignalboxHarming", "resolved", func() { w.Scale("cart", 3) })
	if got := w.sent("SignalboxHarming", "firing"); len(got) != 1 || got[0].Labels["code"] != "empty-backend" {
		t.Errorf("two exporters should page once, for empty-backend: %v", got)
	}

	w.awaitStored("canary", 3)
	w.approveTo(40)
	w.awaitSeries(`count(signalbox_release_step{release="cart"} == 2) == 2`)
	w.Scale("cart-primary", 4)
	w.awaitStored("stable", 4)
	w.approveTo(60)
	w.awaitSeries(`count(signalbox_release_step{release="cart"} == 3) == 2`)
	w.Scale("cart", 1)
	w.checkHistory()

	w.AwaitPhase("search", "Succeeded")
	w.checkExporters()
	for _, alert := range w.receiver.Alerts() {
		if alert.Labels["release"] != "cart" && alert.Labels["alertname"] != "SignalboxExporterGone" {
			t.Errorf("a false alarm: %v", alert)
		}
	}
	w.checkOutage()
}

// checkHistory opens cart at step 3, when its pods no longer show what steps 1 and 2 had.
func (w *watched) checkHistory() {
	console := w.Terminal(100, 30, "cart")
	console.WaitForMatch(`1 +20% +20% .*2/2 +3/3 .*empty-backend.*\n.*2 +40% +40% .*4/4 +3/3`)
	w.t.Log("\n" + console.Screen())
	console.Press("ctrl+c")
	w.Eventually("the timeline to have the run", func() error {
		timeline := w.Expect(0, "timeline", "cart").Stdout
		for _, want := range []string{"empty-backend raised (critical)", "empty-backend ended", "step 2: canary 40%; ready 4/4 stable, 3/3 canary"} {
			if !strings.Contains(timeline, want) {
				return fmt.Errorf("no %q in:\n%s", want, timeline)
			}
		}
		return nil
	})
	if control := w.Report(w.Expect(0, "get", "cart", "-o", "json", "--prometheus", "off")).Items[0].Steps[0]; control.CanaryReady != nil {
		w.t.Errorf("without Prometheus, step 1 had %d ready", *control.CanaryReady)
	}
}

// checkExporters sees that the printed role is enough and only read, and then kills them one after the other.
func (w *watched) checkExporters() {
	w.awaitSeries(`min(signalbox_source_up) == 1`)
	queried := false
	for _, request := range w.Audit("system:serviceaccount:signalbox:signalbox-export") {
		queried = queried || request.ObjectRef.Subresource == "proxy"
		if !slices.Contains([]string{"get", "list", "watch"}, request.Verb) || request.ObjectRef.Resource == "secrets" {
			w.t.Errorf("the exporter sent %s %s", request.Verb, request.URI)
		}
	}
	if log := w.exporters[0].Output() + w.exporters[1].Output(); !queried || strings.Contains(log, "cannot see") {
		w.t.Errorf("queried Prometheus: %t; logged:\n%s", queried, log)
	}

	w.exporters[0].Kill()
	w.awaitSeries(`up{job="signalbox"} offset 20s == 0`)
	if got := w.sent("SignalboxExporterGone", "firing"); len(got) > 0 {
		w.t.Errorf("one exporter is left, and yet: %v", got)
	}
	w.awaitAlert("SignalboxExporterGone", "firing", w.exporters[1].Kill)
	w.awaitAlert("SignalboxExporterGone", "resolved", w.exporters[0].Restart)
}

// checkOutage scrapes the exporter itself, since the lab reaches Prometheus through the API server.
func (w *watched) checkOutage() {
	const ready = `signalbox_backend_ready_pods{namespace="%s",release="search",kind="Canary",role="stable"} 2`
	await := func(want string, hasCounts bool) {
		w.Eventually("the exporter to say "+want, func() error {
			metrics, err := lab.Scrape(w.t.Context(), w.exporters[0].Address)
			if err == nil && (!strings.Contains(metrics, want) || strings.Contains(metrics, "\nsignalbox_backend_") != hasCounts) {
				return errors.New(metrics)
			}
			return err
		})
	}
	await(fmt.Sprintf(ready, w.Namespace), true)
	w.Cluster.StopAPIServer()
	await(`signalbox_source_up{source="canaries.flagger.app"} 0`, false)
	if err := w.Cluster.StartAPIServer(w.t.Context()); err != nil {
		w.t.Fatal(err)
	}
	await(fmt.Sprintf(ready, w.Namespace), true)
}
