package program

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// CacheEnv overrides the directory in which programs are kept.
const CacheEnv = "SIGNALBOX_LAB_CACHE"

// Cache installs programs. Any number of processes may share its directory.
type Cache struct {
	dir      string
	tools    string
	progress io.Writer
}

// OpenCache returns the user's cache. tools is the directory that holds the tool modules.
func OpenCache(tools string, progress io.Writer) (*Cache, error) {
	dir := os.Getenv(CacheEnv)
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("find a cache directory (set %s): %w", CacheEnv, err)
		}
		dir = filepath.Join(base, "signalbox", "lab")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("resolve cache directory: %w", err)
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, fmt.Errorf("create cache directory: %w", err)
	}
	return &Cache{dir: dir, tools: tools, progress: progress}, nil
}

// Install fetches those of ids that are missing, in order and one at a time.
func (c *Cache) Install(ctx context.Context, ids ...ID) (Set, error) {
	set := Set{}
	for _, id := range ids {
		src, err := sourceOf(id)
		if err != nil {
			return nil, err
		}
		if set[id], err = src.install(ctx, c); err != nil {
			return nil, fmt.Errorf("install %s: %w", id, err)
		}
	}
	return set, nil
}

// entry returns the directory named key, having fill create it if it is missing.
// It appears by a rename, so an interrupted install is never mistaken for a whole one.
func (c *Cache) entry(ctx context.Context, key string, fill func(dir string) error) (string, error) {
	dir := filepath.Join(c.dir, key)
	if exists(dir) {
		return dir, nil
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return "", fmt.Errorf("lock %s: %w", key, err)
	}
	defer func() { _ = lock.Unlock() }()
	if exists(dir) {
		return dir, nil
	}

	_, _ = fmt.Fprintf(c.progress, "lab: installing %s\n", dir)
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", fmt.Errorf("clear interrupted install: %w", err)
	}
	if err := fill(partial); err != nil {
		return "", err
	}
	if err := os.Rename(partial, dir); err != nil {
		return "", fmt.Errorf("publish %s: %w", key, err)
	}
	return dir, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
