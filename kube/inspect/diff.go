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

// Diff compares the pod templates of two workloads, without what controllers add to
// them. It is empty if they are the same. Values that may be secret are masked
// unless reveal is set, and a masked value that changed says so.
func (i *Inspector) Diff(ctx context.Context, stable, canary model.Ref, reveal bool) (string, error) {
	before, err := i.get(ctx, stable)
	if err != nil {
		return "", err
	}
	after, err := i.get(ctx, canary)
	if err != nil {
		return "", err
	}
	old, next := authoredTemplate(before), authoredTemplate(after)
	if stable.Name == canary.Name+flagger.PrimarySuffix {
		trimPrimarySuffix(old, next, nestedMap(before, "spec", "selector", "matchLabels"))
	}
	if !reveal {
		mask(next, mask(old, nil))
	}
	var sides [2][]string
	for side, template := range []tree{old, next} {
		text, err := yaml.Marshal(template)
		if err != nil {
			return "", fmt.Errorf("encode pod template: %w", err)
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
