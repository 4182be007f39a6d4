package e2e_test

import (
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// Its control is TestControlPlainApplyLosesRequests.
func TestMigrateLosesNoRequest(t *testing.T) {
	t.Parallel()
	scenario.EachFlagger(t, func(t *testing.T, stack lab.Stack) {
		s := suite.New(t, stack)
		s.Deploy(sample.App{Name: "cart"})
		manifest := s.File("canary.yaml", sample.Canary{Name: "cart", Provider: "traefik", StepWeights: []int{50}}.YAML())
		hazards := watchHazards(s)
		traffic := s.Load("cart")

		s.Expect(0, "migrate", "-f", manifest, "--yes")

		s.AwaitPodsGone("cart")
		report := s.Settle(traffic)
		if t.Log(report); report.Failed > 0 {
			t.Errorf("the migration lost requests: %s", report)
		}
		if owner := s.Kubectl("get", "deploy/cart-primary", "svc/cart-primary", "-o", "jsonpath={..ownerReferences[*].kind}"); owner != "Canary Canary" {
			t.Errorf("the primary and its Service are owned by %q", owner)
		}
		wantText(t, s.Expect(0, "migrate", "-f", manifest, "--yes"), "Nothing to do")

		s.SetImage("cart", "cart:2")
		s.AwaitPhase("cart", "Succeeded")
		s.AwaitPodsGone("cart")
		if after := s.Settle(s.Load("cart")); after.Images["cart:2"] == 0 || after.Images["cart:1"] > 0 {
			t.Errorf("after the next release: %s", after)
		}
		if raised := hazards(); len(raised) > 0 {
			t.Errorf("a safe migration and a healthy release raised %+v", raised)
		}
	})
}

func TestMigrateNeverSwitchesToPodsThatAreNotReady(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	s.Deploy(sample.App{Name: "cart"})
	// The old pods keep serving, while every pod made from the template now fails.
	s.Kubectl("rollout", "pause", "deploy/cart")
	s.SetImage("cart", "cart:unpullable")
	traffic := s.Load("cart")

	manifest := s.File("canary.yaml", sample.Canary{Name: "cart", Provider: "traefik"}.YAML())
	result := s.Expect(1, "migrate", "-f", manifest, "--yes", "--timeout", "15s")

	wantText(t, result, "did not get ready", "ImagePullBackOff", "Traffic was not switched")
	if selector := s.Kubectl("get", "svc/cart", "-o", "jsonpath={.spec.selector.app}"); selector != "cart" {
		t.Errorf("the Service selects %s", selector)
	}
	if report := s.Settle(traffic); report.Failed > 0 {
		t.Error(report)
	}
}

func TestMigrateRefusesBeforeAnyWrite(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	cases := []struct {
		app     sample.App
		prepare [][]string
		want    []string
	}{
		{
			app:  sample.App{Name: "ports", PortName: "web", ServiceType: "NodePort"},
			want: []string{"port-mismatch", "nodePort", "spec.service.portName: web"},
		},
		{
			app: sample.App{Name: "backends"},
			prepare: [][]string{{
				"patch", "traefikservices.traefik.io/backends", "--type=json",
				"-p", `[{"op":"add","path":"/spec/weighted/services/-","value":{"name":"ports","port":80}}]`,
			}},
			want: []string{"traefik-two-backends"},
		},
		{
			app: sample.App{Name: "configs"},
			prepare: [][]string{
				{"create", "configmap", "settings", "--from-literal=a=b"},
				{"set", "env", "deploy/configs", "--from=configmap/settings"},
			},
			want: []string{"tracked-configs", "configmap/settings"},
		},
		{
			app:     sample.App{Name: "scaled"},
			prepare: [][]string{{"autoscale", "deploy/scaled", "--max=4"}},
			want:    []string{"autoscaler"},
		},
	}
	for _, c := range cases {
		s.Apply(c.app.YAML())
		for _, command := range c.prepare {
			s.Kubectl(command...)
		}
		manifest := s.File("canary.yaml", sample.Canary{Name: c.app.Name, Provider: "traefik"}.YAML())
		wantText(t, s.Expect(1, "migrate", "-f", manifest, "--yes"), c.want...)
	}
	wantNoWrites(t, s)
}

func TestBadInputWritesNothing(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	s.Deploy(sample.App{Name: "cart"})
	good := sample.Canary{Name: "cart", Provider: "traefik"}.YAML()
	migrate := func(manifest string, flags ...string) []string {
		return append([]string{"migrate", "-f", s.File("canary.yaml", manifest)}, flags...)
	}

	wantText(t, s.Expect(2, "get", "nothing"), "no release nothing", "signalbox get -A")
	wantText(t, s.Expect(2, "approve", "nothing", "--yes"), "no release nothing")
	wantText(t, s.Expect(2, migrate("kind: [Canary\n", "--yes")...), "canary.yaml:")
	wantText(t, s.Expect(2, migrate(strings.Replace(good, "maxWeight", "maxWieght", 1), "--yes")...), "maxWieght")
	wantText(t, s.Expect(2, migrate(strings.ReplaceAll(good, "cart", "basket"), "--yes")...), "no Deployment")
	wantText(t, s.Expect(2, migrate(good)...), "--yes")
	wantText(t, s.Expect(0, migrate(good, "--dry-run")...), "Switch Service cart", "nothing was written")
	wantText(t, s.Expect(1, migrate(good, "--yes", "--readonly")...), "--readonly")
	wantNoWrites(t, s)

	stranger := s.KubeconfigFor("stranger")
	wantText(t, s.Expect(3, "check", "--kubeconfig", stranger), "no permission", "canaries.flagger.app")
}

func TestAClusterThatCannotBeUsed(t *testing.T) {
	t.Parallel()
	s := suite.NewPrivate(t, lab.Options{NoFlagger: true, NoMetrics: true}, lab.Stack{})
	wantText(t, s.Expect(3, "get"), "canaries.flagger.app", "not installed")

	s.Cluster.StopAPIServer()
	wantText(t, s.Expect(3, "get"), "cannot reach the cluster", "--context")
}
