package export

import (
	"testing"

	"github.com/signalbox-console/signalbox/model"
)

func TestAFailingBackendIsHeldOnlyWhilePrometheusDoesNotAnswer(t *testing.T) {
	snapshot := func(poll model.SourceState, codes ...model.Code) *model.Snapshot {
		r := &model.Release{}
		r.Polled.Traffic.State = poll
		for _, code := range codes {
			r.Hazards = append(r.Hazards, model.Hazard{Code: code})
		}
		return &model.Snapshot{Releases: []*model.Release{r}}
	}
	h := alertStates{}.updatedWith(snapshot(model.Live, model.FailingBackend, model.ThinBackend))
	lost := snapshot(model.Unreachable)
	if got := h.updatedWith(lost).updatedWith(lost)[model.Ref{}].hazards; len(got) != 1 || got[0].Code != model.FailingBackend {
		t.Errorf("without Prometheus: %v", got)
	}
	if source, asked := prometheusSource(lost); !asked || source.IsCurrent() {
		t.Errorf("Prometheus as a source: %v, %t", source, asked)
	}
	if got := h.updatedWith(lost).updatedWith(snapshot(model.Live)); len(got) > 0 {
		t.Errorf("with Prometheus back: %v", got)
	}
}
