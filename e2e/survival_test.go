package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/load"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// lightRate is the load on each app of a scenario that has many.
const lightRate = 20

// survivalPlan is one way in or out. Its functions are called for many apps at once, and every
// object of an app must be named APP or APP-SOMETHING.
type survivalPlan struct {
	stack lab.Stack
	// soak leaves the plan to `make soak`.
	soak bool
	// unloaded is for an app that Traefik does not lead to.
	unloaded bool
	// deploy returns once the app serves.
	deploy func(s *scenario.Scenario, app string)
	// command is migrate or eject, to which the driver adds --yes and --drain.
	command func(s *scenario.Scenario, app string) []string
	// resumed and undone, if set, must come to hold. Apart from them, a resumed app must end up
	// like one that was never interrupted, and an undone one as it was.
	resumed, undone func(s *scenario.Scenario, app string) error
}

// testSurvival strikes a plan at each of its stages: with a kill and then a resume, with a kill and then
// an undo, and in the soak by cutting the API server off. `make soak` runs the tests named "Survives".
func testSurvival(t *testing.T, plan survivalPlan) {
	t.Helper()
	ways := []string{"resume", "undo"}
	if os.Getenv("SIGNALBOX_SOAK") != "" {
		ways = append(ways, "cut")
	} else if plan.soak {
		t.Skip("`make soak` runs this")
	}
	s := suite.New(t, plan.stack)
	s.GiveTraefikACertificate()
	const whole = "whole"
	plan.deploy(s, whole)
	listed := s.Expect(0, append(plan.command(s, whole), "--dry-run")...)
	stages := len(regexp.MustCompile(`(?m)^  \d+\. `).FindAllString(listed.Stdout, -1))
	if stages == 0 {
		t.Fatalf("the plan has no stages: %s", listed)
	}

	start, wait := s.Beside()
	defer wait()
	for stage := 1; stage <= stages; stage++ {
		for _, way := range ways {
			app := fmt.Sprint(way, stage)
			start(app, func(t *testing.T, s *scenario.Scenario) {
				plan.survive(t, s, app, fmt.Sprintf("[%d/%d]", stage, stages), way, whole)
			})
		}
	}
	s.Expect(0, plan.args(s, whole)...)
}

func (p survivalPlan) args(s *scenario.Scenario, app string) []string {
	return append(p.command(s, app), "--yes", "--drain", "4s")
}

func (p survivalPlan) survive(t *testing.T, s *scenario.Scenario, app, stage, way, whole string) {
	p.deploy(s, app)
	before, args := inventory(t, s, app), p.args(s, app)
	var traffic *load.Load
	if !p.unloaded {
		traffic = s.LoadAt(lightRate, app)
	}

	killed := strike(t, s, stage, way, args)
	holds, want := p.resumed, func() []string { return inventory(t, s, whole) }
	if way == "undo" {
		args = append(args, "--undo")
		// A kill in the last stage can come after the journal has gone, and leave nothing to undo.
		if strings.HasPrefix(stage, "[1/") || slices.Contains(inventory(t, s, app), "ConfigMap APP.migration") {
			holds, want = p.undone, func() []string { return before }
		}
	}
	again := s.Expect(0, args...)

	s.Eventually("nothing to be left behind", func() error {
		if err := differences(inventory(t, s, app), want()); err != nil {
			return fmt.Errorf("%w\nkilled: %s\nthen: %s", err, killed, again)
		}
		return nil
	})
	if holds != nil {
		s.Eventually("the plan's end state", func() error { return holds(s, app) })
	}
	if left := inventory(t, s, app); slices.ContainsFunc(left, func(line string) bool { return strings.Contains(line, ".migration") }) {
		t.Errorf("a journal or a Lease is left: %q", left)
	}
	if traffic != nil {
		wantNoLoss(t, s, traffic, lightRate)
	}
}

// strike returns once the run has ended. One that is cut off goes on by itself, unless it loses its Lease.
func strike(t *testing.T, s *scenario.Scenario, stage, way string, args []string) scenario.Result {
	t.Helper()
	if way != "cut" {
		return s.SignalAt(stage, os.Kill, args...).Wait()
	}
	relay := startRelay(t, s)
	result := s.StrikeAt(stage, func(*scenario.Process) {
		relay.Cut()
		time.AfterFunc(outage, relay.Mend)
	}, append(slices.Clone(args), "--server", relay.URL)...).Wait()
	if result.ExitCode != 0 {
		t.Logf("it stopped: %s", result.Stderr)
		wantText(t, result, "the Lease could not be renewed")
	}
	return result
}

// wantNoLoss stops traffic after three more seconds' worth, which outlasts Traefik's throttle.
func wantNoLoss(t *testing.T, s *scenario.Scenario, traffic *load.Load, rate int) load.Report {
	t.Helper()
	s.AwaitRequests(traffic, 3*rate)
	report := traffic.Stop()
	if t.Log(report); report.Failed > 0 {
		t.Errorf("requests were lost: %s", report)
	}
	return report
}

func differences(got, want []string) error {
	without := func(lines, others []string) []string {
		return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
	}
	if extra, missing := without(got, want), without(want, got); len(extra)+len(missing) > 0 {
		return fmt.Errorf("unwanted:\n  %s\nmissing:\n  %s", strings.Join(extra, "\n  "), strings.Join(missing, "\n  "))
	}
	return nil
}

// inventory lists an app's objects, each with its owners and what decides where traffic goes.
// The app's name and Argo's hash are masked, so that two apps compare.
func inventory(t *testing.T, s *scenario.Scenario, app string) (lines []string) {
	t.Helper()
	hash := regexp.MustCompile(`(pod-template-hash":)"\w+"`)
	for resource, field := range map[string]string{
		"configmaps.v1.": "", "secrets.v1.": "", "leases.v1.coordination.k8s.io": "",
		"services.v1.": "spec.selector", "deployments.v1.apps": "spec.replicas",
		"horizontalpodautoscalers.v2.autoscaling": "spec.scaleTargetRef", "ingresses.v1.networking.k8s.io": "spec",
		"canaries.v1beta1.flagger.app": "spec", "rollouts.v1alpha1.argoproj.io": "spec.strategy",
		"traefikservices.v1alpha1.traefik.io": "spec", "traefikservices.v1alpha1.traefik.containo.us": "spec",
		"virtualservices.v1beta1.networking.istio.io": "spec", "destinationrules.v1beta1.networking.istio.io": "spec",
		"httproutes.v1.gateway.networking.k8s.io": "spec",
	} {
		for _, object := range objectsOf(t, s, resource, app) {
			line := object.GetKind() + " " + object.GetName()
			for _, owner := range object.GetOwnerReferences() {
				line += " of " + owner.Kind + " " + owner.Name
			}
			if value, has, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(field, ".")...); has {
				encoded, _ := json.Marshal(value) //nolint:errchkjson // it came from JSON
				line += " " + hash.ReplaceAllString(string(encoded), `$1"HASH"`)
			}
			lines = append(lines, strings.ReplaceAll(line, app, "APP"))
		}
	}
	slices.Sort(lines)
	return lines
}

// objectsOf lists an app's objects of a resource such as "deployments.v1.apps".
func objectsOf(t *testing.T, s *scenario.Scenario, resource, app string) []unstructured.Unstructured {
	t.Helper()
	gvr, _ := schema.ParseResourceArg(resource)
	list, err := s.Cluster.Dynamic.Resource(*gvr).Namespace(s.Namespace).List(t.Context(), metav1.ListOptions{})
	if err != nil {
		t.Fatalf("list %s: %v", resource, err)
	}
	return slices.DeleteFunc(list.Items, func(object unstructured.Unstructured) bool {
		name := object.GetName()
		return name != app && !strings.HasPrefix(name, app+"-") && !strings.HasPrefix(name, app+".")
	})
}
