//go:build unix

package rulecache

import (
	"io/fs"
	"os"
	"syscall"
)

// An entry is no link, and a named pipe in its place must not hold the guard up.
const openFlags = syscall.O_NOFOLLOW | syscall.O_NONBLOCK

// private reports whether only this user can have written a file.
func private(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.Mode()&0o022 == 0
}

func mapAll(file *os.File, size int) ([]byte, error) {
	return syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ, syscall.MAP_PRIVATE)
}
