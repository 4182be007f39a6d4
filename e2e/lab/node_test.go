package lab_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
)

func probe(pod corev1.Pod) (status int, err error) {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get("http://" + pod.Status.PodIP + ":8080")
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
	if status, err := probe(s.Pods("probe")[0]); status != http.StatusServiceUnavailable {
		t.Errorf("never-ready pod: %d, %v; want 503", status, err)
	}
	if _, err := probe(s.Pods("crash")[0]); !errors.Is(err, syscall.ECONNREFUSED) {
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
	s.Deploy(sample.App{Name: "patient", Replicas: 1, PreStop: 25})
	s.Deploy(sample.App{Name: "abrupt", Replicas: 1})
	patient, abrupt := s.Pods("patient")[0], s.Pods("abrupt")[0]

	if err := s.Client.CoreV1().Pods(s.Namespace).Delete(t.Context(), patient.Name, *metav1.NewDeleteOptions(30)); err != nil {
		t.Fatal(err)
	}
	s.Scale("abrupt", 0)
	s.AwaitPodsGone("abrupt")

	if _, err := probe(abrupt); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("pod without preStop: %v, want the connection refused", err)
	}
	if status, err := probe(patient); status != http.StatusOK {
		t.Errorf("pod in its preStop sleep: %d, %v; want 200", status, err)
	}
	s.Eventually("the sleep to end", func() error {
		if _, err := probe(patient); !errors.Is(err, syscall.ECONNREFUSED) {
			return fmt.Errorf("the pod still listens (%w)", err)
		}
		return nil
	})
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
