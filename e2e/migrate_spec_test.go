package e2e_test

import (
	"os"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

func TestALongNameIsRefusedOrShortened(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Flagger: program.Flagger144, Argo: program.Argo19})
	names := []string{strings.Repeat("a", 60), strings.Repeat("a", 63)}
	for _, name := range names {
		s.Deploy(sample.App{Name: name})
	}
	for _, name := range names {
		canary := s.File("canary.yaml", sample.Canary{Name: name, Provider: "kubernetes", Iterations: 1}.YAML())
		wantText(t, s.Expect(1, "migrate", "-f", canary, "--dry-run"), "invalid-name", "migrate to a Rollout")
		wantText(t, s.Expect(1, "migrate", "-f", canary, "--yes", "--force", "--reason", "try"), "invalid-name")
		wantText(t, s.Expect(1, "generate", name, "--kind", "canary"), "invalid-name")
		rollout := `{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: NAME}, spec: {replicas: 2,
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: NAME}, strategy: {canary: {stableService: NAME, canaryService: NAME-canary}}}}`
		wantText(t, s.Expect(1, "migrate", "-f", s.File("rollout.yaml", "---\n"+strings.ReplaceAll(rollout, "NAME", name)), "--yes"), "invalid-name")
	}
	wantNoWrites(t, s)

	// The two names start alike, so cutting them short would give both one canary Service.
	for _, name := range names {
		printed := s.Expect(0, "generate", name, "--kind", "rollout").Stdout
		s.Expect(0, "migrate", "-f", s.File("rollout.yaml", printed), "--yes", "--drain", "0s")
	}
}

const analysisObjects = `
apiVersion: flagger.app/v1beta1
kind: MetricTemplate
metadata: {name: errors}
spec: {provider: {type: prometheus, address: "http://prometheus.monitoring:9090"}, query: up}
---
apiVersion: v1
kind: Service
metadata: {name: tester}
spec: {selector: {app: tester}, ports: [{port: 80}]}
`

func TestAnAnalysisNeedsItsTemplateAndItsWebhooksService(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{Flagger: program.Flagger144})
	s.Deploy(sample.App{Name: "cart"})
	hook := sample.Webhook{Name: "smoke", Type: "pre-rollout", URL: "http://user:hunter2@tester." + s.Namespace + "/hunter2"}
	manifest := sample.Canary{Name: "cart", Provider: "traefik", Webhooks: []sample.Webhook{hook}}.YAML() +
		"    metrics: [{name: errors, templateRef: {name: errors}, thresholdRange: {max: 1}}]\n"
	migrate := []string{"migrate", "-f", s.File("canary.yaml", manifest), "--dry-run"}

	refusal := s.Expect(1, migrate...)
	wantText(t, refusal, "missing-reference", "MetricTemplate "+s.Namespace+"/errors", "Service "+s.Namespace+"/tester")
	if strings.Contains(refusal.String(), "hunter2") {
		t.Errorf("it shows the URL's credentials: %s", refusal)
	}
	s.Expect(0, append(migrate, "--force", "--reason", "they come with the next commit")...)

	s.Apply(analysisObjects)
	if plan := s.Expect(0, migrate...); strings.Contains(plan.Stdout, "missing-reference") || strings.Contains(plan.Stdout, "not-checked") {
		t.Errorf("once both exist: %s", plan)
	}
	wantText(t, s.Expect(0, append(migrate, "--kubeconfig", operatorWithout(t, s, "metrictemplates"))...), "not-checked", "MetricTemplate")
	wantNoWrites(t, s)
}

// operatorWithout is the kubeconfig of a user who has the documented roles, but for the rule on one resource.
func operatorWithout(t *testing.T, s *scenario.Scenario, resource string) string {
	t.Helper()
	user := "partial-" + s.Namespace
	for _, role := range []string{"viewer", "operator"} {
		text, err := os.ReadFile("../docs/" + role + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		name := user + "-" + role
		s.Apply(strings.NewReplacer("name: signalbox-"+role, "name: "+name, resource+", ", "", "["+resource+"]", "[nothing]").Replace(string(text)))
		s.Kubectl("create", "rolebinding", name, "--clusterrole="+name, "--user="+user)
	}
	return s.KubeconfigFor(user)
}
