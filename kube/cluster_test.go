package kube_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/spf13/pflag"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

func TestReadOnlyStopsWritesBelowEveryClient(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.connect(kube.Identity{ReadOnly: true})
		const core = "/api/v1/namespaces/shop"
		for request, allowed := range map[string]bool{
			"GET " + core + "/pods":                                       true,
			"GET " + core + "/pods/a/log":                                 true,
			"GET " + core + "/services/proxy":                             true,
			"POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews": true,
			"POST " + core + "/events":                                    false,
			"PUT " + core + "/services/cart":                              false,
			"PATCH " + core + "/services/cart":                            false,
			"DELETE " + core + "/services/cart":                           false,
			"GET " + core + "/pods/a:8080/proxy/gate/open":                false,
			"GET " + core + "/services/a/proxy":                           false,
			"GET " + core + "/pods/a/portforward":                         false,
		} {
			f.requests = nil
			method, path, _ := strings.Cut(request, " ")
			err := f.cluster.Typed.CoreV1().RESTClient().Verb(method).AbsPath(path).Do(f.Context()).Error()
			equal(f, request+" refused", errors.Is(err, kube.ErrReadOnly), !allowed)
			equal(f, request+" sent", len(f.requests) > 0, allowed)
		}
	})
}

func TestLoadtesterFlags(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.ok(f.sim.AddLoadtester(2))
		time.Sleep(time.Minute)
		service := model.Ref{Kind: model.KindService, Namespace: demo.FlaggerNamespace, Name: "flagger-loadtester"}
		pods, err := f.cluster.PodsBehind(f.Context(), service, 80)
		f.ok(err)
		if len(pods) != 2 {
			f.Fatalf("found pods %v", pods)
		}
		gate, rollback := flagger.FlagOf(model.GatePromotion), flagger.FlagOf(model.GateRollback)
		isOpen := func(pod kube.PodPort, flag flagger.Flag) bool {
			open, err := f.cluster.ReadFlag(f.Context(), pod, cart(), flag)
			f.ok(err)
			return open
		}
		f.ok(f.cluster.SetFlag(f.Context(), pods[0], cart(), gate, true))
		equal(f, "that flag, another pod's, the rollback flag",
			[]bool{isOpen(pods[0], gate), isOpen(pods[1], gate), isOpen(pods[0], rollback)}, []bool{true, false, false})
		f.ok(f.cluster.SetFlag(f.Context(), pods[0], cart(), gate, false))
		equal(f, "open after closing", isOpen(pods[0], gate), false)

		f.fail("/proxy", http.StatusForbidden)
		if _, err := f.cluster.ReadFlag(f.Context(), pods[0], cart(), gate); err == nil {
			f.Error("a forbidden proxy passed for a closed gate")
		}
	})
}

func TestConnect(t *testing.T) {
	const kubeconfig = `
current-context: prod
clusters: [{name: c, cluster: {server: "https://cluster.invalid"}}]
contexts: [{name: prod, context: {cluster: c, namespace: shop}}, {name: test, context: {cluster: c}}]`
	for _, tc := range []struct {
		name, file, flags string
		want              kube.Identity
		problem           string
	}{
		{name: "current context", file: kubeconfig, want: kube.Identity{Context: "prod", Namespace: "shop"}},
		{name: "flags", file: kubeconfig, flags: "--context test -n pay --readonly", want: kube.Identity{Context: "test", Namespace: "pay", ReadOnly: true}},
		{name: "empty", problem: "signalbox demo"},
		{name: "not YAML", file: "{", problem: "error loading config file"},
		{name: "no such context", file: kubeconfig, flags: "--context nope", problem: "nope"},
		{name: "no such file", flags: "--kubeconfig absent.yaml", problem: "absent.yaml"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "config")
			t.Setenv("KUBECONFIG", path)
			t.Setenv("KUBERNETES_SERVICE_HOST", "")
			var config kube.Config
			flags := pflag.NewFlagSet("", pflag.ContinueOnError)
			config.AddFlags(flags)
			if err := errors.Join(os.WriteFile(path, []byte(tc.file), 0o600), flags.Parse(strings.Fields(tc.flags))); err != nil {
				t.Fatal(err)
			}
			cluster, err := config.Connect()
			if err == nil {
				equal(t, "identity", cluster.Identity, tc.want)
				return
			}
			equal(t, "error", err, kube.ErrNoConfig, cmpopts.EquateErrors())
			if tc.problem == "" || !strings.Contains(err.Error(), tc.problem) {
				t.Errorf("error %q, want one that says %q", err, tc.problem)
			}
		})
	}
}
