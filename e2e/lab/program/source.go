package program

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/signalbox-console/signalbox/e2e/lab/sandbox"
)

// ErrNoMicromamba means that a conda-forge package is needed and cannot be fetched.
var ErrNoMicromamba = errors.New("micromamba is not on PATH: install it, the lab takes Kubernetes and Traefik from conda-forge")

type source interface {
	install(ctx context.Context, cache *Cache) (path string, err error)
}

type condaPackage struct{ name, version, binary string }

func (p condaPackage) install(ctx context.Context, cache *Cache) (string, error) {
	dir, err := cache.entry(ctx, p.name+"-"+p.version, func(dir string) error {
		if _, err := exec.LookPath("micromamba"); err != nil {
			return ErrNoMicromamba
		}
		_, err := output(exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", dir,
			"--override-channels", "--channel", "conda-forge", p.name+"="+p.version))
		return err
	})
	return filepath.Join(dir, "bin", p.binary), err
}

// goTool is a tool dependency of the module in tools/<module>, or with the pkg "." its own main.go.
type goTool struct {
	module      ID
	pkg, binary string
	tags        string
}

func (t goTool) install(ctx context.Context, cache *Cache) (string, error) {
	module := filepath.Join(cache.tools, string(t.module))
	inputs := []string{"go.mod", "go.sum"}
	if t.pkg == "." {
		inputs = append(inputs, "main.go")
	}
	digest := sha256.New()
	for _, name := range inputs {
		content, err := os.ReadFile(filepath.Join(module, name))
		if err != nil {
			return "", fmt.Errorf("read tool module: %w", err)
		}
		digest.Write(content)
	}
	key := fmt.Sprintf("%s-%s-%x", t.module, t.binary, digest.Sum(nil)[:6])
	dir, err := cache.entry(ctx, key, func(dir string) error {
		// Nobody debugs these programs, and they build faster without debug information.
		build := goCommand(ctx, module, "build", "-gcflags=all=-dwarf=false", "-ldflags=-s -w",
			"-tags="+t.tags, "-o", filepath.Join(dir, t.binary), t.pkg)
		_, err := output(build)
		return err
	})
	return filepath.Join(dir, t.binary), err
}

// moduleFiles are read in place, from Go's module cache.
type moduleFiles struct{ module, glob string }

func (f moduleFiles) install(ctx context.Context, cache *Cache) (string, error) {
	out, err := output(goCommand(ctx, cache.dir, "mod", "download", "-json", f.module))
	if err != nil {
		return "", err
	}
	var module struct{ Dir string }
	if err := json.Unmarshal(out, &module); err != nil {
		return "", fmt.Errorf("locate %s: %w", f.module, err)
	}
	return filepath.Join(module.Dir, f.glob), nil
}

// Build compiles signalbox, whose source is in dir, to the file binary. It has the tags of `make build`,
// and is static, as in the image.
func Build(ctx context.Context, dir, binary string) error {
	_, err := output(goCommand(ctx, dir, "build", "-tags", "kustomize_disable_go_plugin_support", "-o", binary, "."))
	return err
}

// ModuleDir returns the root of the Go module that holds the working directory.
func ModuleDir(ctx context.Context) (string, error) {
	out, err := output(goCommand(ctx, "", "list", "-m", "-f", "{{.Dir}}"))
	return string(bytes.TrimSpace(out)), err
}

func goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "CGO_ENABLED=0")
	return cmd
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// An installer that outlived this process would go on writing after the cache's lock was released.
	process, err := sandbox.Start(cmd)
	if err != nil {
		return nil, err
	}
	if err := process.Wait(); err != nil {
		return nil, fmt.Errorf("run %s: %w\n%s%s", cmd, err, &stdout, &stderr)
	}
	return stdout.Bytes(), nil
}
