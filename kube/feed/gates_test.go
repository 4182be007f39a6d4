package feed_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/kube"
	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/kube/flagger/loadtester"
	"github.com/signalbox-console/signalbox/model"
)

func TestLoadtesterGates(t *testing.T) {
	simulate(t, func(f *fixture) {
		f.ok(f.sim.AddLoadtester(2))
		time.Sleep(time.Minute)
		service := model.Ref{Kind: model.KindService, Namespace: demo.FlaggerNamespace, Name: "flagger-loadtester"}
		pods, err := f.cluster.ReadyPods(f.Context(), service, 80)
		f.ok(err)
		if len(pods) != 2 {
			f.Fatalf("found pods %v", pods)
		}
		gate, rollback := flagger.FlagOf(model.GatePromotion), flagger.FlagOf(model.GateRollback)
		isOpen := func(pod kube.PodPort, flag flagger.Flag) bool {
			open, err := loadtester.IsOpen(f.Context(), f.cluster, pod, cart(), flag)
			f.ok(err)
			return open
		}
		f.ok(loadtester.SetOpen(f.Context(), f.cluster, pods[0], cart(), gate, true))
		equal(f, "that gate, another pod's, the rollback gate",
			[]bool{isOpen(pods[0], gate), isOpen(pods[1], gate), isOpen(pods[0], rollback)}, []bool{true, false, false})
		f.ok(loadtester.SetOpen(f.Context(), f.cluster, pods[0], cart(), gate, false))
		equal(f, "open after closing", isOpen(pods[0], gate), false)

		f.fail("/proxy", http.StatusForbidden)
		if _, err := loadtester.IsOpen(f.Context(), f.cluster, pods[0], cart(), gate); err == nil {
			f.Error("a forbidden proxy was taken for a closed gate")
		}
	})
}
