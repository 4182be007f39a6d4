package recording

import (
	"errors"
	"fmt"
	"reflect"
)

// A file past one of these limits is refused, and a [Writer] stops short of them.
const (
	// MaxLineBytes bounds one line, which holds one release.
	MaxLineBytes = 8 << 20
	// MaxUnpackedBytes bounds the uncompressed text and the lists that it unpacks to, together.
	MaxUnpackedBytes = 1 << 30
)

// ErrTooLarge means that a recording has passed a limit.
var ErrTooLarge = errors.New("the recording is too large")

var errLineTooLong = fmt.Errorf("%w: a line is longer than %d MiB", ErrTooLarge, MaxLineBytes>>20)

// unpackedSize counts towards [MaxUnpackedBytes], alike for the writer and the reader.
type unpackedSize int

// add counts a line and the memory that it decodes to, and checks the limits.
func (s *unpackedSize) add(line []byte, decodedBytes int) error {
	*s += unpackedSize(len(line) + 1 + decodedBytes)
	switch {
	case len(line) > MaxLineBytes:
		return errLineTooLong
	case *s > MaxUnpackedBytes:
		return fmt.Errorf("%w: it unpacks to more than %d MiB", ErrTooLarge, MaxUnpackedBytes>>20)
	default:
		return nil
	}
}

// decodedBytes is the memory that the entry takes once it is read. Its text is no measure of
// that: "{}" can decode to hundreds of bytes.
func (e *entry) decodedBytes(previous releaseSet) (size int) {
	walk(reflect.ValueOf(e).Elem(), func(v reflect.Value) {
		if v.Kind() == reflect.Slice {
			size += v.Len() * int(v.Type().Elem().Size())
		} else if v.Kind() == reflect.Pointer && !v.IsNil() {
			size += int(v.Type().Elem().Size())
		}
	})
	if r := e.Release; r != nil {
		before := previous.orEmpty(r.ID())
		size += r.Changes.copiedBytes(before.Changes) + r.Events.copiedBytes(before.Events) + r.Samples.copiedBytes(before.Samples)
	}
	return size
}
