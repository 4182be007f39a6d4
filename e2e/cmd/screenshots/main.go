// Command screenshots builds signalbox, plays the scenes of scenes.go on its demo in an emulated
// terminal, and writes a PNG of each and a GIF of the whole tour. Run it inside the e2e module.
package main

import (
	"bytes"
	"fmt"
	"image/gif"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	gifFile = "demo.gif"
	// gifLimit keeps the README quick to load.
	gifLimit = 1_000_000

	// Cell widths, in pixels. PNGs are sharp on dense displays. The GIF uses less to stay small.
	stillCellWidth = 16
	gifCellWidth   = 10
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: screenshots DIRECTORY")
		os.Exit(2)
	}
	var j job
	defer j.cleanUp()

	tour := startTour(&j, demoCommand(&j))
	for _, scene := range scenes() {
		tour.play(scene)
	}
	files, err := render(tour.stills, tour.frames)
	j.must(err)
	j.must(save(os.Args[1], files))
}

// job implements [terminal.Owner]. Its first failure cleans up and ends the command.
type job struct{ cleanups []func() }

func (j *job) Helper() {}

func (j *job) Cleanup(cleanup func()) { j.cleanups = append(j.cleanups, cleanup) }

func (j *job) Fatalf(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "screenshots:", fmt.Sprintf(format, args...))
	j.cleanUp()
	os.Exit(1)
}

func (j *job) must(err error) {
	if err != nil {
		j.Fatalf("%v", err)
	}
}

func (j *job) cleanUp() {
	for _, cleanup := range slices.Backward(j.cleanups) {
		cleanup()
	}
}

// demoCommand builds signalbox, and returns its demo with none of the user's environment.
func demoCommand(j *job) *exec.Cmd {
	home, err := os.MkdirTemp("", "signalbox-screenshots-")
	j.must(err)
	j.Cleanup(func() { _ = os.RemoveAll(home) })

	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		j.Fatalf("find the e2e module: %v", err)
	}
	binary := filepath.Join(home, "signalbox")
	build := exec.Command("go", "build", "-o", binary, ".")
	build.Dir = filepath.Dir(filepath.Dir(string(bytes.TrimSpace(module))))
	if output, err := build.CombinedOutput(); err != nil {
		j.Fatalf("build signalbox in %s: %v\n%s", build.Dir, err, output)
	}

	demo := exec.Command(binary, "demo")
	demo.Dir = home
	demo.Env = []string{"HOME=" + home, "LANG=C.UTF-8", "TZ=UTC"}
	return demo
}

type file struct {
	name    string
	content []byte
}

// render draws everything before anything is saved, so that a failure leaves the old files alone.
func render(stills []still, frames []frame) ([]file, error) {
	large, err := newTypeface(stillCellWidth)
	if err != nil {
		return nil, err
	}
	var files []file
	for _, s := range stills {
		picture, err := paint(s.screen, large, s.scheme)
		if err != nil {
			return nil, fmt.Errorf("draw %s: %w", s.file, err)
		}
		var content bytes.Buffer
		if err := (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&content, picture); err != nil {
			return nil, fmt.Errorf("encode %s: %w", s.file, err)
		}
		files = append(files, file{s.file, content.Bytes()})
	}

	small, err := newTypeface(gifCellWidth)
	if err != nil {
		return nil, err
	}
	animation, err := animate(frames, small, dark())
	if err != nil {
		return nil, fmt.Errorf("draw %s: %w", gifFile, err)
	}
	var content bytes.Buffer
	if err := gif.EncodeAll(&content, animation); err != nil {
		return nil, fmt.Errorf("encode %s: %w", gifFile, err)
	}
	if content.Len() > gifLimit {
		return nil, fmt.Errorf("%s has %d bytes, over the limit of %d: record fewer frames", gifFile, content.Len(), gifLimit)
	}
	return append(files, file{gifFile, content.Bytes()}), nil
}

func save(dir string, files []file) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, f := range files {
		path := filepath.Join(dir, f.name)
		if err := os.WriteFile(path, f.content, 0o644); err != nil {
			return err
		}
		fmt.Printf("%s (%d kB)\n", path, len(f.content)/1000)
	}
	return nil
}
