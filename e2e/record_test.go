package e2e_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/lab/program"
	"github.com/signalbox-console/signalbox/e2e/lab/sample"
	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// startRecording returns once the first frame is about to be written.
func startRecording(s *scenario.Scenario) (path string, recorder *scenario.Process) {
	path = filepath.Join(s.Lab.Dir, "watched.jsonl.gz")
	recorder = s.Start("record", "-o", path)
	recorder.WaitFor("Recording")
	return path, recorder
}

// awaitRecorded reads the file while it is being written.
func awaitRecorded(s *scenario.Scenario, text string, args ...string) {
	s.Eventually(text+" in the recording", func() error {
		if result := s.Run(args...); !strings.Contains(result.Stdout, text) {
			return fmt.Errorf("it has %s", result)
		}
		return nil
	})
}

func stopRecording(t *testing.T, recorder *scenario.Process) {
	t.Helper()
	recorder.Signal(os.Interrupt)
	if result := recorder.Wait(); result.ExitCode != 0 {
		t.Fatal(result)
	}
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	if !regexp.MustCompile("(?s)" + strings.Join(parts, ".*")).MatchString(text) {
		t.Errorf("want %q in that order in:\n%s", parts, text)
	}
}

const (
	scaledDown    = "Deployment/cart replicas 2 → 0"
	selectorMoved = "Service/cart selector app=cart → app=cart-primary"
)

func TestRecordingOfAPlainApplyShowsTheScaleDownFirst(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger131))
	s.Deploy(sample.App{Name: "cart"})
	path, recorder := startRecording(s)

	s.Adopt(sample.Canary{Name: "cart", Provider: "traefik"})

	awaitRecorded(s, "Initialized", "get", "-f", path)
	stopRecording(t, recorder)
	wantInOrder(t, s.Expect(0, "timeline", "canary/cart", "-f", path).Stdout, scaledDown, selectorMoved)

	replay := s.Terminal(160, 100, "replay", path, "canary/cart")
	replay.WaitFor("paused")
	replay.Type(strings.Repeat("}", 11))
	// The console has the newest entry on top.
	wantInOrder(t, replay.WaitFor("Initializing → Initialized"), selectorMoved, scaledDown)
}

func TestRecordingOfAGuardedMigrationShowsTheSafeOrderAndNoHazard(t *testing.T) {
	t.Parallel()
	s := suite.New(t, scenario.Flagger(program.Flagger131))
	s.Deploy(sample.App{Name: "cart"})
	path, recorder := startRecording(s)

	s.Expect(0, "migrate", "--yes", "-f", s.File("canary.yaml", sample.Canary{Name: "cart", Provider: "traefik"}.YAML()))

	s.AwaitPodsGone("cart")
	awaitRecorded(s, "Initialized", "get", "-f", path)
	stopRecording(t, recorder)
	wantText(t, s.Expect(0, "check", "-f", path), "Critical hazards: 0. Warnings: 0.")
	wantInOrder(t, s.Expect(0, "timeline", "cart.migration", "-f", path).Stdout, selectorMoved, scaledDown)
}

func TestRecordingKeepsAHazardThatIsOverAndSurvivesAKill(t *testing.T) {
	t.Parallel()
	const secret = "correct-horse-battery"
	s := suite.New(t, scenario.Flagger(program.Flagger144))
	s.Deploy(sample.App{Name: "cart"})
	s.Kubectl("set", "env", "deploy/cart", "PASSWORD="+secret)
	s.Adopt(sample.Canary{Name: "cart", Provider: "traefik"})
	path, recorder := startRecording(s)

	s.SetReady("cart-primary", false)
	awaitRecorded(s, "harming", "get", "-f", path)
	s.SetReady("cart-primary", true)
	awaitRecorded(s, "idle", "get", "-f", path)
	recorder.Kill()

	wantText(t, s.Expect(1, "check", "-f", path), "critical empty-backend in Canary", "was cut short")
	wantText(t, s.Expect(1, "check", "-f", path, "-o", "json"), `"until": "`)
	wantText(t, s.Expect(2, "record", "-o", path), "exists already")
	if text := unpack(t, path); strings.Contains(text, secret) || !strings.Contains(text, "cart-primary") {
		t.Errorf("the recording contains an env value, or not the release:\n%s", text)
	}
	replay := s.Terminal(120, 40, "replay", path)
	replay.WaitFor("cut short")
	replay.Press("n")
	replay.WaitFor("1 harming")
}

// unpack reads up to a cut.
func unpack(t *testing.T, path string) string {
	t.Helper()
	packed, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	text, _ := io.ReadAll(reader)
	return string(text)
}
