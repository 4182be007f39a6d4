package kube_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/spf13/pflag"

	"github.com/signalbox-console/signalbox/kube"
)

func TestReadOnlyStopsWritesBelowEveryClient(t *testing.T) {
	sent := false
	cluster := connect(t, kube.Identity{ReadOnly: true}, func(http.ResponseWriter, *http.Request) { sent = true })
	const core = "/api/v1/namespaces/shop"
	const proxy = core + "/services/a:9090/proxy"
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

		"GET " + proxy + "/api/v1/query":                          true,
		"GET " + proxy + "/api/v1/query_range":                    true,
		"GET " + proxy + "/select/0/prometheus/api/v1/query":      true,
		"POST " + proxy + "/api/v1/query":                         false,
		"DELETE " + proxy + "/api/v1/query":                       false,
		"GET " + proxy + "/api/v1/query_exemplars":                false,
		"GET " + proxy + "/api/v1/query/more":                     false,
		"GET " + proxy + "/api/v1/status/config":                  false,
		"GET " + proxy + "/-/reload":                              false,
		"GET " + proxy + "/a;b/api/v1/query":                      false,
		"GET " + core + "/pods/a:9090/proxy/api/v1/query":         false,
		"GET " + core + "/pods/a/proxy" + proxy + "/api/v1/query": false,
		"GET /api/v1/nodes/a/proxy" + proxy + "/api/v1/query":     false,
	} {
		sent = false
		method, path, _ := strings.Cut(request, " ")
		err := cluster.Typed.CoreV1().RESTClient().Verb(method).AbsPath(path).Do(t.Context()).Error()
		equal(t, request+" refused", errors.Is(err, kube.ErrReadOnly), !allowed)
		equal(t, request+" sent", sent, allowed)
	}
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
		{name: "a proxy's password", file: kubeconfig, flags: "--proxy-url ftp://ana:hunter2@proxy.invalid", problem: "ftp://proxy.invalid"},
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
			cluster, err := config.Connect(nil)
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
