package conformance

import (
	"context"
	"fmt"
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

// seeds are those of SIGNALBOX_SEEDS, as in "7,20-29"; one for each subject under
// SIGNALBOX_CONFORMANCE; and otherwise the first on each setup.
func seeds(t *testing.T, g *generator) (chosen []int) {
	t.Helper()
	listed := os.Getenv("SIGNALBOX_SEEDS")
	if listed == "" && os.Getenv("SIGNALBOX_CONFORMANCE") == "" {
		for _, setup := range setups {
			seed := 0
			for g.draw(seed).setup != setup {
				seed++
			}
			chosen = append(chosen, seed)
		}
		return chosen
	}
	if listed == "" {
		listed = fmt.Sprint("0-", max(len(g.subjects), 300)-1)
	}
	for span := range strings.SplitSeq(listed, ",") {
		bounds := strings.Split(span, "-")
		first, err := strconv.Atoi(bounds[0])
		last, lastErr := strconv.Atoi(bounds[len(bounds)-1])
		if err != nil || lastErr != nil {
			t.Fatalf("SIGNALBOX_SEEDS has %q, which is neither a seed nor a range", span)
		}
		for seed := first; seed <= last; seed++ {
			chosen = append(chosen, seed)
		}
	}
	return chosen
}

// neighbours are a Deployment by which signalbox can tell the version of the Flagger that
// runs beside the cluster, and the other app to which some routes lead.
const neighbours = `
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

// bench is three namespaces with both controllers. One twin of a case gets its release by
// plain apply, one by migrate, and one gets what generate prints.
type bench struct {
	applied, migrated, generated *scenario.Scenario

	mu    sync.Mutex
	tally map[string]int
}

func newBench(t *testing.T) *bench {
	t.Helper()
	stack := lab.Stack{Flagger: program.Flagger144, Argo: program.Argo19}
	b := &bench{applied: suite.New(t, stack), migrated: suite.New(t, stack), generated: suite.New(t, stack), tally: map[string]int{}}
	must(t, b.applied.Cluster.InstallKinds(t.Context(), lab.Kind{Group: "keda.sh", Version: "v1alpha1", Kind: "ScaledObject"}))
	for _, s := range []*scenario.Scenario{b.applied, b.migrated, b.generated} {
		// The audit log leaves this group out, and would cost a good part of the suite's time.
		s.Lab.Kubeconfig = s.KubeconfigFor("conformance", "system:masters")
		s.Apply(neighbours)
		s.AwaitAvailable("flagger")
		s.AwaitAvailable("other")
	}
	return b
}

func (b *bench) count(what string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tally[what]++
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
	b := newBench(t)
	t.Cleanup(func() { t.Log(b.tally) })
	for _, seed := range seeds(t, g) {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			c := g.draw(seed)
			t.Cleanup(func() {
				if t.Failed() {
					t.Log("the case was:", c)
				}
			})
			b.count("releases")
			b.run(t, c)
		})
	}
}

// trial is a twin that is running.
type trial struct {
	*twin
	t      *testing.T
	s      *scenario.Scenario
	before objects
}

func begin(t *testing.T, s *scenario.Scenario, c testCase) trial {
	t.Helper()
	tr := trial{twin: newTwin(c, s.Lab), t: t, s: s.For(t)}
	t.Cleanup(func() { must(t, tr.remove(context.Background())) })
	var err error
	tr.before, err = tr.deploy(t.Context())
	must(t, err)
	return tr
}

func (tr trial) now() objects {
	tr.t.Helper()
	found, err := tr.snapshot(tr.t.Context())
	must(tr.t, err)
	return found
}

func (tr trial) migrate(manifest string, flags ...string) scenario.Result {
	tr.t.Helper()
	return tr.s.Run(append([]string{"migrate", "--drain", "0s", "-f", tr.s.File(tr.id+".yaml", manifest)}, flags...)...)
}

func (b *bench) run(t *testing.T, c testCase) {
	oracle := begin(t, b.applied, c)
	plan := oracle.migrate(text(oracle.release), "--dry-run")
	printed := oracle.s.Run("generate", nameOf(oracle.release), "--kind", strings.ToLower(c.releaseKind()))
	if plan.ExitCode > 1 || printed.ExitCode > 1 || strings.Contains(plan.String()+printed.Stderr, secret) {
		t.Fatalf("a command failed, or showed a credential:\n%s\n%s", plan, printed)
	}

	result, err := oracle.apply(t.Context())
	must(t, err)
	built := oracle.now()
	must(t, oracle.remove(t.Context()))
	seen := c.judge(oracle.Name, oracle.before, built)
	if result.missing != "" {
		seen[missedReference] = result.missing
	}

	found := readFindings(plan.Stdout)
	if problems := disagreements(found, result, seen); len(problems) > 0 {
		t.Fatalf("%s\n%s\nrelease: %s", strings.Join(problems, "\n"), plan, text(oracle.release))
	}
	if printed.ExitCode != 0 && result.rejection == "" && len(seen.harm()) == 0 {
		t.Fatalf("generate refused an app that its own release keeps: %s", printed)
	}
	outcome, flags := outcomeOf(found, result)
	b.count(outcome)
	if printed.ExitCode != 0 {
		b.count("generate refused")
		t.Logf("%s: %s", c.subject, printed.Stderr)
	}
	if testing.Short() {
		return
	}
	if flags != nil {
		begin(t, b.migrated, c).checkMigration(flags, oracle.blueprint(built))
	}
	if printed.ExitCode == 0 {
		begin(t, b.generated, c).checkGenerated(strings.ReplaceAll(printed.Stdout, oracle.Name, b.generated.Namespace))
	}
}

// outcomeOf also returns the flags with which the app migrates, or nil if there are none.
func outcomeOf(found []finding, result takeOver) (outcome string, flags []string) {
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

// checkMigration holds what migrate builds to what the controller built.
func (tr trial) checkMigration(flags, built []string) {
	t := tr.t
	if run := tr.migrate(text(tr.release), flags...); run.ExitCode != 0 {
		t.Fatalf("migrate failed: %s", run)
	}
	mine := tr.blueprint(tr.now())
	for _, line := range slices.Concat(mine, built) {
		if !slices.Contains(built, line) {
			t.Errorf("only migrate built        %s", line)
		} else if !slices.Contains(mine, line) {
			t.Errorf("only the controller built %s", line)
		}
	}
	must(t, tr.remove(t.Context()))
}

func (tr trial) checkGenerated(manifest string) {
	if run := tr.migrate(manifest, "--yes"); run.ExitCode != 0 {
		tr.t.Fatalf("what generate printed did not migrate:\n%s\n%s", manifest, run)
	}
	if harm := tr.judge(tr.Name, tr.before, tr.now()).harm(); len(harm) > 0 {
		tr.t.Errorf("what generate printed changed %s\n%s", strings.Join(harm, "\n"), manifest)
	}
}
