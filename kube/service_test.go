package kube_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/prometheus"
)

func TestPrometheusIsAskedThroughTheServiceProxy(t *testing.T) {
	address, _ := prometheus.ParseAddress("mon/mimir:http/prometheus")
	for status, want := range map[int]string{
		http.StatusOK: "7", http.StatusTemporaryRedirect: "307", http.StatusForbidden: "no permission to get services/proxy in mon",
	} {
		var tunnelled []string
		cluster := connect(t, kube.Identity{ReadOnly: true}, func(w http.ResponseWriter, request *http.Request) {
			if strings.Contains(request.URL.Path, "/proxy") || strings.Contains(request.URL.Path, "moved") || request.Method != http.MethodGet {
				tunnelled = append(tunnelled, request.Method+" "+request.URL.Path+" "+request.FormValue("query"))
			}
			w.Header().Set("Location", "/moved")
			w.WriteHeader(status)
			_, _ = w.Write([]byte(`{"status": "success", "data": {"resultType": "scalar", "result": [0, "7"]}}`))
		})
		value, why := cluster.Prometheus.At(address).Value(t.Context(), "up + 6")
		equal(t, "requests", tunnelled, []string{"GET /api/v1/namespaces/mon/services/mimir:http/proxy/prometheus/api/v1/query up + 6"})
		if got := value.String() + why; !strings.Contains(got, want) {
			t.Errorf("want %q in %q", want, got)
		}
	}
}
