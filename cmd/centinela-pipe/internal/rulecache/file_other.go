//go:build !unix

package rulecache

import (
	"io/fs"
	"os"
)

const openFlags = 0

// private leaves it to the state folder's access list, as sessions do.
func private(fs.FileInfo) bool { return true }

// mapAll copies: Windows cannot replace a file that is mapped.
func mapAll(file *os.File, size int) ([]byte, error) { return readAll(file, size) }
