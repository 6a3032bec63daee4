// Package atomicfile replaces files so that a reader, or a crash, finds the old
// content or the new and never a mix.
package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
)

// Replace gives path the content that fill writes to a new, private file in the
// same folder, which it makes if need be. fill syncs the file if it must outlast
// a power cut, and does not close it.
func Replace(path string, fill func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	if err = errors.Join(fill(file), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
