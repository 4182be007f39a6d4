package lab_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

var suite = scenario.Suite{Options: lab.Options{Argo: true, Istio: true, GatewayAPI: true, Flux: true, ArgoCD: true, Prometheus: true}}

func TestMain(m *testing.M) { os.Exit(suite.Run(m)) }

// awaitOutput waits until kubectl's output contains want.
func awaitOutput(t *testing.T, s *scenario.Scenario, want string, args ...string) {
	t.Helper()
	s.Eventually(fmt.Sprintf("%q from kubectl %v", want, args), func() error {
		out, err := s.Lab.Kubectl(t.Context(), "", args...)
		if err == nil && !strings.Contains(out, want) {
			return errors.New(out)
		}
		return err
	})
}

func TestOnlyTheLoopbackDeviceIsUp(t *testing.T) {
	suite.Lab(t)
	devices, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, device := range devices {
		if up := device.Flags&net.FlagUp != 0; up != (device.Name == "lo") {
			t.Errorf("device %s: up = %t", device.Name, up)
		}
	}
}

func TestUsersAreAuthorizedAndAudited(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{})
	s.Kubectl("create", "serviceaccount", "robot")
	s.Kubectl("create", "role", "reader", "--verb=list", "--resource=pods")
	s.Kubectl("create", "rolebinding", "readers", "--role=reader", "--user=viewer", "--serviceaccount="+s.Namespace+":robot")
	robot, err := s.Cluster.ServiceAccountKubeconfig(t.Context(), "robot", s.Namespace)
	if err != nil {
		t.Fatal(err)
	}

	for user, kubeconfig := range map[string]string{"viewer": s.KubeconfigFor("viewer"), "system:serviceaccount:" + s.Namespace + ":robot": robot} {
		config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
		if err != nil {
			t.Fatal(err)
		}
		pods := kubernetes.NewForConfigOrDie(config).CoreV1().Pods(s.Namespace)
		s.Eventually(user+" to list pods", func() error {
			_, err := pods.List(t.Context(), metav1.ListOptions{})
			return err
		})
		if err := pods.Delete(t.Context(), "cart", metav1.DeleteOptions{}); !apierrors.IsForbidden(err) {
			t.Errorf("%s deletes a pod: %v, want it forbidden", user, err)
		}
		if audit := s.Audit(user); !slices.ContainsFunc(audit, func(r lab.Request) bool { return r.Verb == "delete" && r.ObjectRef.Name == "cart" }) {
			t.Errorf("audit of %s = %+v, want the delete", user, audit)
		}
	}
	if audit := s.Audit("admin"); len(audit) > 0 {
		t.Errorf("the administrator was audited: %+v", audit[0])
	}
}

func TestSchemalessKindKeepsAnyContent(t *testing.T) {
	t.Parallel()
	s := suite.New(t, lab.Stack{})
	if err := s.Cluster.InstallKinds(t.Context(), lab.Kind{Group: "projectcontour.io", Version: "v1", Kind: "HTTPProxy"}); err != nil {
		t.Fatal(err)
	}
	s.Apply("apiVersion: projectcontour.io/v1\nkind: HTTPProxy\nmetadata: {name: cart}\nspec: {anything: [kept]}")
	if got := s.Kubectl("get", "httpproxies", "cart", "--output=jsonpath={.spec.anything[0]}"); got != "kept" {
		t.Errorf("spec.anything[0] = %q, want kept", got)
	}
}

func TestPrivateClusterServesThroughAnAPIServerRestart(t *testing.T) {
	t.Parallel()
	s := suite.NewPrivate(t, lab.Options{NoFlagger: true, NoMetrics: true}, lab.Stack{Traefik: program.Traefik2})
	if groups := s.Kubectl("api-versions"); strings.Contains(groups, "flagger.app") || strings.Contains(groups, "metrics.k8s.io") {
		t.Errorf("the cluster serves what was left out:\n%s", groups)
	}
	s.Deploy(sample.App{Name: "cart"})

	s.Cluster.StopAPIServer()
	if _, err := s.Client.Discovery().ServerVersion(); err == nil {
		t.Error("the API server answers after it was stopped")
	}
	if _, err := s.Lab.Get(t.Context(), sample.Host("cart")); err != nil {
		t.Errorf("with no API server: %v", err)
	}

	if err := s.Cluster.StartAPIServer(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.Scale("cart", 3)
	s.AwaitAvailable("cart")
}
