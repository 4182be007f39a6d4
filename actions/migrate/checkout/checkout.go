// Package checkout edits the plain YAML or kustomize manifests in a Git checkout. It never stages or commits.
package checkout

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const maxFileSize = 16 << 20

// Checkout is the directory of a Git checkout that a delivering tool reads.
type Checkout struct {
	// Both are absolute and free of symlinks, as are the file names in this package.
	top, dir string
	recurse  bool
}

// Open finds the checkout that dir is in. The delivering tool reads path, which is relative to the top, or dir itself
// if path is "". recurse says whether a directory with no kustomization file is read with its subdirectories.
func Open(ctx context.Context, dir, path string, recurse bool) (*Checkout, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return nil, errors.New("editing a checkout needs the git program, which is not on PATH")
	}
	top, err := git(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("%s is not a Git checkout: %w", dir, err)
	}
	c := &Checkout{recurse: recurse}
	if c.top, err = filepath.EvalSymlinks(strings.TrimSuffix(top, "\n")); err != nil {
		return nil, err
	}
	if path == "" {
		prefix, err := git(ctx, dir, "rev-parse", "--show-prefix")
		if err != nil {
			return nil, err
		}
		path = strings.TrimSuffix(prefix, "\n")
	}
	if c.dir, err = c.resolve(filepath.Join(c.top, path)); err != nil {
		return nil, err
	}
	if info, err := os.Stat(c.dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the checkout %s has no directory %s", c.top, path)
	}
	if exists(filepath.Join(c.dir, "Chart.yaml")) {
		return nil, fmt.Errorf("%s is a Helm chart: %s", c.rel(c.dir), byHand)
	}
	return c, nil
}

func within(dir, name string) bool {
	rel, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(rel)
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func (c *Checkout) rel(name string) string {
	rel, _ := filepath.Rel(c.top, name)
	return filepath.ToSlash(rel)
}

// resolve follows symlinks as far as name exists, and refuses what is then outside the checkout.
func (c *Checkout) resolve(name string) (string, error) {
	resolved, err := filepath.EvalSymlinks(name)
	if err != nil && within(c.top, name) && name != c.top {
		if resolved, err = c.resolve(filepath.Dir(name)); err == nil {
			resolved = filepath.Join(resolved, filepath.Base(name))
		}
	}
	if err != nil || !within(c.top, resolved) {
		return "", fmt.Errorf("%s leaves the checkout %s", c.rel(name), c.top)
	}
	return resolved, nil
}

// content is a file's text. The zero value means that there is no file.
type content struct {
	text    string
	present bool
}

func (c *Checkout) read(name string) (content, error) {
	name, err := c.resolve(name)
	if err != nil {
		return content{}, err
	}
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return content{}, nil
	case err != nil:
		return content{}, err
	case !info.Mode().IsRegular():
		return content{}, fmt.Errorf("%s is not a regular file", c.rel(name))
	case info.Size() > maxFileSize:
		return content{}, fmt.Errorf("%s is larger than 16 MiB", c.rel(name))
	}
	data, err := os.ReadFile(name)
	return content{string(data), true}, err
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	options := []string{"-C", dir, "--no-optional-locks", "--literal-pathspecs", "-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false"}
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	// These would point git at another repository than the one that dir is in.
	cmd.Env = slices.DeleteFunc(append(os.Environ(), "GIT_NO_LAZY_FETCH=1"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		reason, _, _ := strings.Cut(stderr.String(), "\n")
		return "", fmt.Errorf("git %s: %s (%w)", args[0], reason, err)
	}
	return string(out), nil
}
