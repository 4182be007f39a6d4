package verb_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/feed"
)

// lagging is an API server whose cache has no Canary yet.
type lagging struct{ http.RoundTripper }

func (l lagging) RoundTrip(r *http.Request) (*http.Response, error) {
	if strings.HasSuffix(r.URL.Path, "/canaries") && r.URL.Query().Get("resourceVersion") == "0" {
		r = r.Clone(r.Context())
		r.URL.RawQuery += "&labelSelector=none"
	}
	return l.RoundTripper.RoundTrip(r)
}

func TestWaitDoesNotTakeALaggingCacheForADeletion(t *testing.T) {
	simulate(t, func(f fixture) {
		config := f.sim.Config()
		config.Wrap(func(next http.RoundTripper) http.RoundTripper { return lagging{next} })
		var err error
		f.cluster, err = kube.New(config, kube.Identity{}, feed.Resources())
		f.ok(err)
		if err := f.waitForCart(); !errors.Is(err, context.DeadlineExceeded) {
			f.Errorf("got %v", err)
		}
	})
}
