package manifest

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
)

// secret stands in every faulty input where a careless message would quote it.
const secret = "hunter2"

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
		{"duplicate key", "---\nhunter2: 1\nb: 1\n'hunter2': 2", "f:4: duplicate key, first set on line 2"},
		{"no marker", pod("a") + pod("b"), `f:5: duplicate key, first set on line 1; put "---"`},
		{"tab", "a:\n  b: 1\n\tc: hunter2\n", "f:3: a tab is used"},
		{"first tab", "a:\n\tc: hunter2\n", "f:2: a tab is used"},
		{"indentation", "x: 1\n---\na:\n  b:\n    c: 1\n    d: 1\n   e: 1\nf: 1\n", "f:7: invalid YAML"},
		{"open quote", "a: 1\nb: \"hunter2\nc: 1\n", "f:2: invalid YAML"},
		{"text after the document", "  a: 1\nb: 2\n", "f:2: invalid YAML"},
		{"template value", pod("{{ .Values.hunter2 }}"), `f:4: "{{" marks a template`},
		{"template block", "{{- if .Values.on }}\n" + pod("a") + "{{- end }}", `f:1: "{{" marks a template`},
		{"template in JSON", "{\"a\":\n{{ .x }}-a}", `f:2: "{{" marks a template`},
		{"query is no template", "q: |\n  {{ target }}\nb: c: d\n", "f:3: invalid YAML"},
		{"Markdown fence", "```yaml\n" + pod("a") + "```", "f:1: a Markdown fence"},
		{"slash comment", "{\n// hunter2\n\"a\": 1,\n\"b\": 2}", `f:2: "//" starts no comment`},
		{"no-break space after a key", "a:\u00A0hunter2\nb: 1", "f:1: a no-break space"},
		{"no-break indentation", "a:\n\u00A0\u00A0b: 1", "f:2: a no-break space"},
		{"unknown alias", "a: 1\nb: *hunter2\nc: 1\n", "f:2: the alias has no anchor"},
		{"alias cycle", "a: &hunter2 [*hunter2]", "f:1: the alias refers to a value that contains it"},
		{"merged scalar", "<<: hunter2", `f:1: "<<" can merge only mappings`},
		{"wrong tag", "a: !!int hunter2", "f:1: the value does not fit its tag"},
		{"infinity", "a: .inf", "f:1: infinity"},
		{"null key", "~: hunter2", "f:1: the key is empty or null"},
		{"JSON duplicate", "{\"hunter2\": 1,\n\"hunter2\": 2}", "f:2: duplicate key"},
		{"JSON syntax", "{\"a\": 1,\n\"b\": \"x\" hunter2\n}", "f:2: invalid JSON"},
		{"JSON cut short", "{\"items\": [\n{\"a\": \"hunter2", "f:2: the JSON ends too early"},
		{"JSON then text", jsonPod("a") + "\nhunter2", "f:2: invalid JSON"},
		{"JSON number", `{"a": 1e999}`, "f:1: the number is too large"},
		{"binary", "\x7fELF\x02\x01\x01\x00\x00", "f: the file is binary"},
		{"colours", "a: 1\n\x1b[31mhunter2", "f:2: control character"},
		{"Latin-1", "a: 1\nb: caf\xe9", "f:2: the text is not UTF-8"},
		{"UTF-16 cut short", "\xff\xfea\x00b", "f: the file is binary, or UTF-16 text that is cut short"},
		{"gzip cut short", packed[:len(packed)-9], "f: the gzip data is cut short"},
		{"gzip damaged", packed[:len(packed)-8] + "hunter2!", "f: the gzip data is damaged"},
		{"billion laughs", laughs, "aliases expand past the limit"},
		{"deep YAML", "a: " + nested(MaxDepth, ""), "f:1: nesting is over the limit"},
		{"deep by alias", "a: &a " + nested(MaxDepth-1, "") + "\nb: [*a]", "f:2: nesting is over the limit"},
		{"deep JSON", `{"a": ` + nested(MaxDepth, "") + "}", "f:1: nesting is over the limit"},
	}
}

func largeFaults() []fault {
	huge := strings.Repeat("x", MaxObjectBytes)
	longList := "apiVersion: v1\nitems:\n" + item(pod(huge[:longListBytes]))
	return []fault{
		{"gzip bomb", strings.Repeat(gzipped(huge), MaxTotalBytes/MaxObjectBytes+1), "f: the input is over the limit"},
		{"very deep", strings.Repeat("[", 1e5), "f:1: nesting is over the limit"},
		{"very deep JSON", strings.Repeat("[", 1e5) + "{}", "f:1: nesting is over the limit"},
		{"large object", pod(huge), "f:1: the object is over the limit"},
		{"large item", longList + item(pod(huge)), "f:7: the object is over the limit"},
		{"large JSON item", "[\n" + jsonPod(huge) + "]", "f:2: the object is over the limit"},
		{"long list cut short", longList, "f:1: the list has no kind"},
		{"duplicate in a long list", longList + "- a: 1\n  a: 2\nkind: List", "f:8: duplicate key, first set on line 7"},
		{"syntax in a long list", longList + "- a:\n    b: 1\n   c: 2\nkind: List", "f:9: invalid YAML"},
		{"tab in a long list", longList + "- a:\n\tb: 1\nkind: List", "f:8: a tab is used"},
		{"duplicate after a long list", longList + "kind: List\nkind: List", "f:8: duplicate key, first set on line 7"},
	}
}

func TestFaults(t *testing.T) {
	for _, f := range append(faults(), largeFaults()...) {
		t.Run(f.name, func(t *testing.T) {
			_, err := parse(f.text)
			if _, ok := errors.AsType[*Error](err); !ok {
				t.Fatalf("got %v, want an *Error", err)
			}
			if got := err.Error(); !strings.Contains(got, f.want) || strings.Contains(got, secret) {
				t.Errorf("got %q, want %q and no secret", got, f.want)
			}
		})
	}
}

func TestSizeLimitSpansStreams(t *testing.T) {
	w := newWalker(func(Document) error { return nil })
	w.bytesLeft = int64(2 * len(pod("a")))
	for i, wantRefusal := range []bool{false, false, true} {
		if err := w.stream("f", strings.NewReader(pod("a")), 0); (err != nil) != wantRefusal {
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
			if _, ok := errors.AsType[*Error](err); !ok || strings.ContainsFunc(err.Error(), unicode.IsControl) {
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
