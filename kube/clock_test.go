package kube_test

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/signalbox-console/signalbox/kube"
)

func TestNowFollowsTheServersDate(t *testing.T) {
	for name, tc := range map[string]struct {
		path       string
		status     int
		skew, want time.Duration
	}{
		"server ahead":     {"/api", http.StatusOK, time.Minute, time.Minute},
		"server behind":    {"/api", http.StatusOK, -time.Minute, -time.Minute},
		"in step":          {"/api", http.StatusOK, 0, 0},
		"a proxy's error":  {"/api", http.StatusBadGateway, time.Minute, 0},
		"a pod's response": {"/api/v1/namespaces/shop/pods/a/proxy/", http.StatusOK, time.Minute, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cluster := connect(t, kube.Identity{}, func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Date", time.Now().Add(tc.skew).UTC().Format(http.TimeFormat))
					w.WriteHeader(tc.status)
				})
				offsets := map[time.Duration]bool{}
				for range 20 {
					time.Sleep(130 * time.Millisecond)
					cluster.Typed.CoreV1().RESTClient().Get().AbsPath(tc.path).Do(t.Context())
					offsets[time.Until(cluster.Now())] = true
				}
				equal(t, "distinct offsets", len(offsets), 1)
				equal(t, "offset", time.Until(cluster.Now()).Round(time.Second), tc.want)
			})
		})
	}
}
