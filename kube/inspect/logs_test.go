package inspect_test

import (
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/signalbox-console/signalbox/model"
)

func TestAControllersLogIsThatOfEveryRunningPod(t *testing.T) {
	i := server(func(r *http.Request) *http.Response {
		body := path.Base(path.Dir(r.URL.Path))
		switch {
		case strings.HasSuffix(r.URL.Path, "/deployments/flagger"):
			body = `{"spec": {"selector": {"matchLabels": {"app": "flagger"}}}}`
		case r.URL.Query().Get("labelSelector") == "app=flagger":
			body = `{"items": [{"metadata": {"name": "leader"}, "status": {"phase": "Running"}},
				{"metadata": {"name": "standby"}, "status": {"phase": "Running"}}, {"metadata": {"name": "evicted"}, "status": {"phase": "Failed"}}]}`
		}
		return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body))}
	}).inspector(t)
	var mu sync.Mutex
	var got []string
	err := i.Logs(t.Context(), ref(model.KindController, "flagger"), "flagger", false, func(line string) {
		mu.Lock()
		defer mu.Unlock()
		got = append(got, line)
	})
	if slices.Sort(got); err != nil || !slices.Equal(got, []string{"leader", "standby"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
