package manifest

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const (
	gzipMagic     = "\x1f\x8b"
	byteOrderMark = "\uFEFF"
)

// load gives the stream as UTF-8 with LF line ends, however it was saved.
func (s source) load(r io.Reader, size int64) ([]byte, error) {
	if size > s.bytesLeft {
		return nil, s.inputTooLarge()
	}
	data, err := readAll(io.LimitReader(r, s.bytesLeft+1), size)
	if err != nil {
		return nil, readError(s.name, err)
	}
	if int64(len(data)) > s.bytesLeft {
		return nil, s.inputTooLarge()
	}
	if hasPrefix(data, gzipMagic) {
		if data, err = s.decompress(data); err != nil {
			return nil, err
		}
	}
	s.bytesLeft -= int64(len(data))

	if wide, unit := wideEncoding(data); wide != nil {
		size := len(data)
		if data, err = wide.NewDecoder().Bytes(data); err != nil || size%unit != 0 {
			return nil, s.errorf(0, "the file is binary, or UTF-%d text that is cut short", unit*8)
		}
	}
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	data = toNewline(data, "\r\r\n") // CRLF that was converted twice
	data = toNewline(data, "\r\n")
	data = toNewline(data, "\r")
	data = toNewline(data, "\n"+byteOrderMark) // left by "cat a b"
	return data, s.checkText(data)
}

// readAll allocates only once if size is right.
func readAll(r io.Reader, size int64) ([]byte, error) {
	if size == 0 {
		return io.ReadAll(r)
	}
	buffer := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := buffer.ReadFrom(r)
	return buffer.Bytes(), err
}

// decompress measures before it allocates, so that a bomb costs no memory.
func (s source) decompress(packed []byte) ([]byte, error) {
	size, err := gunzip(io.Discard, packed, s.bytesLeft+1)
	if size > s.bytesLeft {
		return nil, s.inputTooLarge()
	}
	var plain bytes.Buffer
	if err == nil {
		plain.Grow(int(size) + bytes.MinRead)
		_, err = gunzip(&plain, packed, size)
	}
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, s.errorf(0, "the gzip data is cut short; copy the file again")
	case err != nil:
		return nil, s.errorf(0, "the gzip data is damaged: %w", err)
	}
	return plain.Bytes(), nil
}

func gunzip(w io.Writer, packed []byte, limit int64) (int64, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return 0, err
	}
	return io.Copy(w, io.LimitReader(r, limit))
}

// wideEncoding recognises UTF-16 and UTF-32 as the YAML specification does: by
// the byte order mark, or by the zero bytes of a first character in ASCII. It
// gives nil for anything else, and the size of a code unit in bytes.
func wideEncoding(data []byte) (wide encoding.Encoding, unit int) {
	zeros := func(from, to int) bool {
		return len(data) >= to && len(bytes.Trim(data[from:to], "\x00")) == 0
	}
	switch {
	case zeros(0, 4):
		return nil, 0
	case hasPrefix(data, "\x00\x00\xfe\xff"), zeros(0, 3):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM), 4
	case hasPrefix(data, "\xff\xfe\x00\x00"), zeros(1, 4):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM), 4
	case hasPrefix(data, "\xfe\xff"), zeros(0, 1):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), 2
	case hasPrefix(data, "\xff\xfe"), zeros(1, 2):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), 2
	}
	return nil, 0
}

func (s source) checkText(text []byte) error {
	if bytes.IndexByte(text, 0) >= 0 {
		return s.errorf(0, "the file is binary, not YAML or JSON; unpack it first if it is an archive")
	}
	line := 1
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == '\n':
			line++
		case r < ' ' && r != '\t':
			return s.errorf(line, "control character in the text; the file is binary, or was saved with terminal colours")
		case r == utf8.RuneError && size == 1:
			return s.errorf(line, "the text is not UTF-8 or UTF-16; save the file as UTF-8")
		}
		text = text[size:]
	}
	return nil
}

// toNewline replaces each old by LF, and copies the text only if it must.
func toNewline(text []byte, old string) []byte {
	if !bytes.Contains(text, []byte(old)) {
		return text
	}
	return bytes.ReplaceAll(text, []byte(old), []byte("\n"))
}

func hasPrefix(text []byte, prefix string) bool { return bytes.HasPrefix(text, []byte(prefix)) }

func countLines(text []byte) int { return bytes.Count(text, []byte{'\n'}) }

func indentation(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " ")) }

// isEmptyLine reports whether the line holds nothing, or only a comment.
func isEmptyLine(line []byte) bool {
	line = bytes.TrimLeft(line, " \t\n")
	return len(line) == 0 || line[0] == '#'
}

// startsWith reports whether the line starts with the word, as a whole.
func startsWith(line []byte, word string) bool {
	rest, ok := bytes.CutPrefix(line, []byte(word))
	return ok && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\t' || rest[0] == '\n')
}
