package recording

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// Format is the version of the file. Fields may be added within a version, and
// none may be renamed, removed or given another meaning.
const Format = 1

const fileKind = "signalbox.dev/Recording"

// header is the first line of a file.
type header struct {
	Kind   string `json:"kind"`
	Format int    `json:"format"`
	Origin
}

// entry is any later line, and has one field set. Releases take effect with the frame that
// follows them, so a frame that a crash cut in two is left out whole.
type entry struct {
	Release *storedRelease `json:"release,omitempty"`
	Frame   *frame         `json:"frame,omitempty"`
	End     time.Time      `json:"end,omitzero"`
}

// storedRelease is a release by the model's JSON tags, with only what is new in its timeline.
type storedRelease struct {
	model.Release
	Changes delta[model.Change] `json:"changes,omitzero"`
	Events  delta[*model.Event] `json:"events,omitzero"`
	Samples delta[model.Sample] `json:"samples,omitzero"`
}

func store(r, before *model.Release) *storedRelease {
	return &storedRelease{*r, deltaOf(before.Changes, r.Changes), deltaOf(before.Events, r.Events), deltaOf(before.Samples, r.Samples)}
}

func (s *storedRelease) restore(before *model.Release) *model.Release {
	r := s.Release
	r.Changes, r.Events, r.Samples = s.Changes.apply(before.Changes), s.Events.apply(before.Events), s.Samples.apply(before.Samples)
	return &r
}

// walk visits v, and then each stored field, element and pointer target within it.
func walk(v reflect.Value, visit func(reflect.Value)) {
	visit(v)
	switch v.Kind() {
	case reflect.Pointer:
		walk(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			walk(v.Index(i), visit)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag != `json:"-"` {
				walk(value, visit)
			}
		}
	default:
	}
}

// Create makes a file that only its owner can read. It never replaces one.
func Create(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) //nolint:gosec // The user names the file.
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists already, and is left as it is", path)
	}
	return file, err
}
