package report

import (
	"bytes"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/signalbox-console/signalbox/kube/offline/recording"
	"github.com/signalbox-console/signalbox/model"
)

func second(n int) time.Time { return time.Date(2026, 3, 2, 14, 0, n, 0, time.UTC) }

func TestTheTimelineIsCompleteAndOnlyText(t *testing.T) {
	const hostile = "a|b\n# <img src=x> [c](http://d) `e` \x1b[2J"
	cart := model.Ref{Kind: model.KindCanary, Namespace: "shop", Name: "cart"}
	early := &model.Release{Meta: model.Meta{Ref: cart}, State: model.StateIdle}
	late := *early
	early.Hazards = []model.Hazard{{Code: model.EmptyBackend, Severity: model.Critical, Since: second(0), Message: "no pods"}}
	early.Changes = []model.Change{{At: second(1), Object: cart, Field: "phase", Old: "Waiting", New: "Progressing"}}
	early.Events = []*model.Event{{Last: second(2), Message: "Halt", Count: 1}}
	late.Events = []*model.Event{{Last: second(4), Message: hostile, Reporter: "flagger", Warning: true}}
	late.Summary = "promoted"
	recent := recording.NewRecent(recording.Origin{Context: "prod-eu"})
	recent.Add(&model.Snapshot{At: second(2), Sources: 5, Releases: []*model.Release{early}})
	recent.Add(&model.Snapshot{At: second(5), Sources: 5, Releases: []*model.Release{&late}})

	var doc strings.Builder
	if err := WriteTimeline(&doc, recent.Until(second(6)), early.ID()); err != nil {
		t.Fatal(err)
	}
	want := `# Canary shop/cart

- Context: prod-eu
- Last seen: idle, promoted
- Until: 2026-03-02 14:00:06.000 UTC

## Hazards

| Start (UTC) | Length | Severity | Code | What | Cause |
| --- | --- | --- | --- | --- | --- |
| 2026-03-02 14:00:00.000 | 5s | critical | empty-backend | no pods |  |

## Timeline

| Time (UTC) | What | By |
| --- | --- | --- |
| 2026-03-02 14:00:01.000 | Canary/cart phase Waiting → Progressing |  |
| 2026-03-02 14:00:04.000 | **Warning:** a\|b \# \<img src=x\> \[c\](http\://d) \` + "`e\\` \uFFFD" + `\[2J | flagger |
`
	if diff := cmp.Diff(want, doc.String()); diff != "" {
		t.Fatal(diff)
	}
}

func FuzzEveryRecordedReleaseHasATimeline(f *testing.F) {
	sample, err := os.ReadFile("../../kube/offline/recording/testdata/format1.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(sample)
	f.Add([]byte(`{"kind":"signalbox.dev/Recording","format":1}
{"release":{"name":"a","changes":{"drop":[0,7,-1],"add":[{}]},"history":[null]}}
{"frame":{}}
`))
	f.Fuzz(func(t *testing.T, file []byte) {
		r, err := recording.Read(bytes.NewReader(file))
		if err != nil {
			return
		}
		for _, release := range r.Sum().Releases {
			if err := WriteTimeline(io.Discard, r, release.ID()); err != nil {
				t.Fatal(err)
			}
		}
	})
}
