package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/kube/flagger"
	"github.com/signalbox-console/signalbox/model"
)

const (
	contextLines = 2
	// Every line of a diff starts with one of these.
	same, removed, added = "  ", "- ", "+ "
)

// Diff compares the pod templates of two workloads, without what controllers add to them,
// and each ConfigMap with Flagger's copy. The change-cause comes first. It is empty if there
// is nothing to say. Values that may be secret are masked unless reveal is set, and a masked
// value that changed says so.
func (i *Inspector) Diff(ctx context.Context, stable, canary model.Ref, reveal bool) (string, error) {
	r, err := i.readRevisions(ctx, stable, canary)
	if err != nil {
		return "", err
	}
	if !reveal {
		mask(r.next.template, mask(r.old.template, nil))
	}
	template, err := diffTrees(r.old.template, r.next.template)
	if err != nil {
		return "", err
	}
	sections, differs := []string{template}, template != ""
	for _, pair := range i.readConfigMaps(ctx, canary.Namespace, r) {
		section, err := diffConfigMap(pair, reveal)
		if err != nil {
			return "", err
		}
		sections, differs = append(sections, section), differs || len(pair.differences()) > 0
	}
	var cause, tracked string
	if r.next.cause != "" {
		cause = "Cause: " + r.cause(reveal)
	}
	if r.causeIsOld() {
		cause += oldCauseNote
	}
	if names := r.copied[flagger.Secret]; !differs && len(names) > 0 {
		tracked = "Secrets are never read, and may differ: " + strings.Join(names, ", ")
	}
	if !differs && cause+tracked != "" {
		sections[0] = remark("The pod templates are the same.")
	}
	sections = slices.Concat([]string{remark(cause)}, sections, []string{remark(tracked)})
	return strings.Join(slices.DeleteFunc(sections, func(section string) bool { return section == "" }), same+"\n"), nil
}

// remark is one line that cannot pass for a change, whatever its text.
func remark(text string) string {
	if text == "" {
		return ""
	}
	return same + model.Printable(text) + "\n"
}

func diffConfigMap(pair configPair, reveal bool) (string, error) {
	if pair.unread != "" {
		return remark(fmt.Sprintf("ConfigMap %s is unread: %s", pair.name, pair.unread)), nil
	}
	var text strings.Builder
	for _, d := range pair.differences() {
		old, next := pair.old[d.name], pair.next[d.name]
		if !reveal {
			old, next = masked, masked
			if d.how == wasChanged {
				next += changedNote
			}
		}
		var before, after tree
		if d.how != wasAdded {
			before = tree{d.name: old}
		}
		if d.how != wasRemoved {
			after = tree{d.name: next}
		}
		lines, err := diffTrees(before, after)
		if err != nil {
			return "", err
		}
		for line := range strings.Lines(lines) {
			text.WriteString(line[:len(same)] + "  " + line[len(same):])
		}
	}
	if text.Len() == 0 {
		return "", nil
	}
	return remark("ConfigMap "+pair.name+":") + text.String(), nil
}

// diffTrees compares two objects as YAML. One that is nil has no lines.
func diffTrees(old, next tree) (string, error) {
	var sides [2][]string
	for side, object := range []tree{old, next} {
		if object == nil {
			continue
		}
		text, err := yaml.Marshal(object)
		if err != nil {
			return "", fmt.Errorf("encode a side of the diff: %w", err)
		}
		sides[side] = slices.Collect(strings.Lines(string(text)))
	}
	return excerpt(compare(sides[0], sides[1])), nil
}

// compare returns every line of both sides, marked.
func compare(old, next []string) []string {
	var lines []string
	add := func(mark string, more []string) {
		for _, line := range more {
			lines = append(lines, mark+line)
		}
	}
	for _, op := range difflib.NewMatcherWithJunk(old, next, false, nil).GetOpCodes() {
		if op.Tag == 'e' {
			add(same, old[op.I1:op.I2])
			continue
		}
		add(removed, old[op.I1:op.I2])
		add(added, next[op.J1:op.J2])
	}
	return lines
}

// excerpt keeps the changes, their neighbours, and the fields that enclose them.
func excerpt(lines []string) string {
	keep := make([]bool, len(lines))
	for i, line := range lines {
		if strings.HasPrefix(line, same) {
			continue
		}
		for near := max(0, i-contextLines); near <= min(i+contextLines, len(lines)-1); near++ {
			keep[near] = true
		}
		for above, inner := i-1, depth(line); above >= 0 && inner > 0; above-- {
			if outer := depth(lines[above]); outer < inner {
				keep[above], inner = true, outer
			}
		}
	}
	var text strings.Builder
	for i, line := range lines {
		switch {
		case keep[i]:
			text.WriteString(line)
		case i > 0 && keep[i-1]:
			text.WriteString(same + "⋮\n")
		}
	}
	return text.String()
}

// depth counts a list's dash as indentation.
func depth(line string) int {
	line = line[len(same):]
	return len(line) - len(strings.TrimLeft(line, " -"))
}
