package cli

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/signalbox-console/signalbox/kube/offline/recording"
	"github.com/signalbox-console/signalbox/model"
)

// outage is a recording in which cart is harming for five seconds, and web never.
func outage(t *testing.T) []byte {
	t.Helper()
	start := time.Date(2026, 3, 2, 14, 0, 0, 0, time.UTC)
	healthy := func(name string) *model.Release {
		ref := model.Ref{Kind: model.KindCanary, Namespace: "shop", Name: name}
		return &model.Release{Meta: model.Meta{Ref: ref, Labels: model.Labels{"app": name}}, State: model.StateIdle}
	}
	harming, web := healthy("cart"), healthy("web")
	harming.State = model.StateHarming
	harming.Hazards = []model.Hazard{{
		Code: model.EmptyBackend, Severity: model.Critical, Object: harming.Sibling(model.KindService, "cart"), Since: start.Add(3 * time.Second),
	}}
	var file bytes.Buffer
	w, err := recording.NewWriter(&file, recording.Origin{Context: "prod-eu", Namespace: "shop"})
	add := func(at time.Duration, cart *model.Release) error {
		return w.Add(&model.Snapshot{At: start.Add(at * time.Second), Sources: 1, Releases: []*model.Release{cart, web}})
	}
	if err := errors.Join(err, add(0, healthy("cart")), add(5, harming), add(8, healthy("cart")), w.Close(start.Add(time.Minute))); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestCommandsOnARecording(t *testing.T) {
	whole := outage(t)
	t.Chdir(t.TempDir())
	isolate(t)
	for name, content := range map[string][]byte{
		"night": whole, "cut": whole[:len(whole)-20], "dump.yaml": []byte("kind: List\n"),
		"newer": []byte(`{"kind":"signalbox.dev/Recording","format":2}` + "\n"),
	} {
		if err := os.WriteFile(name, content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		command string
		status  int
		want    string
	}{
		{"check -f night", exitHarm, "empty-backend in Canary shop/cart (Service/cart), from 2026-03-02T14:00:03Z for 5s"},
		{"check -f - -o json", exitHarm, `"until": "2026-03-02T14:00:08Z"`},
		{"check -f cut", exitHarm, "was cut short"},
		{"check web -f night", exitFine, "Releases: 1. Critical hazards: 0"},
		{"check -l app=web -f night", exitFine, "Releases: 1. Critical hazards: 0"},
		{"check -n pay -f night", exitCannotTell, "says nothing of pay"},
		{"check nothing -f night", exitBadInput, "nothing"},
		{"get cart -f night -o json", exitFine, `"state": "idle"`},
		{"get -f night -f dump.yaml", exitBadInput, "cannot be read together"},
		{"get -f newer", exitBadInput, "newer signalbox"},
		{"timeline cart -f night", exitFine, "| 2026-03-02 14:00:03.000 | 5s | critical | empty-backend |"},
		{"replay dump.yaml", exitBadInput, "not a signalbox recording"},
		{"replay night", exitBadInput, "needs a terminal"},
		{"record", exitBadInput, "name of a file"},
	} {
		var out strings.Builder
		status := Main(t.Context(), strings.Fields(c.command), Streams{In: bytes.NewReader(whole), Out: &out, Err: &out})
		if status != c.status || !strings.Contains(out.String(), c.want) {
			t.Errorf("%s: want status %d and %q, got %d and:\n%s", c.command, c.status, c.want, status, &out)
		}
	}
}

func TestATimelineIsSavedInTheCurrentDirectoryWhateverItsName(t *testing.T) {
	t.Chdir(t.TempDir())
	release := &model.Release{Meta: model.Meta{Ref: model.Ref{Namespace: "..", Name: "../cart"}}}
	path, err := fileArchive(recording.Of(recording.Origin{}, &model.Snapshot{Releases: []*model.Release{release}})).SaveTimeline(release.ID())
	if found, _ := filepath.Glob("*cart-*.md"); err != nil || len(found) != 1 || found[0] != path {
		t.Fatalf("saved %q, found %q: %v", path, found, err)
	}
}
