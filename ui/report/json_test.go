package report

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/model"
)

func TestTrafficIsNullUnlessMeasured(t *testing.T) {
	n := model.Known[float64]
	stable := model.Traffic{Rate: n(119), Errors: n(0), P50: n(12), P99: n(81)}
	r := &model.Release{
		Steps:  []model.Step{{StableAtLeast: 4}, {}},
		Routes: []model.Route{{Backends: []model.Backend{{Name: "cart-primary"}, {Name: "cart-canary"}}}},
		Traffic: model.Measured{
			Backends: []model.BackendTraffic{{Name: "cart-primary", Traffic: stable}, {Name: "cart-canary", Why: "no ready pods"}},
			Steps:    []model.Sides{{Stable: stable}, {}},
			Checks:   []model.Check{{Name: "rate", Value: n(80), Limit: model.Limit{Min: n(99)}}},
		},
	}
	text, err := json.Marshal(newRelease("", r))
	if err != nil {
		t.Fatal(err)
	}
	const figures = `{"requestsPerSecond":119,"share":null,"errorPercent":0,"p50Ms":12,"p99Ms":81}`
	for _, want := range []string{
		`"stableReadyAtLeast":4,"traffic":{"stable":` + figures + `,"canary":null}`, `"canaryReady":null,"traffic":null`,
		`"traffic":` + figures + `}`, `"traffic":null,"notMeasured":"no ready pods"`, `{"name":"rate","value":80,"min":99,"max":null,"margin":-19}`,
	} {
		if !strings.Contains(string(text), want) {
			t.Errorf("want %s in %s", want, text)
		}
	}
}
