package recording

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/signalbox-console/signalbox/model"
)

const firstLine = `{"kind":"signalbox.dev/Recording","format":1}` + "\n"

func unpacked(t *testing.T, file []byte) string {
	t.Helper()
	text, err := gzip.NewReader(bytes.NewReader(file))
	must(t, err)
	all, err := io.ReadAll(text)
	must(t, err)
	return string(all)
}

// An untagged field would be written under its Go name, with whatever secret it holds.
func TestEveryFieldSaysWhetherItIsRecorded(t *testing.T) {
	s := full()
	e := entry{Release: store(s.Releases[0], &model.Release{}), Frame: &frame{Snapshot: *s}}
	walk(reflect.ValueOf(e), func(v reflect.Value) {
		if v.Kind() != reflect.Struct {
			return
		}
		for field := range v.Type().Fields() {
			if field.IsExported() && !field.Anonymous && field.Tag.Get("json") == "" {
				t.Errorf(`%s.%s needs a JSON name, or "-" if it could hold a secret`, v.Type(), field.Name)
			}
		}
	})
}

func TestANullInAListReadsAsAnEmptyItem(t *testing.T) {
	r, err := Read(strings.NewReader(firstLine + `{"release":{"name":"a","history":[null],"events":{"add":[null]}}}` + "\n" + `{"frame":{}}`))
	must(t, err)
	if got := r.Last().Releases[0]; got.ReplicaSets[0] == nil || got.Events[0] == nil {
		t.Fatalf("it reads as %+v", got)
	}
}

func TestOneNameInTwoClustersIsTwoReleases(t *testing.T) {
	here, there := release("cart"), release("cart")
	there.Context = "prod-us"
	r := recorded(t, snapshot(0, here, there), snapshot(1, there))
	if last := r.Last(); len(r.Snapshot(0).Releases) != 2 || last.Find(here.ID()) != nil || last.Find(there.ID()) == nil {
		t.Fatalf("it ends with %+v", last.Releases)
	}
}

func TestEveryOtherFieldIsReadBack(t *testing.T) {
	if d := diff(full(), recorded(t, full()).Snapshot(0)); d != "" {
		t.Fatalf("tag what is lost, or leave it out of full (-recorded +read):\n%s", d)
	}
	for _, lifecycle := range []model.Lifecycle{
		model.LifecycleUnknown, model.Initializing, model.Initialized, model.Queued, model.Running,
		model.Promoting, model.Succeeded, model.Failed, model.Terminating,
	} {
		r := release("cart")
		r.Lifecycle = lifecycle
		if recorded(t, snapshot(0, r)).Last().Releases[0].Lifecycle != lifecycle {
			t.Errorf("lifecycle %q is lost", lifecycle)
		}
	}
}

func TestUnknownStaysApartFromZero(t *testing.T) {
	r := release("cart")
	r.Size, r.Share = model.Known(0), model.Known(math.NaN())
	got := recorded(t, snapshot(0, r)).Last().Releases[0]
	if !got.Size.IsKnownZero() || got.Share.IsKnown() || got.Stable.Ready.IsKnown() {
		t.Fatalf("size %s, share %s, ready %s", got.Size, got.Share, got.Stable.Ready)
	}
}

func decodeLines(t *testing.T, text string) (lines []any) {
	t.Helper()
	for line := range strings.Lines(text) {
		var decoded any
		must(t, json.Unmarshal([]byte(line), &decoded))
		lines = append(lines, decoded)
	}
	return lines
}

// The sample has every field with which format 1 began, and is never regenerated: a
// field that is renamed or removed is lost on the way through.
func TestFormat1IsStillRead(t *testing.T) {
	sample, err := os.ReadFile("testdata/format1.jsonl")
	must(t, err)
	r, err := Read(bytes.NewReader(sample))
	must(t, err)
	var again bytes.Buffer
	must(t, r.Write(&again))
	if d := diff(decodeLines(t, string(sample)), decodeLines(t, unpacked(t, again.Bytes()))); d != "" {
		t.Fatalf("(-sample +written again):\n%s", d)
	}
	if first := r.Snapshot(0).Releases[0]; r.Context != "prod-eu" || first.Lifecycle != model.Running || len(r.Last().Releases) != 0 {
		t.Fatalf("it reads as %+v", first)
	}
}

func TestAFrameHoldsOnlyWhatIsNew(t *testing.T) {
	still, before, after := release("still"), release("cart"), release("cart")
	before.Changes = []model.Change{{New: "earlier"}}
	after.Changes = []model.Change{{New: "earlier"}, {New: "later"}}
	file, _ := record(t, snapshot(0, still, before), snapshot(1, still, after))
	for _, word := range []string{"still", "earlier", "later"} {
		if count := strings.Count(unpacked(t, file), word); count != 1 {
			t.Errorf("%q is written %d times", word, count)
		}
	}
}

func TestAFileCutAnywhereOpensUpToTheCut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		snapshots := history(t)
		file, sizes := record(t, snapshots...)
		cut := len(file) - rapid.IntRange(0, len(file)).Draw(t, "lost")
		flushed := 0
		for flushed < len(sizes) && sizes[flushed] <= cut {
			flushed++
		}
		r, err := Read(bytes.NewReader(file[:cut]))
		if err != nil && flushed == 0 {
			return
		}
		must(t, err)
		if r.Len() < flushed || (cut <= sizes[len(sizes)-1] && !r.CutShort()) || (cut == len(file) && r.CutShort()) {
			t.Fatalf("cut at %d of %d, after %d frames: read %d, cut short %t", cut, len(file), flushed, r.Len(), r.CutShort())
		}
		for i := range r.Len() {
			if d := diff(snapshots[i], r.Snapshot(i)); d != "" {
				t.Fatalf("frame %d:\n%s", i, d)
			}
		}
	})
}

func TestZerosAfterACutAreACut(t *testing.T) {
	file, sizes := record(t, snapshot(0, release("cart")), snapshot(1))
	r, err := Read(bytes.NewReader(append(file[:sizes[0]], make([]byte, 4096)...)))
	if err != nil || r.Len() != 1 || !r.CutShort() {
		t.Fatalf("read %+v, %v", r, err)
	}
}

func TestDamageInTheMiddleIsNoCut(t *testing.T) {
	file, sizes := record(t, snapshot(0, release("cart")), snapshot(1), snapshot(2))
	// No block of a deflate stream can begin so.
	file[sizes[0]] = 0xff
	if _, err := Read(bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), "it is damaged") {
		t.Fatalf("got %v", err)
	}
}

func TestAnUnpackedFileIsReadHoweverItWasSaved(t *testing.T) {
	file, _ := record(t, snapshot(0, release("cart")), snapshot(1))
	text := unpacked(t, file)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	must(t, err)
	for name, saved := range map[string]string{
		"byte order mark": "\ufeff" + text, "UTF-16": wide, "blank lines": text + "\r\n\n", "no last newline": strings.TrimSpace(text),
	} {
		in := bufio.NewReader(strings.NewReader(saved))
		sniffed := Sniff(in)
		if r, err := Read(in); !sniffed || err != nil || r.Len() != 2 || r.CutShort() {
			t.Errorf("%s: sniffed %t, read %+v, %v", name, sniffed, r, err)
		}
	}
}

func TestBadFilesAreRefusedByCause(t *testing.T) {
	whole, _ := record(t, snapshot(0))
	whole[len(whole)-6]++
	for _, c := range []struct{ file, want string }{
		{"", "not a signalbox recording"},
		{"kind: Canary\n", "not a signalbox recording"},
		{`{"kind":"signalbox.dev/Recording","format":2,"context":{}}` + "\n", "newer signalbox, in format 2"},
		{firstLine, "before its first frame"},
		{firstLine + "{]\n", "line 2: it is damaged"},
		{firstLine + `{"release":{"name":"cart","step":3}}` + "\n", "at step 3 of 0"},
		{firstLine + strings.Repeat(" ", MaxLineBytes+3), "longer than 8 MiB"},
		{string(whole), "checksum"},
	} {
		if _, err := Read(strings.NewReader(c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
}

func TestAWriterStopsWhereAReaderWould(t *testing.T) {
	var out bytes.Buffer
	w, err := NewWriter(&out, origin())
	must(t, err)
	must(t, w.Add(full()))
	counted := w.size
	w.size = MaxUnpackedBytes
	if err := w.Add(full()); !errors.Is(err, ErrTooLarge) {
		t.Fatalf("past the limit: %v", err)
	}
	must(t, w.Close(second(9)))

	r := reader{lines: bufio.NewScanner(strings.NewReader(unpacked(t, out.Bytes()))), releases: releaseSet{}}
	for must(t, r.readHeader()); r.lines.Scan(); {
		must(t, r.readEntry(r.lines.Bytes()))
	}
	if r.size != counted || !r.ended {
		t.Fatalf("the writer counted %d bytes, and the reader %d", counted, r.size)
	}
	r.ended, r.size = false, MaxUnpackedBytes
	if err := r.readEntry([]byte(`{"frame":{}}`)); !errors.Is(err, ErrTooLarge) {
		t.Fatalf("reading past the limit: %v", err)
	}
}

func TestSniffConsumesNothing(t *testing.T) {
	file, _ := record(t, full())
	for content, want := range map[string]bool{string(file): true, unpacked(t, file): true, `{"kind":"List"}`: false, "": false} {
		in := bufio.NewReader(strings.NewReader(content))
		got := Sniff(in)
		if rest, _ := io.ReadAll(in); got != want || string(rest) != content {
			t.Errorf("%.20q: got %t, and %d bytes are left", content, got, len(rest))
		}
	}
}

func TestCreateIsPrivateAndReplacesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "night.jsonl.gz")
	file, err := Create(path)
	must(t, err)
	_, err = file.WriteString("kept")
	must(t, errors.Join(err, file.Close()))
	if _, err := Create(path); err == nil || !strings.Contains(err.Error(), "exists already") {
		t.Fatalf("the second time: %v", err)
	}
	info, err := os.Stat(path)
	must(t, err)
	if info.Size() != 4 || (runtime.GOOS != "windows" && info.Mode().Perm() != 0o600) {
		t.Fatalf("%d bytes, mode %s", info.Size(), info.Mode())
	}
}

func FuzzRead(f *testing.F) {
	file, _ := record(f, full(), full())
	f.Add(file)
	f.Add([]byte(firstLine + `{"release":{"name":"a","changes":{"drop":[0,7,-1],"add":[{}]},"history":[null]}}` + "\n" + `{"frame":{}}` + "\n"))
	f.Fuzz(func(t *testing.T, file []byte) {
		r, err := Read(bytes.NewReader(file))
		if err != nil {
			return
		}
		for _, release := range r.Sum().Releases {
			release.NextWeight()
			r.WithFullTimeline(release.ID()).Timeline()
		}
		if r.FrameAt(r.End()) != r.Len()-1 {
			t.Fatal("time is out of order")
		}
	})
}

func TestATokenInAnOlderRecordingIsMaskedOnReading(t *testing.T) {
	const hook, gate = "https://chat.example/services/s3cret", "http://loadtester.test/gate/check"
	r := release("cart")
	r.Summary, r.Gates, r.Events = "POST "+hook+" failed", []model.Gate{{URL: hook}, {URL: gate}}, []*model.Event{{Message: "POST " + hook}}
	got := recorded(t, snapshot(0, r)).Last().Releases[0]
	if shown := got.Summary + got.Gates[0].URL + got.Events[0].Message; strings.Contains(shown, "s3cret") || got.Gates[1].URL != gate {
		t.Errorf("it shows %q, and the loadtester as %q", shown, got.Gates[1].URL)
	}
}
