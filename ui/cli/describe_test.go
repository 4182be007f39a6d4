package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/kube/demo"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/report"
)

func TestBlueGreenShowsItsPreviewService(t *testing.T) {
	simulate(t, func(sh *shell) {
		sh.settle(sh.sim.AddRollout(demo.Rollout{Namespace: "shop", Name: "web", Strategy: demo.BlueGreen}))
		sh.settle(sh.sim.SetRolloutImage("shop", "web", "web:2"))
		sh.expect("get web", exitFine, "Service/web-preview   canary   2/2")
		var list report.ReleaseList
		sh.ok(json.Unmarshal([]byte(sh.expect("get web -o json", exitFine).out), &list))
		if r := list.Items[0]; r.Preview == nil || r.Preview.Name != "web-preview" || r.Preview.Ready != model.Known(2) || *r.Share != 0 {
			sh.Errorf("the release is %+v", r)
		}
		if out := sh.expect("get cart", exitFine).out; strings.Contains(out, "PREVIEW") {
			sh.Errorf("a weighted release has a preview:\n%s", out)
		}
	})
}

func TestTimelineSince(t *testing.T) {
	sh := inRelease(t)
	const command = "timeline search -f recording.jsonl.gz "
	for _, flag := range []string{"--since 15s", "--since-time 2026-12-25T19:26:39Z"} {
		if out := sh.expect(command+flag, exitFine, "- Since: 2026-12-25 19:26:39", "second-writer").out; strings.Contains(out, "empty-backend") || strings.Contains(out, "Advance") {
			t.Errorf("%s kept what was over:\n%s", flag, out)
		}
	}
	sh.expect(command+"--since 20s", exitFine, "empty-backend", "replicas 0 → 2")
	for _, flags := range []string{"--since -1s", "--since-time yesterday", "--since 1s --since-time 2026-12-25T19:26:39Z"} {
		sh.expect(command+flags, exitBadInput, "since")
	}
}

func TestFlaggersBlueGreenShowsItsCanaryServiceAsThePreview(t *testing.T) {
	sh := isolate(t)
	sh.stdin = strings.ReplaceAll(sh.read(clusterDump), "provider: traefik", "provider: kubernetes")
	sh.expect("get cart -f -", exitFine, "PREVIEW", "Service/cart-canary   canary")
}
