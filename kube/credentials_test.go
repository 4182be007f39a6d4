package kube_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/signalbox-console/signalbox/kube"
)

func TestPortForwardReusesTheLogin(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		equal(t, "credentials", r.Header.Get("Authorization"), "Bearer token")
		http.Error(w, `{"apiVersion": "v1", "kind": "Status", "reason": "NotFound", "code": 404, "message": "no such pod"}`, http.StatusNotFound)
	}))
	defer server.Close()
	const plugin = `echo run >> "$0"; echo '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "token"}}'`
	runs := filepath.Join(t.TempDir(), "runs")
	config := &rest.Config{Host: server.URL, ExecProvider: &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		Command: "sh", Args: []string{"-c", plugin, runs},
	}}
	config.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	cluster, err := kube.New(config, kube.Identity{}, nil)
	if err == nil {
		err = cluster.LogIn(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}

	request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil)
	if _, _, err := cluster.PortForward(t.Context(), kube.PodPort{Namespace: "shop", Pod: "gone", Port: 80}, request); !apierrors.IsNotFound(err) {
		t.Errorf("got %v, want NotFound", err)
	}
	log, err := os.ReadFile(runs)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "runs of the plugin", string(log), "run\n")
}
