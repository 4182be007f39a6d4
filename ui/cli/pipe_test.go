//go:build unix

package cli

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestAPipeIsBrokenOnlyOnceItsReaderHasGone(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = writer.Close() })
	broken := false
	out := &pipe{out: writer, broken: func() { broken = true }}

	fmt.Fprintln(out, "read")
	if broken {
		t.Fatal("broken while it has a reader")
	}
	_ = reader.Close()
	if _, err := fmt.Fprintln(out, "unread"); !broken || err != nil {
		t.Errorf("without a reader: broken %t, error %v", broken, err)
	}
}

func TestOutputThatCannotBeWrittenIsAFailure(t *testing.T) {
	readOnly, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = readOnly.Close() })
	var stderr strings.Builder
	if status := Main(t.Context(), []string{"version"}, Streams{Out: readOnly, Err: &stderr}); status != exitCannotTell {
		t.Errorf("exit status %d, and %q", status, stderr.String())
	}
}
