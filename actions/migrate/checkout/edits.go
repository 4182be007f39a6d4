package checkout

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Edits are the changes to files that a plan needs.
type Edits struct {
	checkout *Checkout
	edits    []edit
	copied   bool
}

type edit struct {
	name          string
	before, after content
}

// File is a file as [Edits.Write] leaves it. Path is from the repository's top, with forward slashes.
// Digest is the SHA-256 of the content in hex, or "" if the file is removed.
type File struct{ Path, Digest string }

func (c content) digest() string {
	if !c.present {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(c.text)))
}

// Files names each file that Write changes, creates or removes.
func (e *Edits) Files() []File {
	var files []File
	for _, edit := range e.edits {
		files = append(files, File{e.checkout.rel(edit.name), edit.after.digest()})
	}
	return files
}

// Write saves the edits. It refuses, changing nothing, if a file has changed since Plan.
func (e *Edits) Write() error {
	for _, edit := range e.edits {
		now, err := e.checkout.read(edit.name)
		if err != nil {
			return err
		}
		if now != edit.before {
			return fmt.Errorf("%s has changed since the edits were planned", e.checkout.rel(edit.name))
		}
	}
	for i, edit := range e.edits {
		if err := save(edit.name, edit.after, 0o644); err != nil {
			for _, done := range e.edits[:i] {
				err = errors.Join(err, save(done.name, done.before, 0o644))
			}
			return fmt.Errorf("write %s: %w", e.checkout.rel(edit.name), err)
		}
	}
	return nil
}

// save replaces a file by renaming, so that a full disk cannot leave half of it. mode is for a new file.
func save(name string, c content, mode fs.FileMode) error {
	if !c.present {
		return os.Remove(name)
	}
	if info, err := os.Stat(name); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	temp, err := os.CreateTemp(filepath.Dir(name), ".signalbox-*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.WriteString(c.text)
	if err = errors.Join(err, temp.Chmod(mode), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), name)
}

// version is a file in a commit, as stored and as checked out: the two differ where Git converts line ends.
type version struct {
	stored, checkedOut content
	mode               fs.FileMode
}

func (v version) has(digest string) bool {
	return digest == v.stored.digest() || digest == v.checkedOut.digest()
}

func (c *Checkout) head(ctx context.Context, path string) (version, error) {
	return c.versionIn(ctx, "HEAD", path)
}

func (c *Checkout) versionIn(ctx context.Context, commit, path string) (version, error) {
	entry, err := git(ctx, c.top, "ls-tree", commit, "--", path)
	if err != nil || entry == "" {
		return version{}, err
	}
	id, mode := strings.Fields(entry)[2], fs.FileMode(0o644)
	if strings.HasPrefix(entry, "100755") {
		mode = 0o755
	}
	stored, err := git(ctx, c.top, "cat-file", "blob", id)
	if err != nil {
		return version{}, err
	}
	checkedOut, err := git(ctx, c.top, "cat-file", "--filters", "--path="+path, id)
	return version{content{stored, true}, content{checkedOut, true}, mode}, err
}

// requireClean makes sure that HEAD has what the edit replaces, since Revert has no other copy.
func (c *Checkout) requireClean(ctx context.Context, e edit) error {
	path := c.rel(e.name)
	status, err := git(ctx, c.top, "status", "--porcelain", "--untracked-files=all", "--", path)
	if err != nil {
		return err
	}
	if status == "" {
		// Status says nothing of an ignored file, or of one in a submodule.
		if head, err := c.head(ctx, path); err != nil || head.has(e.before.digest()) {
			return err
		}
	}
	return fmt.Errorf("%s has uncommitted changes: commit or stash them first", path)
}

// Committed reports whether HEAD has any of these files as Write left it.
func (c *Checkout) Committed(ctx context.Context, files []File) (bool, error) {
	for _, file := range files {
		if head, err := c.head(ctx, file.Path); err != nil || head.has(file.Digest) {
			return err == nil, err
		}
	}
	return false, nil
}

// Missing lists the files that are still as Write left them, and that a commit does not have so. It goes
// by HEAD unless commit is the ID of one of its ancestors.
func (c *Checkout) Missing(ctx context.Context, commit string, files []File) (missing []string, err error) {
	if strings.Trim(commit, "0123456789abcdef") != "" {
		commit = "HEAD"
	} else if _, err := git(ctx, c.top, "merge-base", "--is-ancestor", commit, "HEAD"); err != nil {
		commit = "HEAD"
	}
	for _, file := range files {
		now, err := c.read(filepath.Join(c.top, file.Path))
		if err != nil {
			return nil, err
		}
		then, err := c.versionIn(ctx, commit, file.Path)
		if err != nil {
			return nil, err
		}
		if now.digest() == file.Digest && !then.has(file.Digest) {
			missing = append(missing, file.Path)
		}
	}
	return missing, nil
}

// Revert puts back HEAD's version of each file that is still as Write left it, and returns the paths of the others,
// which it leaves. A file that is already as in HEAD is neither.
func (c *Checkout) Revert(ctx context.Context, files []File) (kept []string, err error) {
	for _, file := range files {
		name := filepath.Join(c.top, file.Path)
		now, err := c.read(name)
		if err != nil {
			return kept, err
		}
		head, err := c.head(ctx, file.Path)
		switch {
		case err != nil:
			return kept, err
		case head.has(now.digest()):
		case now.digest() != file.Digest:
			kept = append(kept, file.Path)
		default:
			if err := save(name, head.checkedOut, head.mode); err != nil {
				return kept, fmt.Errorf("revert %s: %w", file.Path, err)
			}
		}
	}
	return kept, nil
}
