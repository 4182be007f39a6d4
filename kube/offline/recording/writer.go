package recording

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// Writer writes a recording as it happens.
type Writer struct {
	packed  *gzip.Writer
	size    unpackedSize
	written releaseSet
}

// NewWriter begins a recording.
func NewWriter(out io.Writer, origin Origin) (*Writer, error) {
	w := &Writer{packed: gzip.NewWriter(out), written: releaseSet{}}
	return w, writeLine(w, header{Kind: fileKind, Format: Format, Origin: origin}, 0)
}

// Add writes the next snapshot, and flushes it: once Add has returned, the frame
// survives a crash of the program. After an error, only Close may be called.
func (w *Writer) Add(snapshot *model.Snapshot) error {
	if err := w.writeFrame(w.written.frameTo(snapshot)); err != nil {
		return err
	}
	return wrapWrite(w.packed.Flush())
}

// Close marks the recording as complete. It leaves the underlying writer open.
func (w *Writer) Close(end time.Time) error {
	if err := json.NewEncoder(w.packed).Encode(entry{End: end.UTC()}); err != nil {
		return wrapWrite(err)
	}
	return wrapWrite(w.packed.Close())
}

func (w *Writer) writeFrame(f frame) error {
	for _, release := range f.Releases {
		e := entry{Release: store(release, w.written.orEmpty(release.ID()))}
		if err := writeLine(w, e, e.decodedBytes(w.written)); err != nil {
			return err
		}
	}
	w.written.apply(f)
	e := entry{Frame: &f}
	return writeLine(w, e, e.decodedBytes(w.written))
}

func writeLine[Line header | entry](w *Writer, line Line, decodedBytes int) error {
	text, err := json.Marshal(line)
	if err != nil {
		return wrapWrite(err)
	}
	if err := w.size.add(text, decodedBytes); err != nil {
		return err
	}
	_, err = w.packed.Write(append(text, '\n'))
	return wrapWrite(err)
}

func wrapWrite(err error) error {
	if err != nil {
		return fmt.Errorf("write the recording: %w", err)
	}
	return nil
}

// Write writes the whole recording.
func (r *Recording) Write(out io.Writer) error {
	w, err := NewWriter(out, r.Origin)
	if err != nil {
		return err
	}
	for _, f := range r.frames {
		if err := w.writeFrame(f); err != nil {
			return err
		}
	}
	return w.Close(r.end)
}
