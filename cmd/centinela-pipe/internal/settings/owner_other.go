//go:build !unix

package settings

import (
	"io/fs"
	"os"
)

// copyOwner does nothing where a new file takes its access rights from its folder.
func copyOwner(*os.File, fs.FileInfo) {}
