package scenario

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Repository is a Git checkout on the branch main. Paths are relative to Dir.
type Repository struct {
	Dir string

	s        *Scenario
	onCommit []func(sha string)
}

// NewRepository makes a repository whose first commit has files, which maps paths to content.
func (s *Scenario) NewRepository(files map[string]string) *Repository {
	s.t.Helper()
	dir, err := os.MkdirTemp(s.Lab.Dir, "repository-")
	s.must(err)
	r := &Repository{Dir: dir, s: s}
	r.Git("init", "--initial-branch=main")
	r.Git("config", "user.name", "Lab")
	r.Git("config", "user.email", "lab@example.com")
	for path, text := range files {
		r.Write(path, text)
	}
	r.Commit("Start")
	return r
}

// Write creates or replaces a file, and makes its directories.
func (r *Repository) Write(path, text string) {
	r.s.t.Helper()
	path = filepath.Join(r.Dir, path)
	r.s.must(os.MkdirAll(filepath.Dir(path), 0o700))
	r.s.must(os.WriteFile(path, []byte(text), 0o600))
}

// Read returns a file as it is in the checkout.
func (r *Repository) Read(path string) string {
	r.s.t.Helper()
	content, err := os.ReadFile(filepath.Join(r.Dir, path))
	r.s.must(err)
	return string(content)
}

// Remove deletes a file.
func (r *Repository) Remove(path string) {
	r.s.t.Helper()
	r.s.must(os.Remove(filepath.Join(r.Dir, path)))
}

// Commit commits every change, even if there is none, tells the tools that deliver the
// repository, and returns the SHA.
func (r *Repository) Commit(message string) string {
	r.s.t.Helper()
	r.Git("add", "--all")
	r.Git("commit", "--allow-empty", "--message", message)
	sha := r.Head()
	for _, publish := range r.onCommit {
		publish(sha)
	}
	return sha
}

// Head returns the SHA of the last commit.
func (r *Repository) Head() string {
	r.s.t.Helper()
	return strings.TrimSpace(r.Git("rev-parse", "HEAD"))
}

// Dirty reports whether the checkout differs from the last commit, new files included.
func (r *Repository) Dirty() bool {
	r.s.t.Helper()
	return r.Git("status", "--porcelain") != ""
}

// Git runs git in the checkout, without the user's configuration, and returns its output.
func (r *Repository) Git(args ...string) string {
	r.s.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(r.s.t.Context(), "git", args...)
	cmd.Dir, cmd.Stderr = r.Dir, &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.s.Lab.Dir, "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil {
		r.s.t.Fatalf("git %s: %v: %s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}
