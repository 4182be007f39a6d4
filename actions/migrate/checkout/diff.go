package checkout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Diff is a unified diff with no context lines. Manifests and pod templates, which can hold secrets, are only counted.
func (e *Edits) Diff() []string {
	var out []string
	for _, edit := range e.edits {
		path := e.checkout.rel(edit.name)
		out = append(out, "--- "+header("a/"+path, edit.before), "+++ "+header("b/"+path, edit.after))
		a, b := e.masked(edit.before, edit.after), e.masked(edit.after, edit.before)
		// The matcher takes quadratic time, so it gets only the part that differs.
		same := 0
		for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
			a, b, same = a[1:], b[1:], same+1
		}
		for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
			a, b = a[:len(a)-1], b[:len(b)-1]
		}
		for _, op := range difflib.NewMatcherWithJunk(a, b, false, nil).GetOpCodes() {
			if op.Tag != 'e' {
				out = append(out, fmt.Sprintf("@@ -%s +%s @@", lineRange(same+op.I1, op.I2-op.I1), lineRange(same+op.J1, op.J2-op.J1)))
				out = slices.Concat(out, shown("-", a[op.I1:op.I2]), shown("+", b[op.J1:op.J2]))
			}
		}
	}
	return out
}

func header(path string, c content) string {
	if !c.present {
		return "/dev/null"
	}
	return path
}

func lineRange(before, count int) string {
	switch count {
	case 0:
		return fmt.Sprintf("%d,0", before)
	case 1:
		return fmt.Sprint(before + 1)
	}
	return fmt.Sprintf("%d,%d", before+1, count)
}

// masked has a file's lines. A hidden line is a label, a newline and the digest of all that is hidden with it,
// so that it matches only if none of that has changed.
func (e *Edits) masked(file, other content) []string {
	if !file.present {
		return nil
	}
	s, _ := parse(file.text)
	theirs, _ := parse(other.text)
	var lines []string
	for line := range strings.Lines(s.text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	hide := func(label string, from, to int) {
		mask := label + "\n" + content{s.text[from:to], true}.digest()
		for i := strings.Count(s.text[:from], "\n"); i < len(lines) && s.lines[i] < to; i++ {
			lines[i] = mask
		}
	}
	hideEntry := func(label string, parent *yaml.Node, i int) {
		from, to := s.entry(parent, i)
		hide(label, from, to)
	}
	for _, o := range s.objects() {
		key, spec := idOf(o.node), get(o.node, "spec")
		whole := slices.Contains([]string{"Canary", "Rollout", "Deployment", "Secret"}, key.kind) &&
			!slices.ContainsFunc(theirs.objects(), func(t object) bool { return idOf(t.node) == key })
		switch label := key.kind + " " + key.name; {
		case whole && o.node == o.doc:
			from, to := s.document(o.doc)
			hide(label, from, to)
		case whole:
			hideEntry(label, get(o.doc, "items"), o.i)
		case e.copied && key.kind == "Deployment" && index(spec, "template") >= 0:
			hideEntry("pod template of "+label, spec, index(spec, "template"))
		}
		for i, patch := range get(o.node, "patches").Content {
			if strings.Contains(get(patch, "patch").Value, "containers") {
				hideEntry("patch of a pod template", get(o.node, "patches"), i)
			}
		}
	}
	return lines
}

func shown(sign string, lines []string) []string {
	var out []string
	for len(lines) > 0 {
		label, _, hidden := strings.Cut(lines[0], "\n")
		count := 1
		if hidden {
			for count < len(lines) && lines[count] == lines[0] {
				count++
			}
			label = fmt.Sprintf("(%s, %d lines)", label, count)
		}
		out, lines = append(out, sign+label), lines[count:]
	}
	return out
}
