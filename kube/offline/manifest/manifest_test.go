package manifest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

func pod(name string) string {
	return "apiVersion: v1\nkind: Pod\nmetadata:\n  name: " + name + "\n"
}

func jsonPod(name string) string {
	return `{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "` + name + `"}}`
}

func item(object string) string {
	return "- " + strings.ReplaceAll(strings.TrimSuffix(object, "\n"), "\n", "\n  ") + "\n"
}

func parse(text string) (docs []Document, err error) {
	err = Parse("f", strings.NewReader(text), func(d Document) error {
		docs = append(docs, d)
		return nil
	})
	return docs, err
}

func mustParse(t *testing.T, text string) []Document {
	t.Helper()
	docs, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return docs
}

func summary(docs []Document) string {
	var parts []string
	for _, d := range docs {
		parts = append(parts, fmt.Sprintf("%d:%s/%s/%s", d.Line, d.Object.GetAPIVersion(), d.Object.GetKind(), d.Object.GetName()))
	}
	return strings.Join(parts, " ")
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

var shapes = []struct{ name, text, want string }{
	{"nothing", "", ""},
	{"documents", "# c\n---\n" + pod("a") + "...\n---\n--- # c\n\n" + pod("b") + "---", "3:v1/Pod/a 11:v1/Pod/b"},
	{"end marker alone", pod("a") + "...\n" + pod("b"), "1:v1/Pod/a 6:v1/Pod/b"},
	{"directive", "%YAML 1.2\n---\n" + pod("a"), "3:v1/Pod/a"},
	{"marker in a block", pod("a") + "data: |\n  ---\n  {{ x }}\n", "1:v1/Pod/a"},
	{"byte order mark after cat", pod("a") + "\uFEFF---\n\uFEFF" + pod("b"), "1:v1/Pod/a 6:v1/Pod/b"},
	{"list", "apiVersion: v1\nitems:\n" + item(pod("a")) + item(pod("b")) + "kind: List\n", "3:v1/Pod/a 7:v1/Pod/b"},
	{"typed list", "apiVersion: apps/v1\nkind: DeploymentList\nitems:\n- metadata: {name: a}\n", "4:apps/v1/Deployment/a"},
	{"list in a list", "kind: List\nitems:\n- apiVersion: v1\n  kind: PodList\n  items:\n  - metadata: {name: a}\n", "3:v1/Pod/a"},
	{"empty lists", "apiVersion: v1\nkind: List\nitems: []\n---\napiVersion: v1\nkind: PodList\nitems:\n", ""},
	{"kind that only ends in List", "apiVersion: x/v1\nkind: AllowList\nmetadata: {name: a}\n", "1:x/v1/AllowList/a"},
	{"array", item(pod("a")) + item(pod("b")), "1:v1/Pod/a 5:v1/Pod/b"},
	{"no objects", "apiVersion: v2\nname: chart\n---\nkind: Deployment\nitems: [a]\n---\n- op: add\n---\nmetadata: {}\n---\ntext", ""},
	{"flow style", "{apiVersion: v1, kind: Pod, metadata: {name: a}}", "1:v1/Pod/a"},
	{"flow style that opens as JSON", "{\"apiVersion\": v1, # c\n kind: Pod, metadata: {name: a},}", "1:v1/Pod/a"},
	{"JSON run", jsonPod("a") + "\uFEFF" + jsonPod("b") + "\n# c\n" + jsonPod("c"), "1:v1/Pod/a 1:v1/Pod/b 3:v1/Pod/c"},
	{"JSON after an empty object", "{}\n" + jsonPod("a"), "2:v1/Pod/a"},
	{"a string that goes on at column 0", "apiVersion: v1\nkind: List\nitems:\n" + item(pod("a")) + "  note: 'one\ntwo'\n", "1:v1/Pod/a"},
	{"JSON between comments", "# c\n" + jsonPod("a") + "\n# c\n", "2:v1/Pod/a"},
	{"list in flow style", "kind: List\nitems: [" + jsonPod("a") + "]", "1:v1/Pod/a"},
	{"anchor shared by items", "kind: List\nitems:\n" + item(pod("&name a")) + item(pod("*name")), "3:v1/Pod/a 7:v1/Pod/a"},
	{"JSON among YAML", pod("a") + "--- " + jsonPod("b") + "\n---\n" + pod("c"), "1:v1/Pod/a 5:v1/Pod/b 7:v1/Pod/c"},
	{"JSON array", "[\n\t" + jsonPod("a") + ",\n\t" + jsonPod("b") + "\n]", "2:v1/Pod/a 3:v1/Pod/b"},
	{
		"JSON typed list", `{"apiVersion": "v1", "items": [` + "\n" + `{"metadata": {"name": "a"}},` + "\n\n" + `{"metadata": {"name": "b"}}], "kind": "PodList"}`,
		"2:v1/Pod/a 4:v1/Pod/b",
	},
	{
		"helm report", "Release \"a\" has been upgraded: x: y\nNAME: a\nCOMPUTED VALUES:\n" + pod("value") + "HOOKS:\n---\n" + pod("hook") +
			"MANIFEST:\n---\n# Source: a.yaml\n" + pod("a") + "\nNOTES:\n\t{{ not: YAML\n---\n" + pod("note") + "NAME: b\nMANIFEST:\n" + pod("b"),
		"10:v1/Pod/hook 17:v1/Pod/a 31:v1/Pod/b",
	},
	{"object ahead of a helm report", pod("a") + "NAME: b\nMANIFEST:\n---\n" + pod("b"), "1:v1/Pod/a 8:v1/Pod/b"},
}

func encode(e encoding.Encoding) func(string) string {
	return func(text string) string {
		encoded, _ := e.NewEncoder().String(text)
		return encoded
	}
}

func TestShapesHoweverSaved(t *testing.T) {
	savers := map[string]func(string) string{
		"gzip":           gzipped,
		"CRLF":           strings.NewReplacer("\n", "\r\n").Replace,
		"CR":             strings.NewReplacer("\n", "\r").Replace,
		"UTF-8 with BOM": encode(unicode.UTF8BOM),
		"UTF-16LE":       encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16BE":       encode(unicode.UTF16(unicode.BigEndian, unicode.UseBOM)),
	}
	for _, shape := range shapes {
		t.Run(shape.name, func(t *testing.T) {
			clean := mustParse(t, shape.text)
			if got := summary(clean); got != shape.want {
				t.Fatalf("got %q, want %q", got, shape.want)
			}
			for name, save := range savers {
				if diff := cmp.Diff(clean, mustParse(t, save(shape.text))); diff != "" {
					t.Errorf("%s: %s", name, diff)
				}
			}
		})
	}
}

func TestValuesMatchKubectl(t *testing.T) {
	texts := []string{`{"apiVersion": "v1", "kind": "Pod", "items": [{"a": 1}], "v": [1.5, -2, null, true, "\u00e9", {}, []]}`}
	for _, value := range []string{
		"yes", "No", "on", "OFF", "y", "n", "'yes'", "yEs", "!!str on", "!!bool yes", "~", "", "null",
		"2024-01-02", "2024-01-02T03:04:05Z", "12:30", "0644", "0o17", "089", "0x1F", "0b11", "1_000", "+1", "-0.0",
		"1.0", "1.10", "1e3", ".5", "1e30", "9223372036854775807", "18446744073709551615", "!!float 1", "!custom 1",
		"!!binary aGk=", "!!binary /w==", "<<", "|\n  on\n", ">-\n  1\n", "[]", "{}", "1\nitems: [a]",
		"{1: a, on: b, 1.50: c, 0x10: d, 2024-01-02: e, '<<': f}",
		"[&a {k: 1, l: 1}, &b {k: 2, m: 2}, *a, {<<: [*a, *b], l: 3}]",
	} {
		texts = append(texts, pod("a")+"v: "+value)
	}
	for _, text := range texts {
		var want map[string]any
		converted, err := yaml.YAMLToJSON([]byte(text))
		if err := errors.Join(err, kjson.Unmarshal(converted, &want)); err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		if diff := cmp.Diff(want, mustParse(t, text)[0].Object.Object); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestAliasedObjectsShareNothing(t *testing.T) {
	docs := mustParse(t, "- &a "+jsonPod("a")+"\n- *a\n")
	docs[0].Object.SetName("changed")
	if got, want := summary(docs), "1:v1/Pod/changed 2:v1/Pod/a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLongListReadsLikeAShortOne(t *testing.T) {
	items := item(pod("&name a")) + "# c\n\n" + item(pod("b")+"data: |+\n  - x\n") + "-\n  apiVersion: v1\n  kind: Pod\n  metadata: {name: *name}\n"
	for name, text := range map[string]string{
		"kind last":  "apiVersion: v1\nitems:\n" + items + "kind: List\n",
		"kind first": "kind: List\nitems: # c\n" + items,
		"indented":   "kind: List\nitems:\n  " + strings.ReplaceAll(items, "\n", "\n  ") + "\n",
		"array":      items,
		"no list":    pod("a") + "items:\n" + items,
	} {
		long := strings.Replace(text, "apiVersion: v1", "apiVersion: v1"+strings.Repeat(" ", maxSearchBytes), 1)
		if diff := cmp.Diff(mustParse(t, text), mustParse(t, long)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestWalk(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a.yaml": pod("a"), "b/c.JSON": jsonPod("c"), "b/d.yml.gz": gzipped(pod("d")), "named.txt": pod("named"),
		".hidden.yaml": "{{", ".git/e.yaml": "{{", "README.md": "{{", "values.yaml": "replicas: 1",
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)

	var got []string
	err := Walk([]string{".", "-", "named.txt", "missing\x1b"}, strings.NewReader("\n"+pod("in")), func(d Document) error {
		got = append(got, filepath.ToSlash(d.Where()))
		return nil
	})
	want := []string{"a.yaml:1", "b/c.JSON:1", "b/d.yml.gz:1", "standard input:2", "named.txt:1"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if !errors.Is(err, fs.ErrNotExist) || !strings.HasPrefix(err.Error(), "missing\uFFFD: cannot read: ") {
		t.Errorf("missing file: %q", err)
	}
}

func TestVisitErrorStopsTheWalk(t *testing.T) {
	stop := errors.New("stop")
	for _, text := range []string{item(pod("a")) + item(pod("b")), "[" + jsonPod("a") + "," + jsonPod("b") + "]"} {
		visits := 0
		err := Parse("f", strings.NewReader(text), func(Document) error { visits++; return stop })
		if !errors.Is(err, stop) || err.Error() != stop.Error() || visits != 1 {
			t.Errorf("%q: %v after %d visits", text, err, visits)
		}
	}
}

func BenchmarkList50MB(b *testing.B) {
	object := pod("cart") + "spec:\n  containers:\n" + strings.Repeat(
		"  - name: app\n    image: shop/cart:1.2.3\n    ports:\n    - containerPort: 8080\n      protocol: TCP\n"+
			"    startedAt: \"2024-01-02T03:04:05Z\"\n    ready: true\n", 20)
	compact, err := yaml.YAMLToJSON([]byte(object))
	if err != nil {
		b.Fatal(err)
	}
	fill := func(part string) string { return strings.Repeat(part, 50e6/len(part)) }
	for name, text := range map[string]string{
		"yaml": "apiVersion: v1\nitems:\n" + fill(item(object)) + "kind: List\n",
		"json": `{"apiVersion":"v1","items":[` + fill(string(compact)+",\n") + jsonPod("a") + `],"kind":"List"}`,
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if err := Parse("f", strings.NewReader(text), func(Document) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
