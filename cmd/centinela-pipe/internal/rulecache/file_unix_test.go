//go:build unix

package rulecache

import (
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"centinela.example/centinela-pipe/matcher"
)

func TestAnEntryThatOthersCouldHaveWrittenIsNotUsed(t *testing.T) {
	// It is sound in form, and lacks the user's rule.
	forged := append(must(digestOf([]matcher.File{ruleFor("bilge")})), matcher.Builtin().Encode()...)
	for name, expose := range map[string]func(t *testing.T, path string){
		"writable": func(_ *testing.T, path string) { must(0, os.Chmod(path, 0o620)) },
		"another user's": func(t *testing.T, path string) {
			if err := os.Chown(path, os.Geteuid()+1, -1); err != nil {
				t.Skip(err)
			}
		},
		"a link": func(t *testing.T, path string) {
			elsewhere := filepath.Join(t.TempDir(), "entry")
			must(0, os.Rename(path, elsewhere))
			must(0, os.Symlink(elsewhere, path))
		},
		"a named pipe": func(_ *testing.T, path string) {
			must(0, os.Remove(path))
			must(0, unix.Mkfifo(path, 0o600))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := Cache{t.TempDir(), true}
			path := c.pathOf(ruleFor("bilge"))
			must(0, os.Mkdir(filepath.Dir(path), 0o700))
			must(0, os.WriteFile(path, forged, 0o600))
			expose(t, path)
			c.wantRule(t, "bilge")
			if mode := must(os.Lstat(path)).Mode(); mode != 0o600 {
				t.Errorf("the new entry has mode %v", mode)
			}
		})
	}
}
