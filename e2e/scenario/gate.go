package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/signalbox-console/signalbox/e2e/lab/sample"
)

// GateServer is `signalbox gate serve` on a loopback port of the lab.
type GateServer struct {
	*Process
	address, kubeconfig string
}

// StartGateServer applies what `gate manifests` prints, and runs a server as its ServiceAccount.
func (s *Scenario) StartGateServer() *GateServer {
	s.t.Helper()
	manifests := s.Expect(0, "gate", "manifests").Stdout
	// Scenarios share the one install, and so race to create it.
	s.Eventually("the gate server's install", func() error { return s.Lab.Apply(s.t.Context(), manifests) })
	token, err := s.Cluster.ServiceAccountToken(s.t.Context(), "signalbox-gate", InstallNamespace)
	s.must(err)
	config, err := clientcmd.LoadFromFile(s.Lab.Kubeconfig)
	s.must(err)
	config.AuthInfos[s.Lab.Operator] = &clientcmdapi.AuthInfo{Token: token}

	port := s.suite.lab.Port()
	server := &GateServer{
		Process: &Process{scenario: s},
		address: fmt.Sprint("127.0.0.1:", port), kubeconfig: filepath.Join(s.Lab.Dir, fmt.Sprint("gate-", port, ".kubeconfig")),
	}
	s.must(clientcmd.WriteToFile(*config, server.kubeconfig))
	server.Restart()
	return server
}

// Restart starts a new process at the same address. Its answers count from zero.
func (g *GateServer) Restart() {
	g.scenario.t.Helper()
	g.Process = g.scenario.Start("gate", "serve", "--listen", g.address, "--kubeconfig", g.kubeconfig)
	g.WaitFor("serving")
}

// Hook returns a hook of a type on one of the server's routes, such as "ready".
func (g *GateServer) Hook(hookType, route string) sample.Webhook {
	_, port, _ := strings.Cut(g.address, ":")
	return sample.Webhook{Name: hookType + "-" + port, Type: hookType, URL: "http://" + g.address + "/v1/" + route}
}

// Answers counts the calls to a route that had a result, such as "closed". Flagger calls once a
// tick, so this is the clock by which a test sees that something does not happen.
func (g *GateServer) Answers(route, result string) int {
	count := 0
	for line := range strings.Lines(g.Output()) {
		if strings.Contains(line, " route=/v1/"+route+" ") && strings.Contains(line, " result="+result+" ") {
			count++
		}
	}
	return count
}

// AwaitAnswers waits for count more calls to a route with a result.
func (g *GateServer) AwaitAnswers(count int, route, result string) {
	g.scenario.t.Helper()
	want := g.Answers(route, result) + count
	g.scenario.Eventually(fmt.Sprintf("%d more %s answers at %s", count, result, route), func() error {
		if g.Answers(route, result) < want {
			return fmt.Errorf("the server logged:\n%s", g.Output())
		}
		return nil
	})
}

// AwaitFlaggerLog waits until Flagger has logged text count more times.
func (s *Scenario) AwaitFlaggerLog(count int, text string) {
	s.t.Helper()
	logged := func() int {
		log, err := os.ReadFile(filepath.Join(s.Lab.Dir, string(s.stack.Flagger)+".log"))
		s.must(err)
		return strings.Count(string(log), text)
	}
	want := logged() + count
	s.Eventually(fmt.Sprintf("Flagger to log %q", text), func() error {
		if got := logged(); got < want {
			return fmt.Errorf("it has %d times, want %d", got, want)
		}
		return nil
	})
}

// ImageOf returns the image of a Deployment's first container.
func (s *Scenario) ImageOf(deployment string) string {
	s.t.Helper()
	object, err := s.Client.AppsV1().Deployments(s.Namespace).Get(s.t.Context(), deployment, metav1.GetOptions{})
	s.must(err)
	return object.Spec.Template.Spec.Containers[0].Image
}

// Reader makes a user who may read everything but Secrets, and has the further rules, in YAML, in
// the namespace. It returns the flag that makes signalbox run as that user.
func (s *Scenario) Reader(user string, rules ...string) string {
	s.t.Helper()
	s.Apply(fmt.Sprintf(`---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %[1]s}, rules: [
  {apiGroups: [""], resources: [pods, services, events, configmaps], verbs: [get, list, watch]},
  {apiGroups: [apps, discovery.k8s.io, flagger.app, argoproj.io, traefik.io], resources: ["*"], verbs: [get, list, watch]},
  %[2]s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s},
  roleRef: {kind: Role, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]}`, user, strings.Join(rules, ", ")))
	return "--kubeconfig=" + s.KubeconfigFor(user)
}
