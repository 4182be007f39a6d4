// Package manifest reads Kubernetes objects from files: manifests, dumps made
// with kubectl and the output of Helm. It gives each object with its line, and
// its errors never quote the input, which may hold Secrets.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	sigs "sigs.k8s.io/yaml"
)

// Document is one object, and where it stands.
type Document struct {
	File   string
	Line   int
	Object *unstructured.Unstructured
}

// Where gives the object's place as "file:line".
func (d Document) Where() string { return fmt.Sprintf("%s:%d", d.File, d.Line) }

// Error is a failure of the input.
type Error struct {
	File string
	Line int
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err) }
func (e *Error) Unwrap() error { return e.Err }

// Walk calls visit for each object in files, folders or "-".
func Walk(paths []string, stdin io.Reader, visit func(Document) error) error {
	for _, root := range paths {
		if root == "-" {
			if err := Parse("standard input", stdin, visit); err != nil {
				return err
			}
			continue
		}
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return &Error{File: path, Err: err}
			}
			if entry.IsDir() || path != root && !slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) {
				return nil
			}
			file, err := os.Open(path)
			if err != nil {
				return &Error{File: path, Err: err}
			}
			defer file.Close()
			return Parse(path, file, visit)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Parse calls visit for each object in one stream.
func Parse(name string, r io.Reader, visit func(Document) error) error {
	for decoder := yaml.NewDecoder(r); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return &Error{File: name, Err: err}
		}
		items := node.Content
		if i := slices.IndexFunc(items[0].Content, func(n *yaml.Node) bool { return n.Value == "items" }); i >= 0 && i+1 < len(items[0].Content) {
			items = items[0].Content[i+1].Content
		}
		for _, item := range items {
			text, _ := yaml.Marshal(item)
			text, _ = sigs.YAMLToJSONStrict(text)
			if !strings.Contains(string(text), `"kind"`) {
				continue
			}
			object := &unstructured.Unstructured{}
			if object.UnmarshalJSON(text) != nil {
				return &Error{File: name, Line: item.Line, Err: errors.New("not a Kubernetes object")}
			}
			if err := visit(Document{name, item.Line, object}); err != nil {
				return err
			}
		}
	}
}
