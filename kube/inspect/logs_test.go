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

// controllerLog has each of a controller's pods log its name and a text, and returns the lines in order.
func controllerLog(t *testing.T, text string) []string {
	t.Helper()
	i := server(func(r *http.Request) *http.Response {
		body := path.Base(path.Dir(r.URL.Path)) + text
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
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(got)
	return got
}

func TestAControllersLogIsThatOfEveryRunningPod(t *testing.T) {
	if got := controllerLog(t, ""); !slices.Equal(got, []string{"leader", "standby"}) {
		t.Errorf("got %q", got)
	}
}

func TestAControllersLogShowsNoCredentialOfAWebhook(t *testing.T) {
	for _, failure := range []string{
		`Post \"https://ana:s3cr3t@chat.example/services/s3cr3t?key=s3cr3t\": EOF`,
		`command curl -H 'Authorization: s3cr3t' failed: exit status 7`,
	} {
		got := controllerLog(t, ` {"msg":"Halt cart.shop advancement pre-rollout check smoke failed `+failure+`"}`)[0]
		if strings.Contains(got, "s3cr3t") || !strings.Contains(got, "Halt cart.shop") {
			t.Errorf("got %s", got)
		}
	}
}
