package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"unicode"
)

// Error is a failure of the input. Its text names the file, the line and the
// cause, quotes nothing from the file and holds no control character.
type Error struct {
	File string
	Line int   // 0 when the fault is with the file as a whole
	Err  error // the cause
}

func (e *Error) Error() string {
	return place(e.File, e.Line) + ": " + printable(e.Err.Error())
}

func (e *Error) Unwrap() error { return e.Err }

func place(file string, line int) string {
	if line == 0 {
		return printable(file)
	}
	return printable(file) + ":" + strconv.Itoa(line)
}

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}

func readError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err // Error names the path already
	}
	return &Error{File: name, Err: fmt.Errorf("cannot read: %w", err)}
}

func (s source) errorf(line int, format string, args ...any) error {
	return &Error{File: s.name, Line: line, Err: fmt.Errorf(format, args...)}
}

func (s source) inputTooLarge() error {
	return s.errorf(0, "the input is over the limit of %d MiB in all, uncompressed; dump fewer kinds or namespaces", MaxTotalBytes>>20)
}

func (s source) objectTooLarge(line int) error {
	return s.errorf(line, "the object is over the limit of %d MiB", MaxObjectBytes>>20)
}

func (s source) tooDeep(line int) error {
	return s.errorf(line, "nesting is over the limit of %d levels", MaxDepth)
}

func (s source) unrenderedTemplate(line int) error {
	return s.errorf(line, `"{{" marks a template that was not rendered; run it through "helm template" first, or quote the value`)
}
