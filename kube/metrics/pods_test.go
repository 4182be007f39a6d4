package metrics_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/metrics"
	"github.com/signalbox-console/signalbox/model"
)

func clusterOf(t *testing.T, handler http.Handler) *kube.Cluster {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	cluster, err := kube.New(&rest.Config{Host: server.URL}, kube.Identity{ReadOnly: true}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return cluster
}

func TestPodUsage(t *testing.T) {
	release := &model.Release{Meta: model.Meta{Ref: model.Ref{Kind: model.KindCanary, Namespace: "shop", Name: "cart"}}}
	var group model.PodGroup
	for _, name := range []string{"a", "b", "unmeasured"} {
		group.Pods = append(group.Pods, &model.Pod{Meta: model.Meta{Ref: release.Sibling(model.KindPod, name)}})
	}
	release.Stable.Groups = []model.PodGroup{group}
	api := http.NewServeMux()
	api.HandleFunc("/apis/metrics.k8s.io/v1beta1/namespaces/shop/pods", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"items": [
			{"metadata": {"name": "a"}, "containers": [{"usage": {"cpu": "250m", "memory": "1Ki"}}, {"usage": {"cpu": "500000000n", "memory": "1Ki"}}]},
			{"metadata": {"name": "b"}, "containers": [{"usage": {"cpu": "250m"}}]}]}`)
	})

	usages, err := metrics.PodUsage(t.Context(), clusterOf(t, api), release)
	if mean := usages.Mean(group); err != nil || mean.Millicores.String() != "500" || mean.Bytes.String() != "2048" {
		t.Errorf("got %v, %v", mean, err)
	}
	_, err = metrics.PodUsage(t.Context(), clusterOf(t, http.NotFoundHandler()), release)
	if err == nil || !strings.Contains(err.Error(), "does not serve metrics.k8s.io") {
		t.Errorf("without the API: %v", err)
	}
}
