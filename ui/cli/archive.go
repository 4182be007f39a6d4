package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/signalbox-console/signalbox/kube/offline/recording"
	"github.com/signalbox-console/signalbox/model"
	"github.com/signalbox-console/signalbox/ui/report"
)

// archive implements [ui.Archive] with files in the current directory.
type archive struct {
	// history returns nil before the first synced snapshot.
	history func() *recording.Recording
}

// liveArchive keeps a feed's recent history until ctx ends. It reads the feed separately from
// the console, which skips snapshots when its terminal is slow.
func liveArchive(ctx context.Context, watcher watcher, origin recording.Origin) archive {
	recent := recording.NewRecent(origin)
	watcher.Go(func() {
		// The console reads the same feed, and reports its failure.
		_ = eachSnapshot(ctx, watcher, nil, func(snapshot *model.Snapshot) error {
			recent.Add(snapshot)
			return nil
		})
	})
	return archive{func() *recording.Recording { return recent.Until(watcher.Now()) }}
}

func fileArchive(recorded *recording.Recording) archive {
	return archive{func() *recording.Recording { return recorded }}
}

func (a archive) SaveRecording() (string, error) {
	return a.save("signalbox", ".jsonl.gz", (*recording.Recording).Write)
}

func (a archive) SaveTimeline(release model.ID) (string, error) {
	// A name from a file can contain anything, and must not lead out of the directory.
	name := regexp.MustCompile("[^a-z0-9]").ReplaceAllString(release.Path(), "-")
	return a.save(fmt.Sprintf("%.100s", name), ".md", func(recorded *recording.Recording, out io.Writer) error {
		return report.WriteTimeline(out, recorded, release)
	})
}

func (archive) SaveManifest(deployment model.Ref, manifest []byte) (string, error) {
	return saveNew(filepath.Base(deployment.Name), ".yaml", func(out io.Writer) error {
		_, err := out.Write(manifest)
		return err
	})
}

func (archive) SaveDiff(lines []string) (string, error) {
	return saveNew("signalbox", ".diff", func(out io.Writer) error {
		_, err := io.WriteString(out, strings.Join(lines, "\n")+"\n")
		return err
	})
}

func (a archive) save(name, extension string, write func(*recording.Recording, io.Writer) error) (string, error) {
	recorded := a.history()
	if recorded == nil {
		return "", errors.New("the cluster's objects have not all been listed yet")
	}
	return saveNew(name, extension, func(out io.Writer) error { return write(recorded, out) })
}

func saveNew(name, extension string, write func(io.Writer) error) (string, error) {
	path := name + time.Now().Format("-20060102-150405") + extension
	file, err := recording.Create(path)
	if err != nil {
		return "", err
	}
	if err := errors.Join(write(file), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(path))
	}
	return path, nil
}
