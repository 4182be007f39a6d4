package checkout

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// index is where the value of key is in n.Content, or -1. A sequence's keys are numbers.
func index(n *yaml.Node, key string) int {
	if n.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(n.Content) {
			return i
		}
		return -1
	}
	for i := 1; i < len(n.Content); i += 2 {
		if n.Content[i-1].Value == key {
			return i
		}
	}
	return -1
}

// get returns the node at path, or a zero node.
func get(n *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		i := index(n, key)
		if i < 0 {
			return &yaml.Node{}
		}
		n = n.Content[i]
	}
	return n
}

func str(value string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: yaml.NodeTagString, Value: value}
	// Kubernetes reads YAML 1.1, where a bare "on" is true.
	if !strings.Contains(value, "\n") && yaml.IsValueNonString(value) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func mapping(content ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: content}
}

func sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

func nest(path []string, value *yaml.Node) *yaml.Node {
	for _, key := range slices.Backward(path) {
		value = mapping(str(key), value)
	}
	return value
}

// fromJSON keeps the order of keys, and gives the node block style.
func fromJSON(value json.RawMessage) (*yaml.Node, error) {
	var compact bytes.Buffer
	var doc yaml.Node
	if json.Compact(&compact, value) != nil || yaml.Unmarshal(compact.Bytes(), &doc) != nil {
		return nil, errors.New("the value is not JSON")
	}
	var restyle func(*yaml.Node)
	restyle = func(n *yaml.Node) {
		if n.Style = 0; n.Tag == yaml.NodeTagString {
			*n = *str(n.Value)
		}
		for _, child := range n.Content {
			restyle(child)
		}
	}
	restyle(doc.Content[0])
	return doc.Content[0], nil
}

func sameMeaning(a, b *yaml.Node) bool {
	var x, y any
	return a.Decode(&x) == nil && b.Decode(&y) == nil && reflect.DeepEqual(x, y)
}

// encode gives "" for a node that cannot be written, which then fails the check that follows every edit.
func encode(n *yaml.Node, like string) string {
	out, _ := yaml.MarshalWithOptions(n, &yaml.EncoderOptions{SeqIndent: yaml.SequenceIndentStyle(yaml.DeriveSeqIndentStyle(like))})
	return string(out)
}

// idOf leaves out the group, which a patch need not give.
func idOf(object *yaml.Node) id {
	return id{kind: get(object, "kind").Value, namespace: get(object, "metadata", "namespace").Value, name: get(object, "metadata", "name").Value}
}
