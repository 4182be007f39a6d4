package gitops

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/signalbox-console/signalbox/actions/migrate/checkout"
	"github.com/signalbox-console/signalbox/kube/delivery"
	"github.com/signalbox-console/signalbox/model"
)

// describe is a commit as a diff by object, for manifests that signalbox cannot see.
func (g *Git) describe(c commit) (lines []string) {
	for _, change := range c.changes {
		lines = append(lines, g.describeChange(change)...)
	}
	for _, s := range c.lookups {
		lines = append(lines, replace(s.Object, "", s.Field.Path, s.Field.Lookup(s.Object, string(s.Value)))...)
	}
	return lines
}

func (g *Git) describeChange(c checkout.Change) []string {
	switch c.Op {
	case checkout.Set:
		condition := ""
		if c.OnlyIf != "" {
			condition = ", if it names " + c.OnlyIf
		}
		return replace(c.Object, condition, c.Path, c.Path[len(c.Path)-1]+": "+string(c.Value))
	case checkout.Unset:
		return replace(c.Object, "", c.Path, "")
	case checkout.Delete:
		return []string{heading(c.Object, ""), "-(all of it)"}
	case checkout.CopyTemplate:
		return []string{heading(c.Object, ", new if there is none"), fmt.Sprintf("+(the selector and template of %s)", c.From)}
	default:
	}
	// A release may hold env values and webhook credentials, and its file has them anyway.
	if c.Object == g.Ref {
		return []string{heading(c.Object, ", new"), "+(as in " + g.File.File + ")"}
	}
	text, _ := yaml.JSONToYAML(c.Value)
	lines := []string{heading(c.Object, ", new")}
	for line := range strings.Lines(string(text)) {
		lines = append(lines, "+"+strings.TrimSuffix(line, "\n"))
	}
	return lines
}

func heading(object model.Ref, remark string) string {
	return fmt.Sprintf("@@ %s %s%s", object.Kind.Short(), object.Name, remark)
}

// replace shows a field beneath its parents. With no line, it is only removed.
func replace(object model.Ref, remark string, path []string, line string) []string {
	lines, indent := []string{heading(object, remark)}, ""
	for _, parent := range path[:len(path)-1] {
		lines, indent = append(lines, " "+indent+parent+":"), indent+"  "
	}
	if line == "" || !slices.Contains(path, "annotations") {
		lines = append(lines, "-"+indent+path[len(path)-1]+": ...")
	}
	if line != "" {
		lines = append(lines, "+"+indent+line)
	}
	return lines
}

// applicationSettings are those that keep Argo CD from some fields.
func applicationSettings(fields []sharedObject) []string {
	lines := []string{"spec:", "  syncPolicy:", "    syncOptions:", "      - " + delivery.RespectIgnored, "  ignoreDifferences:"}
	for _, s := range fields {
		line := "    - " + s.Field.IgnoreDifference(s.Object)
		if s.Temporary {
			line += "  # until the run has ended"
		}
		lines = append(lines, line)
	}
	return lines
}
