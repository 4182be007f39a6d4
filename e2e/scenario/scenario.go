package scenario

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
)

// Scenario is one test's namespace.
type Scenario struct {
	Namespace string
	Client    kubernetes.Interface // the administrator's
	Cluster   *lab.Cluster
	Lab       *lab.Namespace // the same operations with errors, and the operator's name and kubeconfig

	t         *testing.T
	suite     *Suite
	stack     lab.Stack
	meshCache *meshCache
}

// Flagger is the usual stack: a version of Flagger behind Traefik 2.11.
func Flagger(version program.ID) lab.Stack {
	return lab.Stack{Flagger: version, Traefik: program.Traefik2}
}

// EachFlagger runs test in parallel for each version of Flagger.
func EachFlagger(t *testing.T, test func(t *testing.T, stack lab.Stack)) {
	t.Helper()
	for _, version := range []program.ID{program.Flagger131, program.Flagger144} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			test(t, Flagger(version))
		})
	}
}

func (s *Suite) newScenario(t *testing.T, cluster *lab.Cluster, stack lab.Stack) *Scenario {
	t.Helper()
	// Short, so that it crowds nothing off a narrow screen.
	namespace, err := cluster.CreateNamespace(t.Context(), fmt.Sprintf("test-%d", s.scenarios.Add(1)))
	if err != nil {
		t.Fatal(err)
	}
	scenario := &Scenario{
		Namespace: namespace.Name, Client: cluster.Client, Cluster: cluster, Lab: namespace,
		t: t, suite: s, stack: stack, meshCache: &meshCache{},
	}
	t.Cleanup(scenario.end)
	scenario.must(namespace.Start(t.Context(), stack))
	return scenario
}

func (s *Scenario) end() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	s.Lab.Stop()
	if s.t.Failed() {
		s.describe(ctx)
	}
	// This only frees the pods, and fails if the test left its own cluster broken. Deleting the
	// namespace would cost hundreds of requests, as it sweeps every kind.
	apps, all := s.Client.AppsV1(), metav1.ListOptions{}
	_ = apps.Deployments(s.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, all)
	_ = apps.DaemonSets(s.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, all)
	_ = apps.ReplicaSets(s.Namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, all)
}

// describe logs what a person would look at first, and saves the objects beside the logs.
func (s *Scenario) describe(ctx context.Context) {
	kubectl := func(args ...string) string {
		out, err := s.Lab.Kubectl(ctx, "", args...)
		if err != nil {
			return out + err.Error()
		}
		return out
	}
	objects := kubectl("get", "all,endpointslices,traefikservices."+s.stack.TraefikGroup(), "--output=yaml")
	if err := os.WriteFile(filepath.Join(s.Lab.Dir, "objects.yaml"), []byte(objects), 0o600); err != nil {
		s.t.Log(err)
	}
	s.t.Logf("namespace %s; its logs and objects are in %s\n%s\n%s", s.Namespace, s.Lab.Dir,
		kubectl("get", "all"), kubectl("events"))
}

func (s *Scenario) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Eventually waits until check returns nil, and otherwise fails the test with its last error.
func (s *Scenario) Eventually(what string, check func() error) {
	s.t.Helper()
	if err := lab.Await(s.t.Context(), func(context.Context) error { return check() }); err != nil {
		s.t.Fatalf("wait for %s: %v", what, err)
	}
}

// Kubectl runs kubectl in the namespace as the administrator, and returns its output.
func (s *Scenario) Kubectl(args ...string) string {
	s.t.Helper()
	out, err := s.Lab.Kubectl(s.t.Context(), "", args...)
	s.must(err)
	return out
}

// Apply runs kubectl apply on YAML, such as that of package sample.
func (s *Scenario) Apply(manifests ...string) {
	s.t.Helper()
	s.must(s.Lab.Apply(s.t.Context(), manifests...))
}

// File writes content to a file of this scenario, and returns its path.
func (s *Scenario) File(name, content string) string {
	s.t.Helper()
	path := filepath.Join(s.Lab.Dir, name)
	s.must(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// KubeconfigFor returns the path of a kubeconfig for user, who has no rights until the test grants some.
func (s *Scenario) KubeconfigFor(user string, groups ...string) string {
	s.t.Helper()
	path, err := s.Cluster.UserKubeconfig(user, s.Namespace, groups...)
	s.must(err)
	return path
}

// Audit returns the requests that user has made. signalbox runs as s.Lab.Operator by default.
func (s *Scenario) Audit(user string) []lab.Request {
	s.t.Helper()
	requests, err := s.Cluster.Audit(user)
	s.must(err)
	return requests
}
