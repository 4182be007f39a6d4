package program

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

func emptyCache(t *testing.T) *Cache {
	t.Helper()
	t.Setenv(CacheEnv, t.TempDir())
	cache, err := OpenCache(t.TempDir(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	return cache
}

func TestConcurrentInstallsFillOnce(t *testing.T) {
	cache := emptyCache(t)
	var fills atomic.Int32
	var installs sync.WaitGroup
	for range 8 {
		installs.Go(func() {
			dir, err := cache.entry(t.Context(), "tool", func(dir string) error {
				fills.Add(1)
				return os.MkdirAll(filepath.Join(dir, "bin"), 0o750)
			})
			if err != nil || !exists(filepath.Join(dir, "bin")) {
				t.Errorf("entry = %q, %v; want a filled directory", dir, err)
			}
		})
	}
	installs.Wait()
	if fills.Load() != 1 {
		t.Errorf("filled %d times, want once", fills.Load())
	}
}

func TestInterruptedInstallStartsOver(t *testing.T) {
	cache := emptyCache(t)
	interrupted := errors.New("interrupted")
	_, err := cache.entry(t.Context(), "tool", func(dir string) error {
		return errors.Join(os.MkdirAll(filepath.Join(dir, "half"), 0o750), interrupted)
	})
	if !errors.Is(err, interrupted) {
		t.Fatalf("first install: %v, want it interrupted", err)
	}
	dir, err := cache.entry(t.Context(), "tool", func(dir string) error {
		return os.MkdirAll(filepath.Join(dir, "whole"), 0o750)
	})
	if err != nil || exists(filepath.Join(dir, "half")) || !exists(filepath.Join(dir, "whole")) {
		t.Errorf("second install: %v; want only its own files in %s", err, dir)
	}
}

func TestMissingMicromambaIsNamed(t *testing.T) {
	cache := emptyCache(t)
	t.Setenv("PATH", t.TempDir())
	if _, err := cache.Install(t.Context(), Kubectl); !errors.Is(err, ErrNoMicromamba) {
		t.Errorf("Install: %v, want ErrNoMicromamba", err)
	}
}
