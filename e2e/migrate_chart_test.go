package e2e_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/load"
	"github.com/signalbox-console/signalbox/e2e/lab/node"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

const (
	chartCanary = `apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: %[1]s}
spec:
  provider: traefik
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  autoscalerRef: {apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, name: %[1]s}
  service: {port: 80, targetPort: http, portDiscovery: true}
  analysis: {interval: 10s, threshold: 5, stepWeights: [50]}
`
	chartRollout = `apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: %[1]s}
spec:
  selector: {matchLabels: {app.kubernetes.io/name: shop, app.kubernetes.io/instance: %[1]s}}
  workloadRef: {apiVersion: apps/v1, kind: Deployment, name: %[1]s}
  strategy:
    canary:
      stableService: %[1]s
      canaryService: %[1]s-canary
      scaleDownDelaySeconds: 10
      trafficRouting: {traefik: {weightedTraefikServiceName: %[1]s}}
      steps: [{setWeight: 50}, {pause: {}}]
`
)

// chartInstall is one Helm release of testdata/chart, with an operator of its own.
type chartInstall struct {
	*scenario.Scenario
	t                          *testing.T
	name, operator, kubeconfig string
	stack                      lab.Stack
}

// The control is in TestMigrationsBesideOtherApps: with a plain apply, another workload answers.
func TestTwoInstallsOfAChartGoInAndOut(t *testing.T) {
	t.Parallel()
	testTwoInstalls(t, scenario.Flagger(program.Flagger144))
}

func TestTwoInstallsOfAChartUnderArgoRolloutsConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	testTwoInstalls(t, scenario.Argo(program.Argo19))
}

func testTwoInstalls(t *testing.T, stack lab.Stack) {
	s, names := suite.New(t, stack), []string{"eu", "us"}
	for _, name := range names {
		chartInstall{Scenario: s, t: t, name: name, stack: stack}.helm()
	}
	start, wait := s.Parallel()
	defer wait()
	for _, name := range names {
		start(name, func(t *testing.T, s *scenario.Scenario) {
			operator := s.Namespace + "-" + name
			chartInstall{s, t, name, operator, s.KubeconfigFor(operator, lab.Operators), stack}.roundTrip()
		})
	}
}

func (c chartInstall) helm(values ...string) {
	values = append(values, "traefikGroup="+c.stack.TraefikGroup())
	if _, err := c.HelmUpgrade(c.name, "testdata/chart", "--set", strings.Join(values, ",")); err != nil {
		c.t.Fatal(err)
	}
}

func (c chartInstall) roundTrip() {
	c.AwaitAvailable(c.name)
	c.AwaitAvailable(c.name + "-worker")
	c.AwaitAnswer(c.name)
	others, traffic := c.otherObjects(), c.Load(c.name)
	deployment, managed, manifest := "deploy/"+c.name, "rollout/"+c.name, chartRollout
	if c.stack.Flagger != "" {
		managed, manifest = deployment+"-primary", chartCanary
	}
	migrate := []string{"migrate", "-f", c.File(c.name+".yaml", fmt.Sprintf(manifest, c.name))}
	if c.stack.Flagger != "" {
		c.applySuggestedFix(migrate)
	}

	c.moveWhileItGrows(migrate, deployment, managed)
	c.release(traffic)
	c.moveWhileItGrows([]string{"eject", c.name}, managed, deployment)

	wantAnswersFrom(c.t, wantNoLoss(c.t, c.Scenario, traffic, load.Rate), c.name+":1", c.name+":2")
	wantField(c.t, c.Scenario, deployment, "{.spec.template.spec.containers[0].image}", c.name+":2")
	wantField(c.t, c.Scenario, "hpa/"+c.name, "{.spec.scaleTargetRef.kind} {.spec.minReplicas}", "Deployment 2")
	if now := c.otherObjects(); now != others {
		c.t.Errorf("other objects changed from %s to %s", others, now)
	}
	own := regexp.MustCompile(`^` + c.name + `(-primary|-canary|\.migration)?$`)
	for _, write := range writesBy(c.Scenario, c.operator) {
		// A create has no name in its path.
		if path, _, _ := strings.Cut(write.URI, "?"); write.Verb != "create" && !own.MatchString(filepath.Base(strings.TrimSuffix(path, "/status"))) {
			c.t.Errorf("signalbox wrote to another app's object: %s %s", write.Verb, write.URI)
		}
	}
}

// otherObjects is the UID and generation of the objects that a migration must not touch.
func (c chartInstall) otherObjects() string {
	return c.Kubectl("get", "deploy/"+c.name+"-worker", "pdb/"+c.name, "ingressroutes."+c.stack.TraefikGroup()+"/"+c.name,
		"-o", "jsonpath={.items[*].metadata['uid', 'generation']}")
}

// applySuggestedFix does what the refusal says, under load.
func (c chartInstall) applySuggestedFix(migrate []string) {
	refused := c.Expect(1, withShortDrain(migrate, "--kubeconfig", c.kubeconfig, "--force", "--reason", "it cannot be forced")...)
	wantText(c.t, refused, "foreign-pods", "-worker", "app.kubernetes.io/name=shop alone", "Add the label app: "+c.name, "--cascade=orphan")
	if writes := writesBy(c.Scenario, c.operator); len(writes) > 0 {
		c.t.Errorf("it wrote before it refused: %v", writes)
	}
	c.helm("ownLabel.onPods=true")
	c.AwaitAvailable(c.name)
	c.Kubectl("delete", "deploy/"+c.name, "--cascade=orphan")
	c.helm("ownLabel.onPods=true", "ownLabel.inSelector=true")
	c.AwaitAvailable(c.name)
}

// moveWhileItGrows has the real autoscaler scale the serving side up while signalbox waits for the new one.
func (c chartInstall) moveWhileItGrows(command []string, from, to string) {
	before := countAt(c.Scenario, from, ".spec.replicas")
	size, web := before, "--selector=app.kubernetes.io/component=web,app.kubernetes.io/instance="+c.name
	run := duringTheWait(c.Scenario, withShortDrain(command, "--kubeconfig", c.kubeconfig), func() {
		c.Kubectl("annotate", "pods", web, "--overwrite", node.CPUAnnotation+"=500m")
		c.Eventually("the autoscaler to scale up", func() error {
			size = countAt(c.Scenario, from, ".spec.replicas")
			if size <= before {
				return fmt.Errorf("%s has %d replicas", from, size)
			}
			return nil
		})
		c.Kubectl("annotate", "pods", web, node.CPUAnnotation+"-")
	})

	wantSwitchedAt(c.t, run, size)
	if now := countAt(c.Scenario, to, ".status.readyReplicas"); now < size {
		c.t.Errorf("%s ended with %d ready pods, and %s had %d", to, now, from, size)
	}
	c.t.Logf("%s: the autoscaler went from %d to %d", command[0], before, size)
}

func (c chartInstall) release(traffic *load.Load) {
	image := c.name + ":2"
	if c.stack.Flagger != "" {
		c.SetImage(c.name, image)
		c.AwaitPhase(c.name, "Succeeded")
		return
	}
	c.SetRolloutImage(c.name, image)
	c.AwaitRollout(c.name, "Paused")
	c.AwaitImages(traffic, image)
	c.PromoteRollout(c.name)
	c.AwaitRollout(c.name, "Healthy")
}

func countAt(s *scenario.Scenario, object, path string) int {
	count, _ := strconv.Atoi(jsonPath(s, object, path))
	return count
}

// wantSwitchedAt sees a run succeed, having had so many new pods ready before it began to switch.
func wantSwitchedAt(t *testing.T, run *scenario.Process, size int) {
	t.Helper()
	result := run.Wait()
	if result.ExitCode != 0 {
		t.Fatal(result)
	}
	_, rest, _ := strings.Cut(result.Stdout, "] Wait until its pods are ready")
	waiting, later, _ := strings.Cut(rest, "\n[")
	// The wait may end on a size that it read before it was suspended. The check before the switch
	// then waits instead, and prints nothing, so the first count after it must be the full one.
	counts := regexp.MustCompile(`(?m)^ +.*?(\d+) of (\d+) pods ready`)
	if !slices.ContainsFunc(append(counts.FindAllStringSubmatch(waiting, -1), counts.FindAllStringSubmatch(later, 1)...), func(m []string) bool {
		ready, _ := strconv.Atoi(m[1])
		return m[1] == m[2] && ready >= size
	}) {
		t.Errorf("it did not wait for %d pods: %s", size, result)
	}
}

func wantAnswersFrom(t *testing.T, report load.Report, images ...string) {
	t.Helper()
	for image := range report.Images {
		if !slices.Contains(images, image) {
			t.Errorf("%s answered: %s", image, report)
		}
	}
}
