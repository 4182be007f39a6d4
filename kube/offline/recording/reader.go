package recording

import (
	"bufio"
	"bytes"
	"compress/flate"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// The reasons for which a file cannot be read, beside [ErrTooLarge].
var (
	ErrNotRecording = errors.New("it is not a signalbox recording")
	ErrNewer        = errors.New("it was written by a newer signalbox")
	ErrEmpty        = errors.New("the recording ends before its first frame")
)

// sniffBytes is enough of a file, compressed or not, to hold the start of its header.
const sniffBytes = 1024

// Sniff reports whether the input is a recording, and consumes none of it.
func Sniff(in *bufio.Reader) bool {
	prefix, _ := in.Peek(sniffBytes)
	text, err := unpack(bufio.NewReader(bytes.NewReader(prefix)))
	if err != nil {
		return false
	}
	start := `{"kind":"` + fileKind + `"`
	got, _ := io.ReadAll(io.LimitReader(text, int64(len(start))))
	return string(got) == start
}

// unpack also takes a file that has been decompressed, as browsers do, or saved by an editor.
func unpack(in *bufio.Reader) (io.Reader, error) {
	if magic, _ := in.Peek(2); string(magic) != "\x1f\x8b" {
		return transform.NewReader(in, unicode.BOMOverride(transform.Nop)), nil
	}
	return gzip.NewReader(in)
}

// Read reads a recording, up to the cut if it was cut short.
func Read(in io.Reader) (*Recording, error) {
	raw := bufio.NewReader(in)
	text, err := unpack(raw)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotRecording, err)
	}
	r := reader{raw: raw, lines: bufio.NewScanner(text), releases: releaseSet{}}
	r.lines.Buffer(nil, MaxLineBytes+len("\r\n"))
	r.lines.Split(wholeLines)
	if err := r.readHeader(); err != nil {
		return nil, err
	}
	for number := 2; r.lines.Scan(); number++ {
		if err := r.readEntry(r.lines.Bytes()); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
	}
	return r.finish()
}

// wholeLines drops a last line that was cut.
func wholeLines(data []byte, atEOF bool) (int, []byte, error) {
	return bufio.ScanLines(data, atEOF && json.Valid(data))
}

type reader struct {
	raw       *bufio.Reader
	lines     *bufio.Scanner
	size      unpackedSize
	recording Recording
	releases  releaseSet
	// changed holds the releases of the frame that is still to come.
	changed []*model.Release
	ended   bool
}

func (r *reader) readHeader() error {
	var h header
	if !r.lines.Scan() {
		if err := r.failure(); err != nil {
			return err
		}
		return fmt.Errorf("%w, or ends within its first line", ErrNotRecording)
	}
	// A newer header may have other types in it, and still says that it is newer.
	err := json.Unmarshal(r.lines.Bytes(), &h)
	switch {
	case h.Kind == fileKind && h.Format > Format:
		return fmt.Errorf("%w, in format %d; this one reads up to format %d, so upgrade it", ErrNewer, h.Format, Format)
	case err != nil, h.Kind != fileKind, h.Format < 1:
		return ErrNotRecording
	}
	r.recording.Origin = h.Origin
	return r.size.add(r.lines.Bytes(), 0)
}

func (r *reader) readEntry(line []byte) error {
	var e entry
	if len(bytes.TrimSpace(line)) == 0 {
		return r.size.add(line, 0)
	}
	if r.ended {
		return errors.New("it comes after the recording's end")
	}
	if err := json.Unmarshal(line, &e); err != nil {
		return fmt.Errorf("it is damaged: %w", err)
	}
	if !e.End.IsZero() {
		// A writer that has reached a limit still writes this line, so it is not counted.
		r.advance(e.End)
		r.ended = true
		return nil
	}
	walk(reflect.ValueOf(&e), sanitize)
	if err := r.size.add(line, e.decodedBytes(r.releases)); err != nil {
		return err
	}
	switch {
	case e.Release != nil:
		release := e.Release.restore(r.releases.orEmpty(e.Release.ID()))
		if release.IsZero() || release.Step < 0 || release.Step > len(release.Steps) {
			return fmt.Errorf("it is damaged: release %q is at step %d of %d", release.Name, release.Step, len(release.Steps))
		}
		r.changed = append(r.changed, release)
	case e.Frame != nil:
		f := *e.Frame
		f.At, f.Releases, r.changed = r.advance(f.At), r.changed, nil
		r.releases.apply(f)
		r.recording.frames = append(r.recording.frames, f)
	}
	return nil
}

// sanitize makes a value from a file safe to show.
func sanitize(v reflect.Value) {
	switch {
	case v.Kind() == reflect.String && strings.Contains(v.String(), "://"):
		// Older recordings have a hook's whole path, in its gate and in any text that quotes it.
		v.SetString(decode.MaskPaths(v.String()))
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Pointer:
		// The model's lists never hold nil.
		for _, item := range v.Seq2() {
			if item.IsNil() {
				item.Set(reflect.New(item.Type().Elem()))
			}
		}
	}
}

// advance keeps time in order where the recorder's clock was set back.
func (r *reader) advance(to time.Time) time.Time {
	if to.After(r.recording.end) {
		r.recording.end = to
	}
	return r.recording.end
}

// failure is nil where the input only stops early. A crash of the machine can leave
// zeros at the end of a file, which read as corrupt.
func (r *reader) failure() error {
	err := r.lines.Err()
	_, corrupt := errors.AsType[flate.CorruptInputError](err)
	switch {
	case err == nil, corrupt && onlyZeros(r.raw), errors.Is(err, io.ErrUnexpectedEOF):
		return nil
	case errors.Is(err, bufio.ErrTooLong):
		return errLineTooLong
	case corrupt, errors.Is(err, gzip.ErrChecksum), errors.Is(err, gzip.ErrHeader):
		return fmt.Errorf("it is damaged: %w", err)
	default:
		return fmt.Errorf("read the recording: %w", err)
	}
}

func onlyZeros(in *bufio.Reader) bool {
	for {
		if next, err := in.ReadByte(); err != nil || next != 0 {
			return errors.Is(err, io.EOF)
		}
	}
}

func (r *reader) finish() (*Recording, error) {
	if err := r.failure(); err != nil {
		return nil, err
	}
	if len(r.recording.frames) == 0 {
		return nil, ErrEmpty
	}
	// A copy, so that the reader's buffers can go.
	recording := r.recording
	recording.cutShort = !r.ended
	return &recording, nil
}
