package e2e_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// role installs a role from docs/, except its rule for the resource without, and returns its name.
func role(t *testing.T, s *scenario.Scenario, file, without string) string {
	t.Helper()
	text, err := os.ReadFile("../docs/" + file + ".yaml")
	if err != nil {
		t.Fatal(err)
	}
	name := s.Namespace + "-" + file + strings.ReplaceAll(without, "/", "-")
	lines := strings.Split(strings.Replace(string(text), "name: signalbox-"+file, "name: "+name, 1), "\n")
	s.Apply(strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "["+without+"]") }), "\n"))
	return name
}

// grant binds roles to a new user, and returns the flag that acts as them.
func grant(s *scenario.Scenario, binding, user string, roles ...string) string {
	user = s.Namespace + "-" + user
	for _, name := range roles {
		s.Kubectl("create", binding, user+"-"+name, "--clusterrole="+name, "--user="+user)
	}
	return "--kubeconfig=" + s.KubeconfigFor(user)
}

func TestFaultViewersSeeWhatTheyMay(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Flagger: program.Flagger144, Argo: program.Argo19})
	viewer := role(t, s, "viewer", "")
	everywhere, here := grant(s, "clusterrolebinding", "all", viewer), grant(s, "rolebinding", "one", viewer)
	partial := grant(s, "rolebinding", "blind", role(t, s, "viewer", "endpointslices"))
	s.Deploy(sample.App{Name: "cart", Route: sample.NoRoute})
	s.DeployRollout(sample.Rollout{Name: "search"})
	s.Adopt(sample.Canary{Name: "cart", Provider: "traefik"})
	s.AwaitState("cart", "idle")

	if gaps := s.Report(s.Expect(0, "check", "-o", "json", everywhere)).Unknown; len(gaps) > 0 {
		t.Errorf("a viewer of the whole cluster has the gaps %v", gaps)
	}
	console := s.Terminal(140, 40, "cart", everywhere)
	console.WaitForMatch(`(?s)· live.*\dMi`)
	console.Press("o", "G", "y")
	console.WaitFor("kind: Pod")
	console.Press("q", "l")
	console.WaitFor("serving cart:1")

	s.Expect(0, "check", here)
	s.Terminal(140, 40, here).WaitFor("2 ok")
	wantText(t, s.Expect(3, "check", "-A", here), "no permission to list and watch canaries.flagger.app in all namespaces")
	wantText(t, s.Expect(3, "restart", "search", "--yes", here), "patch rollouts.argoproj.io in "+s.Namespace)

	missing := "no permission to list and watch endpointslices.discovery.k8s.io in " + s.Namespace
	wantText(t, s.Expect(3, "check", partial), missing)
	console = s.Terminal(200, 40, partial)
	console.WaitForMatch(`(?s)2 unknown.*endpointslices \(forbidden\).*cart +Canary +Initialized`)
	console.WaitFor(missing)
}

// asOperator starts a scenario, and returns a function that runs verbs with only the shipped roles.
func asOperator(t *testing.T, binding string, stack lab.Stack) (*scenario.Scenario, func(args ...string)) {
	t.Helper()
	s := suite.New(t, stack)
	as := grant(s, binding, "operator", role(t, s, "viewer", ""), role(t, s, "operator", ""))
	return s, func(args ...string) { s.Expect(0, append(args, "--yes", as)...) }
}

func TestFaultTheRolesSufficeForACanary(t *testing.T) {
	t.Parallel()
	s, run := asOperator(t, "rolebinding", flaggerWithoutProxy())
	s.DeployLoadtester(1)
	s.Deploy(sample.App{Name: "cart", Route: sample.NoRoute})
	gates := []sample.Webhook{s.Gate("confirm-rollout"), s.Gate("confirm-promotion")}
	s.Adopt(sample.Canary{Name: "cart", Provider: "traefik", StepWeights: []int{20}, Webhooks: gates})
	s.SetImage("cart", "cart:2")
	s.AwaitPhase("cart", "Waiting")
	run("approve", "cart")
	s.AwaitWeight("cart", 20)
	run("abort", "cart")
}

func TestFaultTheRolesSufficeForAMigration(t *testing.T) {
	t.Parallel()
	s, run := asOperator(t, "rolebinding", scenario.Flagger(program.Flagger144))
	s.Deploy(sample.App{Name: "cart", PreStop: 1})
	run("migrate", "--drain=1s", "-f", s.File("canary.yaml", sample.Canary{Name: "cart", Provider: "traefik"}.YAML()))
	run("eject", "cart", "--drain=1s")
}

func TestFaultTheRolesSufficeForARollout(t *testing.T) {
	t.Parallel()
	for _, binding := range []string{"clusterrolebinding", "rolebinding"} {
		t.Run(binding, func(t *testing.T) {
			t.Parallel()
			s, run := asOperator(t, binding, lab.Stack{Argo: program.Argo19})
			s.DeployRollout(sample.Rollout{Name: "search"})
			s.SetRolloutImage("search", "search:2")
			s.AwaitRolloutStep("search", "Paused", 1)
			run("abort", "search")
			s.AwaitRollout("search", "Degraded")
			run("retry", "search")
			s.AwaitRolloutStep("search", "Paused", 1)
			run("approve", "search")
			s.AwaitRollout("search", "Healthy")
			run("eject", "search", "--drain=1s")
		})
	}
}
