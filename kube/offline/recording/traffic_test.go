package recording

import (
	"testing"

	"github.com/signalbox-console/signalbox/model"
)

func measuredAt(at int, hazards ...model.Hazard) *model.Release {
	r := release("cart", hazards...)
	sides := model.Sides{Canary: model.Traffic{Rate: model.Known(float64(at)), Errors: model.Known(0.0)}}
	r.Traffic = model.Measured{Until: second(at), Sides: sides, Chart: []model.ChartCell{{Share: model.Known(20.0)}}}
	return r
}

func TestFiguresAloneAreStoredEveryThirtySeconds(t *testing.T) {
	var snapshots []*model.Snapshot
	for at := 0; at < 70; at += 5 {
		snapshots = append(snapshots, snapshot(at, measuredAt(at)))
	}
	lost := release("cart", hazard(model.Critical, 70))
	lost.Traffic.Why = "no Prometheus"
	snapshots = append(snapshots, snapshot(70, measuredAt(70, hazard(model.Critical, 70))), snapshot(75, lost))
	recent := NewRecent(origin())
	for _, s := range snapshots {
		recent.Add(s)
	}
	for name, r := range map[string]*Recording{"a file": recorded(t, snapshots...), "the recent past": recent.Until(second(76))} {
		for at, stored := range map[int]int{0: 0, 25: 0, 30: 30, 55: 30, 65: 60, 70: 70, 75: 75} {
			if d := diff(snapshots[stored/5].Releases[0].Traffic, r.Snapshot(r.FrameAt(second(at))).Releases[0].Traffic); d != "" {
				t.Errorf("%s at %ds:\n%s", name, at, d)
			}
		}
	}
}
