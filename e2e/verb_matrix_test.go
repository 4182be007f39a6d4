package e2e_test

import (
	"errors"
	"fmt"
	"maps"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// verbCase runs verbs on an app of its own under one setting. It compares what the plan says
// with what the cluster then shows, which it reads without signalbox.
type verbCase func(t *testing.T, s *scenario.Scenario, app string)

// runVerbCases runs cases side by side, on one controller. Each is named after its app.
func runVerbCases(s *scenario.Scenario, cases map[string]verbCase) {
	start, wait := s.Parallel()
	for app, test := range cases {
		start(app, func(t *testing.T, s *scenario.Scenario) { test(t, s, app) })
	}
	wait()
}

// lightLoad leaves CPU for the other cases of a scenario.
const lightLoad = 25

func mergeInto(s *scenario.Scenario, object, patch string) {
	s.Kubectl("patch", object, "--type=merge", "-p", patch)
}

// runningPods counts, by image, an app's pods that are not being deleted, and the ready ones among them.
func runningPods(s *scenario.Scenario, app string) (all, ready map[string]int) {
	all, ready = map[string]int{}, map[string]int{}
	for _, pod := range s.Pods(app) {
		if pod.DeletionTimestamp != nil {
			continue
		}
		image := pod.Spec.Containers[0].Image
		all[image]++
		if len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].Ready {
			ready[image]++
		}
	}
	return all, ready
}

// wantReadyPods does not wait: a command that has ended has seen these pods already.
func wantReadyPods(t *testing.T, s *scenario.Scenario, app string, want map[string]int) {
	t.Helper()
	if _, ready := runningPods(s, app); !maps.Equal(ready, want) {
		t.Errorf("the ready pods of %s are %v, want %v", app, ready, want)
	}
}

// awaitOnlyImage waits until Traefik has caught up, and one image answers every request.
func awaitOnlyImage(t *testing.T, s *scenario.Scenario, app, image string) {
	t.Helper()
	s.Eventually("only "+image+" to answer", func() error {
		for range 20 {
			if reply, err := s.Lab.Get(t.Context(), sample.Host(app)); err != nil || reply.Image != image {
				return errors.Join(err, fmt.Errorf("the reply is %+v", reply))
			}
		}
		return nil
	})
}

// stopController leaves the scenario with a Traefik alone.
func stopController(t *testing.T, s *scenario.Scenario) {
	t.Helper()
	s.Lab.Stop()
	startPrograms(t, s, lab.Stack{Traefik: program.Traefik2})
}

func startPrograms(t *testing.T, s *scenario.Scenario, stack lab.Stack) {
	t.Helper()
	if err := s.Lab.Start(t.Context(), stack); err != nil {
		t.Fatal(err)
	}
}

// addControllerDeployment adds a Deployment with no pods, so that signalbox sees a controller that
// is down. The lab's controllers are processes, and have no Deployment.
func addControllerDeployment(s *scenario.Scenario, name, image, args string) {
	s.Apply(fmt.Sprintf(`---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: %[1]s, labels: {app.kubernetes.io/name: %[1]s}}, spec: {replicas: 0,
  selector: {matchLabels: {app: %[1]s}}, template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [
    {name: controller, image: %[2]q, args: [%[3]s]}]}}}}`, name, image, args))
}
