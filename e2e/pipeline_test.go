package e2e_test

import (
	"encoding/json"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// ending is what a pipeline reads from the JSON of a wait or a write.
type ending struct {
	Result  string `json:"result"`
	Release struct {
		Revision string  `json:"revision"`
		Share    float64 `json:"share"`
	} `json:"release"`
}

func wantEnding(t *testing.T, s *scenario.Scenario, status int, want string, args ...string) (got ending) {
	t.Helper()
	result := s.Expect(status, append(args, "cart", "-o", "json")...)
	if err := json.Unmarshal([]byte(result.Stdout), &got); err != nil || got.Result != want {
		t.Fatalf("want the result %s, got %v: %s", want, err, result)
	}
	return got
}

// Each release waits for a person at 50%. The waits start before the controller has seen the image.
func TestPipelineConformance(t *testing.T) {
	onlyUnderConformance(t)
	t.Parallel()
	for name, release := range map[string]func(*testing.T) *scenario.Scenario{
		"Canary": func(t *testing.T) *scenario.Scenario {
			s := suite.New(t, scenario.Flagger(program.Flagger144))
			gatedCanary(s, sample.Canary{StepWeights: []int{20, 50}}, "confirm-promotion")
			return s
		},
		"Rollout": func(t *testing.T) *scenario.Scenario {
			s := idleRollout(t)
			s.SetRolloutImage("cart", "cart:2")
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := release(t)
			if got := wantEnding(t, s, 0, "reached", "wait", "--for", "weight=50"); got.Release.Share != 50 {
				t.Errorf("it stopped at %v%%", got.Release.Share)
			}
			revision := wantEnding(t, s, 0, "reached", "wait", "--for", "gate").Release.Revision
			wantEnding(t, s, 0, "dry-run", "approve", "--revision", revision, "--dry-run")
			wantEnding(t, s, 1, "not-started", "approve", "--revision", "another", "--yes")
			wantEnding(t, s, 3, "stopped", "wait", "--timeout", "2s")
			wantEnding(t, s, 0, "done", "approve", "--revision", revision, "--yes")
			wantEnding(t, s, 0, "promoted", "wait")
		})
	}
}
