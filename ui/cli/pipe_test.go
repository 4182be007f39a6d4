//go:build unix

package cli

import (
	"fmt"
	"os"
	"testing"
)

func TestAPipeIsBrokenOnlyOnceItsReaderHasGone(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = writer.Close() })
	broken := false
	out := pipe{writer, func() { broken = true }}

	if fmt.Fprintln(out, "read"); broken {
		t.Fatal("broken while it has a reader")
	}
	_ = reader.Close()
	if fmt.Fprintln(out, "unread"); !broken {
		t.Error("not broken without a reader")
	}
}
