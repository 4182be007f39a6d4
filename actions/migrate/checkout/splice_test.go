package checkout

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// TestMain seeds the property test. -rapid.seed=0 explores at random.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

func setText(text string, path []string, value string) (string, bool) {
	s, err := parse(text)
	if err != nil || len(s.docs) == 0 {
		return "", false
	}
	if value == "" {
		return s.unset(s.docs[0], path...)
	}
	n, err := fromJSON([]byte(value))
	if err != nil {
		return "", false
	}
	return s.set(s.docs[0], path, n)
}

func TestAnEditKeepsTheRestOfTheText(t *testing.T) {
	for _, c := range []struct{ text, path, value, want string }{
		{"a: { é: 1,  b: 'x' } # c\n", "a.b", `"y"`, "a: { é: 1,  b: 'y' } # c\n"},
		{"a: { b: 1, c: [2] }\n", "a.b", "", "a: { c: [2] }\n"},
		{"a: {} # c\n", "a.b", `"no"`, "a: # c\n  b: \"no\"\n"},
		{"a:\nz: 1\n", "a.b", "1", "a:\n  b: 1\nz: 1\n"},
		{"a:\n  # about c\n  c: 1\n", "a.b", "1", "a:\n  b: 1\n  # about c\n  c: 1\n"},
		{"a: |\n  x\n  # y\n\nb: 1\n", "a", "1", "a: 1\n\nb: 1\n"},
		{"a:\n- b: 1\n  c: 2\n- d\n", "a.0.b", "", "a:\n- c: 2\n- d\n"},
		{"a:\n- c: 2\n", "a.0.b", "1", "a:\n- c: 2\n  b: 1\n"},
		{"{\n  \"a\": 1\n}", "b", `"x"`, "{\n  \"a\": 1,\n  \"b\": \"x\"\n}"},
	} {
		if got, _ := setText(c.text, strings.Split(c.path, "."), c.value); got != c.want {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestAnAnnotationSetAndUnsetLeavesNoTrace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(label string, options ...string) string { return rapid.SampledFrom(options).Draw(t, label) }
		text := pick("start", "", "---\n", "# Licence\n\n---\n") + pick("first", deployment, service) + pick("more", "", "---\n"+rollout)
		text = swap(text, "\n  namespace", pick("gap", "\n", "\n\n", " # note\n")+"  namespace")
		text = pick("BOM", "", "\ufeff") + swap(strings.TrimSpace(text)+pick("end", "", "\n", "\n\n"), "\n", pick("line end", "\n", "\r\n"))
		value, err := json.Marshal(rapid.StringMatching(`[a-c0-9 é:#,'"{}$-]{0,8}|yes|null|a\nb`).Draw(t, "value"))
		if err != nil {
			t.Fatal(err)
		}
		edited, _ := setText(text, note, string(value))
		if back, _ := setText(edited, note, ""); back != text {
			t.Fatalf("%q\nbecame %q\nand then %q", text, edited, back)
		}
	})
}

func FuzzEdit(f *testing.F) {
	f.Add(deployment, "spec.replicas", "0")
	f.Add(service+"---\n"+deployment, "metadata.annotations.a", `{"b":["c"]}`)
	f.Add("\ufeffa: &x\r\n- {b: 1, c: 2}\r\nd: *x", "a.0.b", "")
	f.Fuzz(func(t *testing.T, text, path, value string) {
		edited, ok := setText(text, strings.Split(path, "."), value)
		if !ok {
			return
		}
		before, _ := parse(text)
		after, err := parse(edited)
		if err != nil || len(after.docs) != len(before.docs) {
			t.Fatalf("%q became %q: %v", text, edited, err)
		}
		for i := 1; i < len(after.docs); i++ {
			if !sameMeaning(before.docs[i], after.docs[i]) && !strings.Contains(text, "*") {
				t.Fatalf("document %d changed: %q became %q", i, text, edited)
			}
		}
		(&Edits{copied: true}).masked(content{edited, true}, content{text, true})
	})
}
