// Package manifest reads Kubernetes objects from files: manifests, dumps made
// with kubectl and the output of Helm. It gives each object with its line, and
// its errors never quote the input, which may hold Secrets.
package manifest

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Input past one of these limits is refused.
const (
	// MaxTotalBytes bounds all the input of one call, after decompression.
	MaxTotalBytes = 256 << 20
	// MaxObjectBytes bounds the text of one object. The items of a list count
	// one by one, unless the list is YAML in flow style.
	MaxObjectBytes = 8 << 20
	// MaxDepth bounds the nesting of mappings and sequences.
	MaxDepth = 200
	// MaxAliasBytes bounds what YAML aliases add to the input of one call.
	MaxAliasBytes = 16 << 20
)

const stdinName = "standard input"

// Document is one object, and where it stands.
type Document struct {
	File string // "standard input" for "-"
	Line int
	// Object has a kind and an apiVersion, holds only JSON-compatible values
	// and shares none of its maps and slices with another Document.
	Object *unstructured.Unstructured
}

// Where gives the object's place as "file:line", safe to print.
func (d Document) Where() string { return place(d.File, d.Line) }

// Walk calls visit for each object in the paths, in order. A path is a file,
// "-" for stdin, or a folder, which is searched at any depth for .yaml, .yml
// and .json files and their .gz. Hidden entries of a folder, and links in it
// to other folders, are skipped.
//
// Walk stops at the first error: an *Error, or visit's own, unchanged. Objects
// ahead of a fault may have been visited, so act only after Walk returns.
func Walk(paths []string, stdin io.Reader, visit func(Document) error) error {
	w := newWalker(visit)
	for _, path := range paths {
		if err := w.path(path, stdin); err != nil {
			return err
		}
	}
	return nil
}

// Parse is Walk for one stream. The name stands in Documents and errors.
func Parse(name string, r io.Reader, visit func(Document) error) error {
	return newWalker(visit).stream(name, r, 0)
}

// A walker holds what the files of one call share.
type walker struct {
	visit          func(Document) error
	bytesLeft      int64
	aliasBytesLeft int
}

func newWalker(visit func(Document) error) *walker {
	return &walker{visit: visit, bytesLeft: MaxTotalBytes, aliasBytesLeft: MaxAliasBytes}
}

func (w *walker) path(path string, stdin io.Reader) error {
	if path == "-" {
		return w.stream(stdinName, stdin, 0)
	}
	info, err := os.Stat(path)
	if err != nil {
		return readError(path, err)
	}
	if info.IsDir() {
		return w.folder(path)
	}
	return w.file(path, info)
}

func (w *walker) folder(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return readError(dir, err)
	}
	for _, entry := range entries {
		if err := w.entry(filepath.Join(dir, entry.Name()), entry); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) entry(path string, entry fs.DirEntry) error {
	switch {
	case strings.HasPrefix(entry.Name(), "."):
		return nil
	case entry.IsDir():
		return w.folder(path)
	case !isManifestName(entry.Name()):
		return nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return readError(path, err)
	}
	if !info.Mode().IsRegular() {
		return nil // a pipe that nobody asked for would block forever
	}
	return w.file(path, info)
}

func isManifestName(name string) bool {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(name), ".gz"))
	return slices.Contains([]string{".yaml", ".yml", ".json"}, extension)
}

func (w *walker) file(path string, info fs.FileInfo) error {
	file, err := os.Open(path)
	if err != nil {
		return readError(path, err)
	}
	defer file.Close()
	return w.stream(path, file, info.Size())
}

// stream reads r, whose size is 0 if unknown.
func (w *walker) stream(name string, r io.Reader, size int64) error {
	src := source{walker: w, name: name}
	text, err := src.load(r, size)
	if err != nil {
		return err
	}
	for sec := range sections(text) {
		if err := src.readSection(sec); err != nil {
			return err
		}
	}
	return nil
}

// A source is one file or stream being read.
type source struct {
	*walker
	name string
}

func (s source) readSection(sec section) error {
	if isJSON(sec.text) {
		return s.readJSON(sec)
	}
	return s.readYAML(sec)
}
