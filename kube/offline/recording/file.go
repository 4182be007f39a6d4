package recording

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/signalbox-console/signalbox/model"
)

// Format is the version of the file. Fields may be added within a version, and
// none may be renamed, removed or given another meaning.
const Format = 1

// A file past one of these limits is refused, and a [Writer] stops short of them.
const (
	// MaxLineBytes bounds one line, which holds one release.
	MaxLineBytes = 8 << 20
	// MaxUnpackedBytes bounds the uncompressed text and the lists that it unpacks to, together.
	MaxUnpackedBytes = 1 << 30
)

// ErrTooLarge means that a recording has passed a limit.
var ErrTooLarge = errors.New("the recording is too large")

const fileKind = "signalbox.dev/Recording"

// header is the first line of a file.
type header struct {
	Kind      string `json:"kind"`
	Format    int    `json:"format"`
	Context   string `json:"context"`
	Namespace string `json:"namespace"`
}

// entry is any later line, and has one field. Releases count from the frame that
// follows them, so a frame that a crash cut in two is left out whole.
type entry struct {
	Release *fileRelease `json:"release,omitempty"`
	Frame   *fileFrame   `json:"frame,omitempty"`
	End     time.Time    `json:"end,omitzero"`
}

type fileFrame struct {
	At          time.Time    `json:"at"`
	Gone        []fileID     `json:"gone,omitempty"`
	Hazards     []fileHazard `json:"hazards,omitempty"`
	Unknown     []fileGap    `json:"unknown,omitempty"`
	Sources     int          `json:"sources"`
	Pending     int          `json:"pending,omitempty"`
	StaleSince  time.Time    `json:"staleSince,omitzero"`
	Unlisted    bool         `json:"unlisted,omitempty"`
	WhyUnlisted fileGap      `json:"whyUnlisted,omitzero"`
}

func (f *fileFrame) carry(c *carrier, m *frame) {
	charge[frame](c, 1)
	moment(c, &f.At, &m.At)
	list(c, &f.Gone, &m.gone)
	list(c, &f.Hazards, &m.Hazards)
	list(c, &f.Unknown, &m.Unknown)
	same(c, &f.Sources, &m.Sources)
	same(c, &f.Pending, &m.Pending)
	moment(c, &f.StaleSince, &m.StaleSince)
	same(c, &f.Unlisted, &m.Unlisted)
	f.WhyUnlisted.carry(c, &m.WhyUnlisted)
}

// orBlank is what a release's first appearance is told against.
func (f fleet) orBlank(id model.ID) *model.Release {
	if release := f[id]; release != nil {
		return release
	}
	return &model.Release{}
}

// Create makes a file that only its owner can read. It never replaces one.
func Create(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) //nolint:gosec // The user names the file.
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists already, and is left as it is", path)
	}
	return file, err
}
