package conformance

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

var suite = scenario.Suite{Options: lab.Options{Argo: true, Istio: true, GatewayAPI: true}}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// secret is the value of every header, password and argument in the traits.
const secret = "never-shown"

// seeds are the first on each setup, or in the whole suite one for each subject.
func seeds(t *testing.T, g *generator) []int {
	t.Helper()
	var few []int
	for _, setup := range setups {
		seed := 0
		for g.caseFor(seed).setup != setup {
			seed++
		}
		few = append(few, seed)
	}
	return scenario.Seeds(t, few, max(len(g.subjects), 300))
}

// sharedObjects are a Deployment from which signalbox reads the version of the lab's Flagger, and
// the other app to which some routes lead.
const sharedObjects = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: flagger, labels: {app.kubernetes.io/name: flagger}}
spec:
  selector: {matchLabels: {controller: flagger}}
  template:
    metadata: {labels: {controller: flagger}, annotations: {lab.signalbox.dev/ready-after: 0s}}
    spec: {containers: [{name: flagger, image: "flagger:1.44.0", args: [-namespace=$(NAMESPACE)]}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: other}
spec:
  selector: {matchLabels: {app: other}}
  template:
    metadata: {labels: {app: other}, annotations: {lab.signalbox.dev/ready-after: 0s}}
    spec: {containers: [{name: app, image: "other:1"}]}
---
apiVersion: v1
kind: Service
metadata: {name: other}
spec: {selector: {app: other}, ports: [{name: http, port: 80, targetPort: 8080}]}
`

// namespaces each run both controllers, and one instance of each case. The first gets its release
// by kubectl apply, the second by migrate, and the third gets what generate prints.
type namespaces struct {
	applied, migrated, generated *scenario.Scenario

	mu     sync.Mutex
	counts map[string]int
}

func newNamespaces(t *testing.T) *namespaces {
	t.Helper()
	stack := lab.Stack{Flagger: program.Flagger144, Argo: program.Argo19}
	ns := &namespaces{applied: suite.New(t, stack), migrated: suite.New(t, stack), generated: suite.New(t, stack), counts: map[string]int{}}
	must(t, ns.applied.Cluster.InstallKinds(t.Context(), lab.Kind{Group: "keda.sh", Version: "v1alpha1", Kind: "ScaledObject"}))
	for _, s := range []*scenario.Scenario{ns.applied, ns.migrated, ns.generated} {
		// The audit log leaves this group out, and would cost a good part of the suite's time.
		s.Lab.Kubeconfig = s.KubeconfigFor("conformance", "system:masters")
		s.Apply(sharedObjects)
		s.AwaitAvailable("flagger")
		s.AwaitAvailable("other")
	}
	return ns
}

func (ns *namespaces) count(what string) {
	ns.mu.Lock()
	defer ns.mu.Unlock()
	ns.counts[what]++
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestConformanceOfMigrations(t *testing.T) {
	g, err := newGenerator()
	must(t, err)
	ns := newNamespaces(t)
	t.Cleanup(func() { t.Log(ns.counts) })
	for _, seed := range seeds(t, g) {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			c := g.caseFor(seed)
			t.Cleanup(func() {
				if t.Failed() {
					t.Log("the case was:", c)
				}
			})
			ns.count("releases")
			ns.run(t, c)
		})
	}
}

// testRun is an instance that is running.
type testRun struct {
	*instance
	t      *testing.T
	s      *scenario.Scenario
	before objects
}

func startRun(t *testing.T, s *scenario.Scenario, c testCase) testRun {
	t.Helper()
	r := testRun{instance: newInstance(c, s.Lab), t: t, s: s.For(t)}
	t.Cleanup(func() { must(t, r.remove(context.Background())) })
	var err error
	r.before, err = r.deploy(t.Context())
	must(t, err)
	return r
}

func (r testRun) now() objects {
	r.t.Helper()
	found, err := r.snapshot(r.t.Context())
	must(r.t, err)
	return found
}

func (r testRun) migrate(manifest string, flags ...string) scenario.Result {
	r.t.Helper()
	return r.s.Run(append([]string{"migrate", "--drain", "0s", "-f", r.s.File(r.id+".yaml", manifest)}, flags...)...)
}

func (ns *namespaces) run(t *testing.T, c testCase) {
	reference := startRun(t, ns.applied, c)
	plan := reference.migrate(toJSON(reference.release), "--dry-run")
	printed := reference.s.Run("generate", nameOf(reference.release), "--kind", strings.ToLower(c.releaseKind()))
	if plan.ExitCode > 1 || printed.ExitCode > 1 || strings.Contains(plan.String()+printed.Stderr, secret) {
		t.Fatalf("a command failed, or showed a credential:\n%s\n%s", plan, printed)
	}

	result, err := reference.apply(t.Context())
	must(t, err)
	built := reference.now()
	must(t, reference.remove(t.Context()))
	seen := c.compare(reference.Name, reference.before, built)
	if result.missing != "" {
		seen[missedReference] = result.missing
	}

	found := readFindings(plan.Stdout)
	if problems := disagreements(found, result, seen); len(problems) > 0 {
		t.Fatalf("%s\n%s\nrelease: %s", strings.Join(problems, "\n"), plan, toJSON(reference.release))
	}
	if printed.ExitCode != 0 && result.rejection == "" && len(seen.harmful()) == 0 {
		t.Fatalf("generate refused an app that its own release keeps: %s", printed)
	}
	outcome, flags := outcomeOf(found, result)
	ns.count(outcome)
	if printed.ExitCode != 0 {
		ns.count("generate refused")
		t.Logf("%s: %s", c.subject, printed.Stderr)
	}
	if testing.Short() {
		return
	}
	if flags != nil {
		startRun(t, ns.migrated, c).checkMigration(flags, reference.normalizedLines(built))
	}
	if printed.ExitCode == 0 {
		startRun(t, ns.generated, c).checkGenerated(strings.ReplaceAll(printed.Stdout, reference.Name, ns.generated.Namespace))
	}
}

// outcomeOf also returns the flags with which the app migrates, or nil if there are none.
func outcomeOf(found []finding, result applyResult) (outcome string, flags []string) {
	switch {
	case result.rejection != "":
		return "refused, and rejected by the controller", nil
	case slices.ContainsFunc(found, finding.isFinal):
		return "refused", nil
	case slices.ContainsFunc(found, func(f finding) bool { return f.blocks }):
		return "allowed by force", []string{"--yes", "--force", "--reason", "conformance"}
	default:
		return "allowed", []string{"--yes"}
	}
}

// checkMigration compares what migrate builds with what the controller built.
func (r testRun) checkMigration(flags, built []string) {
	t := r.t
	if run := r.migrate(toJSON(r.release), flags...); run.ExitCode != 0 {
		t.Fatalf("migrate failed: %s", run)
	}
	mine := r.normalizedLines(r.now())
	for _, line := range slices.Concat(mine, built) {
		if !slices.Contains(built, line) {
			t.Errorf("only migrate built        %s", line)
		} else if !slices.Contains(mine, line) {
			t.Errorf("only the controller built %s", line)
		}
	}
	must(t, r.remove(t.Context()))
}

func (r testRun) checkGenerated(manifest string) {
	if run := r.migrate(manifest, "--yes"); run.ExitCode != 0 {
		r.t.Fatalf("what generate printed did not migrate:\n%s\n%s", manifest, run)
	}
	if harmful := r.compare(r.Name, r.before, r.now()).harmful(); len(harmful) > 0 {
		r.t.Errorf("what generate printed changed %s\n%s", strings.Join(harmful, "\n"), manifest)
	}
}
