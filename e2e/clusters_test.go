package e2e_test

import (
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/signalbox-console/signalbox/e2e/lab"
	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// joinKubeconfigs gives each scenario a context, and adds one whose server accepts connections and never answers.
func joinKubeconfigs(t *testing.T, scenarios map[string]*scenario.Scenario) string {
	t.Helper()
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = silent.Close() })
	all := clientcmdapi.NewConfig()
	all.Clusters["hung"], all.Contexts["hung"] = &clientcmdapi.Cluster{Server: "http://" + silent.Addr().String()}, &clientcmdapi.Context{Cluster: "hung"}
	for name, s := range scenarios {
		own, err := clientcmd.LoadFromFile(s.Lab.Kubeconfig)
		if err != nil {
			t.Fatal(err)
		}
		current := own.Contexts[own.CurrentContext]
		all.Clusters[name], all.AuthInfos[name] = own.Clusters[current.Cluster], own.AuthInfos[current.AuthInfo]
		all.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name, Namespace: current.Namespace}
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(*all, path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOneConsoleOnTwoClustersAndOneThatHangs(t *testing.T) {
	t.Parallel()
	stack := lab.Stack{Argo: program.Argo19}
	eu, us := suite.New(t, stack), suite.NewPrivate(t, lab.Options{Argo: true, NoFlagger: true, NoMetrics: true}, stack)
	rollout := sample.Rollout{Name: "cart", Strategy: sample.BlueGreen}
	eu.DeployRollout(rollout)
	us.DeployRollout(rollout)
	us.SetRolloutImage("cart", "cart:2")
	us.AwaitRollout("cart", "Paused")
	eu.SetReady("cart", false)
	flags := []string{"--kubeconfig", joinKubeconfigs(t, map[string]*scenario.Scenario{"eu": eu, "us": us}), "--contexts", "*"}

	console := eu.Terminal(80, 24, flags...)
	t.Log(console.WaitForMatch(`(?s)/cart +eu.*/cart +us|/cart +us.*/cart +eu`))
	console.WaitForMatch(`▸ ✗ \S+/cart +eu`)
	console.Press("i")
	console.WaitForMatch(`▸ ◆ \S+/cart +us`)
	console.Press("a")
	console.WaitForMatch(`Context +us`)
	console.WaitFor("Y approve")
	console.Press("Y")
	console.WaitFor("W leave running")
	console.Press("W")
	console.WaitForMatch(`✓ Approve Rollout \S+ in us: done`)
	us.AwaitRollout("cart", "Healthy")
	t.Log(console.WaitFor("hung unreachable"))

	wantNoWrites(t, eu)
	if writes := writesBy(us, us.Lab.Operator); !slices.ContainsFunc(writes, func(r lab.Request) bool { return strings.Contains(r.URI, "/rollouts/cart/status") }) {
		t.Errorf("us got %v", writes)
	}
	wantText(t, eu.Expect(1, append(flags, "check")...), "/cart of eu", "unknown: in hung, ")
	eu.SetReady("cart", true)
	eu.AwaitState("cart", "idle")
	eu.Expect(3, append(flags, "check")...)
}
