package harness

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// maxIdle is far longer than any run, so nothing that is in use is pruned.
const maxIdle = 24 * time.Hour

// openCache returns this checkout's folder in the user's cache. It prunes the
// folders of idle checkouts, and what killed runs left in this one.
func openCache() (string, error) {
	userCache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	checkouts := filepath.Join(userCache, "portico-e2e", "checkouts")
	dir := filepath.Join(checkouts, fmt.Sprintf("%.8x", sha256.Sum256([]byte(Root()))))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	if err := os.Chtimes(dir, time.Time{}, time.Now()); err != nil {
		return "", err
	}
	prune(checkouts)
	prune(dir)
	return dir, nil
}

// prune removes idle subfolders. Another process may be doing the same, so errors are ignored.
func prune(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.IsDir() && time.Since(info.ModTime()) > maxIdle {
			_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
		}
	}
}
