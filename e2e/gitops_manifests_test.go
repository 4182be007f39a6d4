package e2e_test

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/signalbox-console/signalbox/e2e/scenario"
)

// manifests are an app's files in a repository, one for each object. They are edited as text,
// since a chart's are not YAML.
type manifests struct {
	t    *testing.T
	repo *scenario.Repository
	dir  string
}

var (
	kindLine    = regexp.MustCompile(`(?m)^kind: (\w+)`)
	nameLine    = regexp.MustCompile(`(?m)^  name: (\S+)`)
	imageLine   = regexp.MustCompile(`image: \S+`)
	diffHeading = regexp.MustCompile(`^@@ (\w+) ([\w-]+)(?:, if it names (\S+))?`)
)

func (m manifests) file(kind, name string) string {
	return path.Join(m.dir, name+"-"+strings.ToLower(kind)+".yaml")
}

func (m manifests) add(documents string) {
	for document := range strings.SplitSeq(documents, "\n---\n") {
		m.repo.Write(m.file(kindLine.FindStringSubmatch(document)[1], nameLine.FindStringSubmatch(document)[1]), strings.TrimSpace(document)+"\n")
	}
}

func (m manifests) replace(kind, name, old, text string) {
	m.t.Helper()
	content := m.repo.Read(m.file(kind, name))
	if !strings.Contains(content, old) {
		m.t.Fatalf("no %q in:\n%s", old, content)
	}
	m.repo.Write(m.file(kind, name), strings.Replace(content, old, text, 1))
}

func (m manifests) setImage(kind, image string) {
	m.replace(kind, "cart", imageLine.FindString(m.repo.Read(m.file(kind, "cart"))), "image: "+image)
}

// printedAfter is the lines of a diff or of settings that a command printed after the last of some text.
func printedAfter(output, text string) (lines []string) {
	const indent = "      "
	for line := range strings.Lines(output[strings.LastIndex(output, text):]) {
		content, indented := strings.CutPrefix(strings.TrimSuffix(line, "\n"), indent)
		switch {
		case indented && (content == "spec:" || strings.ContainsAny(content[:1], "@+- ")):
			lines = append(lines, content)
		case len(lines) > 0:
			return lines
		}
	}
	return lines
}

// follow makes the edits of a printed diff, as a person would.
func (m manifests) follow(diff []string) {
	m.t.Helper()
	if len(diff) == 0 {
		m.t.Fatal("no diff was printed")
	}
	for len(diff) > 0 {
		end := 1 + slices.IndexFunc(append(slices.Clone(diff[1:]), "@@"), func(line string) bool { return strings.HasPrefix(line, "@@") })
		m.followHunk(diffHeading.FindStringSubmatch(diff[0]), diff[1:end])
		diff = diff[end:]
	}
}

func (m manifests) followHunk(heading, hunk []string) {
	file := m.file(heading[1], heading[2])
	switch given, isCopy := strings.CutPrefix(hunk[0], "+(as in "); {
	case isCopy:
		text, err := os.ReadFile(filepath.Clean(strings.TrimSuffix(given, ")")))
		if err != nil {
			m.t.Fatal(err)
		}
		m.repo.Write(file, string(text))
	case hunk[0] == "-(all of it)":
		m.repo.Remove(file)
	case strings.HasPrefix(hunk[0], "+"):
		m.repo.Write(file, strings.ReplaceAll("\n"+strings.Join(hunk, "\n"), "\n+", "\n")[1:]+"\n")
	case strings.Contains(m.repo.Read(file), heading[3]):
		m.repo.Write(file, edited(m.repo.Read(file), hunk))
	}
}

// edited finds the parents that a hunk gives, and removes or adds a field beneath them.
func edited(text string, hunk []string) string {
	lines, at := strings.Split(strings.TrimSpace(text), "\n"), 0
	for _, change := range hunk {
		key, _, _ := strings.Cut(change[1:], ":")
		from := slices.IndexFunc(lines[at:], func(line string) bool { return strings.HasPrefix(line, key+":") })
		switch {
		case change[0] == ' ' && from >= 0:
			at += from + 1
		case change[0] == '-' && from >= 0:
			at += from
			indent, to := key[:len(key)-len(strings.TrimLeft(key, " "))], at+1
			for to < len(lines) && (strings.HasPrefix(lines[to], indent+" ") || strings.HasPrefix(lines[to], indent+"-")) {
				to++
			}
			lines = slices.Delete(lines, at, to)
		case change[0] != '-':
			lines, at = slices.Insert(lines, at, change[1:]), at+1
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
