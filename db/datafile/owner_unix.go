//go:build unix

package datafile

import (
	"io/fs"
	"os"
	"syscall"
)

func copyOwner(path string, model fs.FileInfo) {
	if stat, ok := model.Sys().(*syscall.Stat_t); ok {
		_ = os.Lchown(path, int(stat.Uid), int(stat.Gid))
	}
}
