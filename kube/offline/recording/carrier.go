package recording

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/kube/decode"
	"github.com/signalbox-console/signalbox/model"
)

// carrier copies between the model and the file's own types. Each of those has one
// carry method for both directions, so writing and reading cannot drift apart.
// On the way to the file, it never writes to the model.
type carrier struct {
	toFile bool
	// unpacked counts towards [MaxUnpackedBytes], alike in both directions.
	unpacked int
}

// stored is a type of the file that stands for M.
type stored[F, M any] interface {
	*F
	carry(*carrier, *M)
}

func charge[M any](c *carrier, count int) { c.unpacked += count * int(reflect.TypeFor[M]().Size()) }

// admit counts a line, and checks the limits.
func (c *carrier) admit(line []byte) error {
	switch c.unpacked += len(line) + 1; {
	case len(line) > MaxLineBytes:
		return lineTooLong()
	case c.unpacked > MaxUnpackedBytes:
		return fmt.Errorf("%w: it unpacks to more than %d MiB", ErrTooLarge, MaxUnpackedBytes>>20)
	default:
		return nil
	}
}

func lineTooLong() error {
	return fmt.Errorf("%w: a line is longer than %d MiB", ErrTooLarge, MaxLineBytes>>20)
}

func same[T any](c *carrier, file, live *T) {
	if c.toFile {
		*file = *live
		return
	}
	*live = *file
	// Older recordings have a hook's whole path, in its gate and in any text that quotes it.
	if text, is := any(live).(*string); is && strings.Contains(*text, "://") {
		*text = decode.MaskPaths(*text)
	}
}

func moment(c *carrier, file, live *time.Time) {
	if same(c, file, live); c.toFile {
		*file = file.UTC()
	}
}

// maybe leaves an unknown number out, and takes one that JSON cannot hold for unknown.
func maybe[T int | float64](c *carrier, file **T, live *model.Maybe[T]) {
	switch value, known := live.Get(); {
	case c.toFile && known && math.Abs(float64(value)) <= math.MaxFloat64:
		*file = &value
	case !c.toFile && *file != nil:
		*live = model.Known(**file)
	}
}

func optional[F, M any, S stored[F, M]](c *carrier, file **F, live **M) {
	switch {
	case c.toFile && *live != nil:
		*file = new(F)
	case !c.toFile && *file != nil:
		*live = new(M)
	default:
		return
	}
	charge[M](c, 1)
	S(*file).carry(c, *live)
}

// match makes the list that is being filled as long as the other.
func match[F, M any](c *carrier, file *[]F, live *[]M) {
	if c.toFile && len(*live) > 0 {
		*file = make([]F, len(*live))
	} else if len(*file) > 0 {
		*live = make([]M, len(*file))
	}
	charge[M](c, len(*live))
}

func list[F, M any, S stored[F, M]](c *carrier, file *[]F, live *[]M) {
	match(c, file, live)
	for i := range *live {
		S(&(*file)[i]).carry(c, &(*live)[i])
	}
}

func pointers[F, M any, S stored[F, M]](c *carrier, file *[]F, live *[]*M) {
	match(c, file, live)
	charge[M](c, len(*live))
	for i := range *live {
		if !c.toFile {
			(*live)[i] = new(M)
		}
		S(&(*file)[i]).carry(c, (*live)[i])
	}
}

// delta turns the list that a release last had into the one that it has now.
type delta[F any] struct {
	// Drop lists places in the last list, from 0 and in order.
	Drop []int `json:"drop,omitempty"`
	Add  []F   `json:"add,omitempty"`
}

// carryDelta carries only what is new in a list. each carries the new entries.
func carryDelta[F any, M comparable](c *carrier, file *delta[F], before []M, live *[]M, each func(*carrier, *[]F, *[]M)) {
	var added []M
	if c.toFile {
		file.Drop, added = difference(before, *live)
	}
	each(c, &file.Add, &added)
	// A timeline loses its oldest entries and gains new ones, and then shares the rest.
	oldest := 0
	for oldest < min(len(file.Drop), len(before)) && file.Drop[oldest] == oldest {
		oldest++
	}
	shared := oldest == len(file.Drop)
	if !shared {
		charge[M](c, len(before))
	}
	switch {
	case c.toFile:
	case shared:
		*live = before[oldest:]
		*live = append(*live, added...)
	default:
		*live = append(without(before, file.Drop), added...)
	}
}

func difference[M comparable](before, after []M) (drop []int, added []M) {
	for i, entry := range before {
		if len(after) > 0 && after[0] == entry {
			after = after[1:]
		} else {
			drop = append(drop, i)
		}
	}
	return drop, after
}

func without[M any](entries []M, drop []int) []M {
	var kept []M
	for i, entry := range entries {
		if _, dropped := slices.BinarySearch(drop, i); !dropped {
			kept = append(kept, entry)
		}
	}
	return kept
}
