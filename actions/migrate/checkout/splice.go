package checkout

import (
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// splice replaces some bytes, because encoding a whole document again would reformat it. The caller has made the
// same edit to the nodes, so s is good for one edit. ok is false if the new text does not mean what the nodes do.
func (s *source) splice(from, to int, with string) (file string, ok bool) {
	file = s.bom + s.text[:from] + strings.ReplaceAll(with, "\n", s.eol) + s.text[max(from, to):]
	if after, err := parse(file); err != nil || !slices.EqualFunc(s.docs, after.docs, sameMeaning) {
		return "", false
	}
	if s.unended {
		file = strings.TrimSuffix(strings.TrimSuffix(file, "\n"), "\r")
	}
	return file, true
}

// block writes n to continue a line from offset.
func (s *source) block(n *yaml.Node, offset int) string {
	indent := strings.Repeat(" ", offset-s.lineStart(offset))
	var out strings.Builder
	for line := range strings.Lines(encode(n, s.text)) {
		if out.Len() > 0 && line != "\n" {
			out.WriteString(indent)
		}
		out.WriteString(line)
	}
	return out.String()
}

// inline writes n on one line inside parent. JSON stays JSON.
func inline(parent, n *yaml.Node) string {
	if n.Kind == yaml.ScalarNode && !strings.Contains(n.Value, "\n") {
		if !isFlow(parent) {
			return strings.TrimSuffix(encode(n, ""), "\n")
		}
		if parent.Content[0].Style != yaml.DoubleQuotedStyle && !strings.ContainsAny(n.Value, ",[]{}?:") {
			return strings.TrimSuffix(encode(n, ""), "\n")
		}
	}
	var value any
	if n.Decode(&value) != nil {
		return ""
	}
	out, err := json.Marshal(value)
	if err != nil {
		return ""
	}
	return string(out)
}

// set gives the field at path a value, making the mappings that lead to it.
func (s *source) set(n *yaml.Node, path []string, value *yaml.Node) (string, bool) {
	i := index(n, path[0])
	switch {
	case i < 0 && (n.Kind != yaml.MappingNode || len(n.Content) == 0):
		return "", false
	case i < 0:
		return s.insert(n, str(path[0]), nest(path[1:], value))
	case len(path) > 1 && n.Content[i].Kind == yaml.AliasNode:
		return "", false
	case len(path) > 1 && len(n.Content[i].Content) > 0:
		return s.set(n.Content[i], path[1:], value)
	}
	return s.replace(n, i, nest(path[1:], value))
}

func (s *source) replace(parent *yaml.Node, i int, value *yaml.Node) (string, bool) {
	old, fresh := parent.Content[i], *value
	if old.Tag == yaml.NodeTagString && fresh.Tag == old.Tag && old.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		fresh.Style = old.Style
	}
	from, to := s.entry(parent, i)
	parent.Content[i] = &fresh
	oneLine := strings.Count(s.text[from:to], "\n") == 1 && old.Value != "" && old.Anchor == "" && old.Style&yaml.TaggedStyle == 0
	if isFlow(parent) || (oneLine && old.Kind == yaml.ScalarNode && fresh.Kind == yaml.ScalarNode) {
		return s.splice(s.at(old), s.end(old), inline(parent, &fresh))
	}
	if parent.Kind == yaml.SequenceNode {
		return s.splice(from, to, s.block(sequence(&fresh), from))
	}
	key := *parent.Content[i-1]
	key.HeadComment, key.FootComment, key.LineComment = "", "", key.LineComment+old.LineComment
	if len(fresh.Content) == 0 {
		key.LineComment, fresh.LineComment = "", key.LineComment
	}
	return s.splice(from, to, s.block(mapping(&key, &fresh), from))
}

// insert adds a key and its value, or an item, to a collection that is not empty.
func (s *source) insert(parent *yaml.Node, entry ...*yaml.Node) (string, bool) {
	at := len(parent.Content)
	// Alphabetical order puts replicas back above selector, where most people have it.
	if len(entry) == 2 && !isFlow(parent) && !slices.Contains(s.docs, parent) {
		for at = 0; at < len(parent.Content) && parent.Content[at].Value < entry[0].Value; {
			at += 2
		}
	}
	from, to := s.entry(parent, max(at, len(entry))-1)
	margin := s.text[s.lineStart(from):from]
	with := strings.Repeat(" ", len(margin)) + s.block(&yaml.Node{Kind: parent.Kind, Content: entry}, from)
	switch {
	case isFlow(parent):
		if with = ", "; strings.TrimSpace(margin) == "" {
			with = ",\n" + margin
		}
		if with += inline(parent, entry[0]); len(entry) == 2 {
			with += ": " + inline(parent, entry[1])
		}
	case at == 0 && strings.TrimSpace(margin) == "":
		to = comments.FindStringIndex(s.text[:s.lineStart(from)])[0]
	}
	parent.Content = slices.Insert(parent.Content, at, entry...)
	return s.splice(to, to, with)
}

// push appends to the sequence under key.
func (s *source) push(n *yaml.Node, key string, item *yaml.Node) (string, bool) {
	if list := get(n, key); list.Kind == yaml.SequenceNode && len(list.Content) > 0 {
		return s.insert(list, item)
	}
	return s.set(n, []string{key}, sequence(item))
}

// unset removes the field or item at path.
func (s *source) unset(n *yaml.Node, path ...string) (string, bool) {
	if get(n, path...).Kind == 0 {
		return "", false
	}
	above := path[:len(path)-1]
	parent, width := get(n, above...), 1
	if parent.Kind == yaml.MappingNode {
		width = 2
	}
	if len(parent.Content) == width {
		switch {
		case len(above) == 0:
			return "", false
		case slices.Contains([]string{"annotations", "patches", "patchesStrategicMerge", "replicas"}, above[len(above)-1]):
			return s.unset(n, above...)
		}
		return s.set(n, above, &yaml.Node{Kind: parent.Kind})
	}
	i := index(parent, path[len(path)-1])
	from, to := s.entry(parent, i)
	switch {
	case !isFlow(parent) && strings.TrimSpace(s.text[s.lineStart(from):from]) == "":
		from = s.lineStart(from)
	case i >= width:
		_, from = s.entry(parent, i-width)
	default:
		to, _ = s.entry(parent, i+width)
	}
	parent.Content = slices.Delete(parent.Content, i+1-width, i+1)
	return s.splice(from, to, "")
}

func (s *source) removeDocument(doc *yaml.Node) (string, bool) {
	from, to := s.document(doc)
	// A file that did not start with "---" should not start with one now.
	if !strings.HasPrefix(s.text[from:], "---") && strings.HasPrefix(s.text[to:], "---"+s.eol) {
		to += len("---" + s.eol)
	}
	s.docs = slices.DeleteFunc(s.docs, func(n *yaml.Node) bool { return n == doc })
	return s.splice(from, to, "")
}
