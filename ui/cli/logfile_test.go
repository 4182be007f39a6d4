package cli

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/signalbox-console/signalbox/kube"
)

func TestTheLogFileHasWatchFailuresAndRecoveriesButNoCredential(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	t.Cleanup(kube.DiscardLogs)
	simulate(t, func(sh *shell) {
		var failed atomic.Bool
		sh.intercept = func(request *http.Request) (*http.Response, error) {
			if strings.HasSuffix(request.URL.Path, "/pods") && !failed.Swap(true) {
				body := io.NopCloser(strings.NewReader("cannot reach https://proxy:hunter2@upstream.invalid"))
				return &http.Response{StatusCode: http.StatusBadGateway, Header: http.Header{}, Body: body}, nil
			}
			return nil, nil //nolint:nilnil // the cluster answers
		}
		sh.run("check --for 10s --log-file " + path)
		sh.expect("check --log-file "+filepath.Join(path, "nested"), exitBadInput, "--log-file")
	})
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	log := string(content)
	for _, want := range []string{`"Watch failed" context=sim resource=pods`, "upstream.invalid", `"Watch recovered" context=sim resource=pods`} {
		if !strings.Contains(log, want) {
			t.Errorf("the log lacks %s:\n%s", want, log)
		}
	}
	if strings.Contains(log, "hunter2") {
		t.Errorf("the log holds a password:\n%s", log)
	}
}
