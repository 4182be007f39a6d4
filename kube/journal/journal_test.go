package journal_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/kube/journal"
)

func sample(t testing.TB) string {
	t.Helper()
	stored, err := os.ReadFile("testdata/format-1.json")
	var compact bytes.Buffer
	if err == nil {
		err = json.Compact(&compact, stored)
	}
	if err != nil {
		t.Fatal(err)
	}
	return compact.String()
}

// Journals like the sample exist in users' clusters, so it must never change.
func TestFormat1OpensWhole(t *testing.T) {
	parsed, err := journal.Parse(sample(t))
	if err != nil {
		t.Fatal(err)
	}
	if parsed.String() != sample(t) || !parsed.TowardController() {
		t.Errorf("read back as %s, inward %t", parsed, parsed.TowardController())
	}
}

func TestANewerFormatIsRefusedByNumber(t *testing.T) {
	_, err := journal.Parse(strings.Replace(sample(t), `"format":1`, `"format":2`, 1))
	if err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("got %v", err)
	}
}

func FuzzWhatParsesSurvivesARoundTrip(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, text string) {
		first, err := journal.Parse(text)
		if err != nil {
			return
		}
		if second, err := journal.Parse(first.String()); err != nil || second.String() != first.String() {
			t.Errorf("%s came back as %v (%v)", first, second, err)
		}
	})
}
