//go:build unix

package settings

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwner keeps a file its user's when root changes it. Others may not give
// files away, and have no need to.
func copyOwner(file *os.File, like fs.FileInfo) {
	if stat, ok := like.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}
