package manifest

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"github.com/signalbox-console/signalbox/model"
)

// secret stands in every faulty input where a message would quote it.
const secret = "hunter2"

var fileAndLine = regexp.MustCompile(`^f:[1-9]\d*: `)

type fault struct{ name, text, want string }

func faults() []fault {
	laughs := "a0: &a0 [x, x]\n"
	for i := range 40 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	nested := func(n int, inner string) string { return strings.Repeat("[", n) + inner + strings.Repeat("]", n) }
	packed := gzipped(pod("a"))
	return []fault{
		{"no kind", "\napiVersion: v1\nmetadata: {}", "f:2: the object has no kind"},
		{"no apiVersion", "kind: Pod\nmetadata: {}", "f:1: the object has no apiVersion"},
		{"untyped item", "kind: List\nitems:\n- spec: {}", "f:3: the object has no kind"},
		{"scalar item", "kind: List\nitems:\n- hunter2", "f:3: the list's item is not an object"},
		{"scalar items", "kind: List\nitems: hunter2", "f:1: the list's items are not a sequence"},
		{"dump cut short", "apiVersion: v1\nitems:\n" + item(pod("a")), "f:1: the list has no kind"},
		{"duplicate key", "---\nhunter2: 1\nb: 1\n'hunter2': 2", "f:4: duplicate key"},
		{"no marker", pod("a") + pod("b"), `f:5: duplicate key; two objects need "---"`},
		{"tab", "a:\n  b: 1\n\tc: hunter2\n", "f:3: invalid YAML: found a tab character"},
		{"first tab", "a:\n\tc: hunter2\n", "f:2: invalid YAML"},
		{"indentation", "x: 1\n---\na:\n  b:\n    c: 1\n    d: 1\n   e: 1\nf: 1\n", "f:7: invalid YAML"},
		{"open quote", "a: 1\nb: \"hunter2\nc: 1\n", "f:2: invalid YAML"},
		{"text after the document", "  a: 1\nb: 2\n", "f:2: invalid YAML"},
		{"template value", pod("{{ .Values.hunter2 }}"), `f:4: "{{" marks a template`},
		{"template block", "{{- if .Values.on }}\n" + pod("a") + "{{- end }}", "f:1: invalid YAML"},
		{"template in JSON", "{\"a\":\n{{ .x }}-a}", "f:2: invalid JSON"},
		{"query is no template", "q: |\n  {{ target }}\nb: c: d\n", "f:3: invalid YAML"},
		{"Markdown fence", "```yaml\n" + pod("a") + "```", "f:1: invalid YAML"},
		{"slash comment", "{\n// hunter2\n\"a\": 1,\n\"b\": 2}", "f:2: invalid YAML"},
		{"no-break space after a key", "a:\u00A0hunter2\nb: 1", "f:2: invalid YAML"},
		{"no-break indentation", "a:\n\u00A0\u00A0b: 1", "f:2: the key is null or a sequence, or starts with a no-break space"},
		{"unknown alias", "a: 1\nb: *hunter2\nc: 1\n", "f:2: invalid YAML: unknown anchor"},
		{"alias cycle", "a: &hunter2 [*hunter2]", "f:1: nesting is over the limit"},
		{"merged scalar", "<<: hunter2", `f:1: "<<" can merge only mappings`},
		{"wrong tag", "a: !!int hunter2", "f:1: the value is infinite or does not fit its tag"},
		{"infinity", "a: .inf", "f:1: the value is infinite"},
		{"null key", "~: hunter2", "f:1: the key is null"},
		{"JSON duplicate", "{\"hunter2\": 1,\n\"hunter2\": 2}", "f:1: duplicate key"},
		{"JSON syntax", "{\"a\": 1,\n\"b\": \"x\" hunter2\n}", "f:2: invalid JSON"},
		{"JSON cut short", "{\"items\": [\n{\"a\": \"hunter2", "f:2: invalid JSON: unexpected EOF"},
		{"JSON then text", jsonPod("a") + "\nhunter2", "f:2: invalid JSON"},
		{"JSON number", `{"a": 1e999}`, "f:1: a number in the object is too large"},
		{"binary", "\x7fELF\x02\x01\x01\x00\x00", "f:1: invalid YAML: control characters"},
		{"colours", "a: 1\n\x1b[31mhunter2", "f:2: invalid YAML: control characters"},
		{"Latin-1", "a: 1\nb: caf\xe9", "f:2: cannot read: encoding: invalid UTF-8"},
		{"UTF-16 cut short", encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))("apiVersion: v1\nitems:\n" + item(pod("a")))[:99], "f:1: the list has no kind"},
		{"UTF-16LE with no byte order mark", encode(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM))(pod("a")), "f:1: invalid YAML: control characters"},
		{"UTF-16BE with no byte order mark", encode(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM))(pod("a")), "f:1: invalid YAML: control characters"},
		{"UTF-32", encode(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM))(pod("a")), "f:1: invalid YAML: control characters"},
		{"gzip cut short", packed[:len(packed)-9], "cannot read: unexpected EOF"},
		{"gzip damaged", packed[:len(packed)-8] + "hunter2!", "cannot read: gzip: invalid checksum"},
		{"billion laughs", laughs, "aliases expand past the limit"},
		{"deep YAML", "a: " + nested(maxDepth, ""), "f:1: nesting is over the limit"},
		{"deep by alias", "a: &a " + nested(maxDepth-1, "") + "\nb: [*a]", "f:1: nesting is over the limit"},
		{"deep JSON", `{"a": ` + nested(maxDepth, "") + "}", "f:1: nesting is over the limit"},
	}
}

func largeFaults() []fault {
	huge := strings.Repeat("x", maxObjectBytes)
	longList := "apiVersion: v1\nitems:\n" + item(pod(huge[:maxSearchBytes]))
	return []fault{
		{"gzip bomb", strings.Repeat(gzipped(huge), maxTotalBytes/maxObjectBytes+1), "the input is over the limit"},
		{"very deep", strings.Repeat("[", 1e5), "f:1: invalid YAML: exceeded max depth"},
		{"very deep JSON", strings.Repeat("[", 1e5) + "{}", "f:1: invalid YAML: exceeded max depth"},
		{"large object", pod(huge), "f:1: the object is over the limit"},
		{"large item", longList + item(pod(huge)), "f:7: the object is over the limit"},
		{"large JSON item", "[\n" + jsonPod(huge) + "]", "f:2: the object is over the limit"},
		{"long list cut short", longList, "f:1: the list has no kind"},
		{"duplicate in a long list", longList + "- a: 1\n  a: 2\nkind: List", "f:8: duplicate key"},
		{"syntax in a long list", longList + "- a:\n    b: 1\n   c: 2\nkind: List", "f:9: invalid YAML"},
		{"tab in a long list", longList + "- a:\n\tb: 1\nkind: List", "f:8: invalid YAML"},
		{"duplicate after a long list", longList + "kind: List\nkind: List", "f:8: duplicate key"},
	}
}

func TestFaults(t *testing.T) {
	for _, f := range append(faults(), largeFaults()...) {
		t.Run(f.name, func(t *testing.T) {
			_, err := parse(f.text)
			if err == nil || !fileAndLine.MatchString(err.Error()) {
				t.Fatalf("got %v, want an error with a file and a line", err)
			}
			if got := err.Error(); !strings.Contains(got, f.want) || strings.Contains(got, secret) {
				t.Errorf("got %q, want %q and no secret", got, f.want)
			}
		})
	}
}

func TestSizeLimitSpansStreams(t *testing.T) {
	r := reader{visit: func(Document) error { return nil }, totalBytes: maxTotalBytes - 2*len(pod("a"))}
	for i, wantRefusal := range []bool{false, false, true} {
		if err := r.read("f", strings.NewReader(pod("a"))); (err != nil) != wantRefusal {
			t.Errorf("stream %d: %v", i, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, shape := range shapes {
		f.Add(shape.text)
	}
	for _, fault := range faults() {
		f.Add(fault.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		docs, err := parse(text)
		if err != nil {
			if !fileAndLine.MatchString(err.Error()) || err.Error() != model.Printable(err.Error()) {
				t.Fatalf("%T: %q", err, err)
			}
		}
		for _, d := range docs {
			if d.Line < 1 || d.Object.GetKind() == "" || d.Object.GetAPIVersion() == "" {
				t.Fatalf("incomplete: %+v", d)
			}
			// DeepCopy panics on a value that JSON cannot hold.
			if diff := cmp.Diff(d.Object, d.Object.DeepCopy()); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}
