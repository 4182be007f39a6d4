package manifest

import (
	"bytes"
	"iter"
)

// A section is the text between two document markers, from its first line of
// content: one YAML document, or a run of JSON values.
type section struct {
	text []byte
	line int // of the first byte, in the file
}

// sections cuts the text at "---" and "...", which YAML allows at the start of
// a line only as markers, and leaves out what Helm prints around a release.
func sections(text []byte) iter.Seq[section] {
	return func(yield func(section) bool) {
		frame := newHelmFrame(text)
		var start, startLine, offset, number int // startLine is 0 between sections
		end := func() bool {
			sec := section{text: text[start:offset], line: startLine}
			startLine = 0
			return sec.line == 0 || yield(sec)
		}
		for line := range bytes.Lines(text) {
			number++
			content := line
			switch {
			case frame.covers(line):
				if !end() {
					return
				}
				content = nil
			case startsWith(line, "---"), startsWith(line, "..."):
				if !end() {
					return
				}
				content = line[len("---"):]
			}
			offset += len(line)
			if startLine == 0 && !isEmptyLine(content) && !startsWith(content, "%YAML") {
				start, startLine = offset-len(content), number
			}
		}
		end()
	}
}

// A helmFrame follows the report of "helm get all" or "helm install --dry-run".
// Only its HOOKS and MANIFEST parts hold objects; the rest need not be YAML.
type helmFrame struct {
	present bool
	inProse bool
}

func newHelmFrame(text []byte) helmFrame {
	head, _, found := bytes.Cut(text, []byte("\nMANIFEST:"))
	if !found {
		return helmFrame{}
	}
	preamble, _, named := bytes.Cut(head, []byte("\nNAME: "))
	if hasPrefix(head, "NAME: ") {
		preamble, named = nil, true
	}
	// Ahead of the report stand Helm's own messages, or another file's objects.
	return helmFrame{present: named, inProse: !bytes.Contains(preamble, []byte("apiVersion"))}
}

// covers must see every line in turn, and reports those that are the frame's.
func (f *helmFrame) covers(line []byte) bool {
	switch {
	case !f.present:
		return false
	case startsWith(line, "HOOKS:"), startsWith(line, "MANIFEST:"):
		f.inProse = false
		return true
	case startsWith(line, "NAME:"), startsWith(line, "NOTES:"):
		f.inProse = true
	}
	return f.inProse
}
