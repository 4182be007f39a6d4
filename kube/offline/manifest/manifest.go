// Package manifest reads Kubernetes objects, each with its line, from manifests, kubectl's
// dumps and Helm's output. Its errors never quote the input, which may hold Secrets.
package manifest

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/signalbox-console/signalbox/model"
)

const (
	maxTotalBytes  = 256 << 20 // all the input of one call, decompressed
	maxObjectBytes = 8 << 20
	maxAliasBytes  = 16 << 20 // what YAML aliases add to the input of one call
	maxDepth       = 200
)

var manifestName = regexp.MustCompile(`(?i)\.(ya?ml|json)(\.gz)?$`)

// Document is one object, which has a kind and an apiVersion, and where it was read.
type Document struct {
	File   string
	Line   int
	Object *unstructured.Unstructured
}

// Where returns "file:line", safe to print.
func (d Document) Where() string { return fmt.Sprintf("%s:%d", model.Printable(d.File), d.Line) }

// Walk calls visit for each object in the paths, until the first error. A path is a file, "-"
// for stdin, or a folder, which is searched for YAML and JSON files that are not hidden.
func Walk(paths []string, stdin io.Reader, visit func(Document) error) (err error) {
	r := reader{visit: visit}
	for _, path := range paths {
		if path == "-" {
			err = r.read("standard input", stdin)
		} else {
			err = r.readPath(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Parse is [Walk] for one stream.
func Parse(name string, in io.Reader, visit func(Document) error) error {
	return (&reader{visit: visit}).read(name, in)
}

// reader counts the files of one call against the limits.
type reader struct {
	visit                  func(Document) error
	file                   string
	totalBytes, aliasBytes int
}

func (r *reader) errorf(line int, format string, args ...any) error {
	return fmt.Errorf("%s: %w", Document{File: r.file, Line: line}.Where(), fmt.Errorf(format, args...))
}

func (r *reader) readPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%s: cannot read: %w", model.Printable(path), errors.Unwrap(err))
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.IsDir() {
		return r.read(path, file)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if child := filepath.Join(path, entry.Name()); err == nil && isSearched(child, entry) {
			err = r.readPath(child)
		}
	}
	return err
}

// isSearched leaves out links to folders, which can loop, and named pipes, which can block.
func isSearched(path string, entry fs.DirEntry) bool {
	target, err := os.Stat(path)
	isManifest := manifestName.MatchString(path) && (err != nil || target.Mode().IsRegular())
	return !strings.HasPrefix(entry.Name(), ".") && (entry.IsDir() || isManifest)
}

func (r *reader) read(name string, in io.Reader) error {
	r.file = name
	text, err := readText(in, maxTotalBytes-r.totalBytes+1)
	r.totalBytes += len(text)
	if r.totalBytes > maxTotalBytes {
		err = fmt.Errorf("the input is over the limit of %d MiB, decompressed; dump fewer kinds or namespaces", maxTotalBytes>>20)
	}
	if err != nil {
		return r.errorf(1+countLines(text), "cannot read: %w", err)
	}
	// YAML takes CRLF and CR for LF, and lines are counted alike in JSON.
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("\r\n"), newline), []byte("\r"), newline)
	}
	for _, doc := range documents(text) {
		if err := r.readDocument(doc); err != nil {
			return err
		}
	}
	return nil
}

// readText returns at most limit bytes of UTF-8.
func readText(in io.Reader, limit int) (text []byte, err error) {
	buffered := bufio.NewReader(in)
	in = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		if in, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	return io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(encoding.UTF8Validator)), int64(limit)))
}

// visitValue visits the objects in a decoded value. list is the List that holds it, or nil.
func (r *reader) visitValue(line int, value any, list *unstructured.Unstructured) error {
	object := asObject(value)
	if isList(object) {
		value, list = object.Object["items"], object
		if _, isArray := value.([]any); !isArray && value != nil {
			return r.errorf(line, "the list's items are not a sequence")
		}
		if list.GetKind() == "" {
			return r.errorf(line, "the list has no kind; the file may be cut short")
		}
	}
	switch value := value.(type) {
	case map[string]any:
		return r.visitObject(line, object, list)
	case []any:
		for _, item := range value {
			if err := r.visitValue(line, item, list); err != nil {
				return err
			}
		}
	default:
		if list != nil && value != nil {
			return r.errorf(line, "the list's item is not an object")
		}
	}
	return nil
}

func (r *reader) visitObject(line int, object, list *unstructured.Unstructured) error {
	// The API server leaves the type off the items of a PodList.
	if list != nil && list.GetKind() != "List" {
		object.SetAPIVersion(cmp.Or(object.GetAPIVersion(), list.GetAPIVersion()))
		object.SetKind(cmp.Or(object.GetKind(), strings.TrimSuffix(list.GetKind(), "List")))
	}
	_, hasMetadata := object.Object["metadata"]
	switch hasKind, hasVersion := object.GetKind() != "", object.GetAPIVersion() != ""; {
	case hasKind && hasVersion:
		return r.visit(Document{File: r.file, Line: line, Object: object})
	case list == nil && (!hasMetadata || !hasKind && !hasVersion):
		return nil // such as Helm values or a Chart.yaml
	case hasKind:
		return r.errorf(line, "the object has no apiVersion")
	default:
		return r.errorf(line, "the object has no kind")
	}
}

func asObject(value any) *unstructured.Unstructured {
	fields, _ := value.(map[string]any)
	return &unstructured.Unstructured{Object: fields}
}

// isList counts a dump that was cut short before its kind, which kubectl prints last.
func isList(object *unstructured.Unstructured) bool {
	_, hasItems := object.Object["items"]
	kind := object.GetKind()
	return kind == "List" || hasItems && (strings.HasSuffix(kind, "List") || kind == "" && object.GetAPIVersion() != "")
}

func (r *reader) checkSize(line, size int) error {
	if size > maxObjectBytes {
		return r.errorf(line, "the object is over the limit of %d MiB", maxObjectBytes>>20)
	}
	return nil
}
