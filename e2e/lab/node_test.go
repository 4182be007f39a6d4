package lab_test

import (
	"errors"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
)

func probe(t *testing.T, pod corev1.Pod) (status int, err error) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+net.JoinHostPort(pod.Status.PodIP, "8080"), nil)
	if err != nil {
		t.Fatal(err)
	}
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}

func TestImageNameDecidesHowAPodFails(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{})
	app := func(name, image string) string {
		return sample.App{Name: name, Image: image, Replicas: 1, Route: sample.NoRoute}.YAML()
	}
	s.Apply(app("crash", "cart:2-crashes"), app("pull", "cart:2-unpullable"), app("probe", "cart:2-never-ready"))

	awaitOutput(t, s, "CrashLoopBackOff", "get", "pods", "--selector=app=crash")
	awaitOutput(t, s, "ImagePullBackOff", "get", "pods", "--selector=app=pull")
	awaitOutput(t, s, "readiness check failed", "logs", "deployment/probe")
	if status, err := probe(t, s.Pods("probe")[0]); status != http.StatusServiceUnavailable {
		t.Errorf("never-ready pod: %d, %v; want 503", status, err)
	}
	if _, err := probe(t, s.Pods("crash")[0]); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("crashing pod: %v, want the connection refused", err)
	}
	if table := s.Kubectl("get", "pods"); strings.Count(table, " 0/1 ") != 3 {
		t.Errorf("want three unready pods:\n%s", table)
	}
}

func TestRunningPodTurnsUnreadyAndBack(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{})
	s.Deploy(sample.App{Name: "cart"})
	s.SetReady("cart", false)
	awaitOutput(t, s, "false false", "get", "endpointslices", "--output=jsonpath={..conditions.ready}")
	s.SetReady("cart", true)
	awaitOutput(t, s, "true true", "get", "endpointslices", "--output=jsonpath={..conditions.ready}")
}

func TestDeletedPodServesOnlyThroughItsPreStopSleep(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{})
	s.Apply(`
apiVersion: v1
kind: Pod
metadata: {name: patient, labels: {app: patient}}
spec:
  terminationGracePeriodSeconds: 600
  containers:
    - name: app
      image: patient:1
      ports: [{containerPort: 8080}]
      lifecycle: {preStop: {exec: {command: [sh, -c, sleep 600]}}}`)
	s.Deploy(sample.App{Name: "brief", Replicas: 1, PreStop: 1})
	awaitOutput(t, s, "1/1", "get", "pod/patient")
	slow, quick := s.Pods("patient")[0], s.Pods("brief")[0]

	s.Kubectl("delete", "pod/patient", "--wait=false")
	s.Scale("brief", 0)
	s.AwaitPodsGone("brief")

	if _, err := probe(t, quick); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("pod past its sleep: %v, want the connection refused", err)
	}
	if status, err := probe(t, slow); status != http.StatusOK {
		t.Errorf("pod in its sleep: %d, %v; want 200", status, err)
	}
}

func TestPodsHaveLogsAndMetrics(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{})
	s.Deploy(sample.App{Name: "cart", Replicas: 1})
	s.DeployLoadtester(1)
	awaitOutput(t, s, "serving cart:1", "logs", "deployment/cart", "--tail=1")
	awaitOutput(t, s, "Starting load tester", "logs", "deployment/"+sample.LoadtesterName)
	s.Kubectl("annotate", "pods", "--selector=app=cart", "lab.signalbox.dev/cpu=250m")
	awaitOutput(t, s, "250m", "top", "pods", "--selector=app=cart")
}

func TestDaemonSetGetsAPodAndUnknownSelectorDoesNot(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{})
	s.Apply(`
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec: {containers: [{name: app, image: "agent:1"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: picky}
spec:
  nodeSelector: {disk: tape}
  containers: [{name: app, image: "picky:1"}]`)
	awaitOutput(t, s, "1", "get", "daemonset/agent", "--output=jsonpath={.status.numberReady}")
	awaitOutput(t, s, "Unschedulable", "get", "pod/picky", "--output=jsonpath={.status.conditions[*].reason}")
}
