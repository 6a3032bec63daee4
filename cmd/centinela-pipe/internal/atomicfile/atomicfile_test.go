package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAFailedWriteLeavesTheOldFileAndNoLitter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "folder", "file")
	write := func(text string, outcome error) error {
		return Replace(path, func(f *os.File) error {
			_, err := f.WriteString(text)
			return errors.Join(err, outcome)
		})
	}
	if err := write("old", nil); err != nil {
		t.Fatal(err)
	}
	if err := write("new", io.ErrShortWrite); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("got %v", err)
	}
	data, _ := os.ReadFile(path)
	if files, _ := os.ReadDir(filepath.Dir(path)); string(data) != "old" || len(files) != 1 {
		t.Errorf("%q in %d files", data, len(files))
	}
}
