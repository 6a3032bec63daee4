package state

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A session's folder appears and disappears whole, by a rename. So a file that
// is missing from one was lost, and is never the trace of a killed process.

const (
	// Lifetime is how long a session that nobody uses is kept.
	Lifetime = 7 * 24 * time.Hour

	// sweepInterval keeps the cost of a new session apart from how many there are.
	sweepInterval = time.Hour

	// These lie among the sessions' folders, whose names never start with a dot.
	sweptFile     = ".swept"
	transitPrefix = ".transit-"
)

// DefaultDir returns the folder for state when the user names none.
func DefaultDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "centinela-pipe"), nil
	}
	if dir := os.Getenv("LOCALAPPDATA"); dir != "" && runtime.GOOS == "windows" {
		return filepath.Join(dir, "centinela-pipe"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no folder for state (%w): set CENTINELA_STATE_DIR", err)
	}
	return filepath.Join(home, ".local", "state", "centinela-pipe"), nil
}

// SessionsDir returns the folder under root that holds the sessions.
func SessionsDir(root string) string { return filepath.Join(root, "sessions") }

// folderName maps any name to one harmless path element. The digest keeps
// names apart, also where the file system ignores case.
func folderName(name string) string {
	readable := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToLower(name))
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%.40s-%x", readable, sum[:12])
}

// lock takes the lock of a session's folder, or fails with [fs.ErrNotExist] if
// there is none. The system releases the lock of a process that dies.
func lock(ctx context.Context, dir string) (*flock.Flock, fs.FileInfo, error) {
	for {
		if info, err := os.Stat(dir); err != nil {
			return nil, nil, err
		} else if runtime.GOOS != "windows" && info.Mode()&0o022 != 0 {
			return nil, nil, fmt.Errorf("others may write to %s: run chmod 700 on it", dir)
		}
		l := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_CREATE|os.O_RDWR|noWait))
		_, err := l.TryLockContext(ctx, 500*time.Microsecond)
		if ctx.Err() != nil {
			_ = l.Close()
			return nil, nil, fmt.Errorf("another process has held %s for %v", l.Path(), lockWait)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
		// The folder may have been discarded while we waited.
		held, _ := l.Stat()
		if named, err := os.Stat(l.Path()); err == nil && os.SameFile(held, named) {
			return l, named, nil
		}
		_ = l.Close()
	}
}

func transit(dir string) string {
	return filepath.Join(filepath.Dir(dir), transitPrefix+RandomHex(16))
}

// publish makes the folder dir with the given files. It is no error if another
// process has made it first.
func publish(dir string, files map[string][]byte) (made bool, err error) {
	draft := transit(dir)
	err = os.MkdirAll(draft, 0o700)
	for name, data := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(draft, name), data, 0o600)
		}
	}
	if err == nil {
		if err = os.Rename(draft, dir); err == nil {
			return true, nil
		}
	}
	_ = os.RemoveAll(draft)
	if _, missing := os.Stat(dir); missing == nil {
		return false, nil
	}
	return false, err
}

// discard removes a folder whose lock is held, and lets go of the lock.
func discard(dir string, l *flock.Flock) error {
	gone := transit(dir)
	if runtime.GOOS == "windows" {
		_ = l.Close() // it renames no folder with an open file, which also protects other users
	}
	err := os.Rename(dir, gone)
	_ = l.Close()
	return errors.Join(err, os.RemoveAll(gone))
}

// Sweep removes the sessions under root that have expired, and returns how many
// remain. It is best effort: what it cannot remove is tried again next time.
func Sweep(root string) (remaining int) {
	folders, _ := os.ReadDir(SessionsDir(root))
	for _, folder := range folders {
		dir := filepath.Join(SessionsDir(root), folder.Name())
		path := filepath.Join(dir, lockFile)
		switch {
		case !folder.IsDir():
		case strings.HasPrefix(folder.Name(), transitPrefix):
			if olderThan(dir, sweepInterval) { // its process was killed
				_ = os.RemoveAll(dir)
			}
		case olderThan(path, Lifetime):
			l := flock.New(path)
			if held, _ := l.TryLock(); held && olderThan(path, Lifetime) {
				_ = discard(dir, l)
			}
			_ = l.Close()
		default:
			remaining++
		}
	}
	return remaining
}

func sweepIfDue(root string) {
	stamp := filepath.Join(SessionsDir(root), sweptFile)
	if info, err := os.Stat(stamp); err != nil || time.Since(info.ModTime()).Abs() > sweepInterval {
		_ = os.WriteFile(stamp, []byte{'\n'}, 0o600) // failing that, the next session sweeps too
		Sweep(root)
	}
}

func olderThan(path string, age time.Duration) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) > age
}

// A Listing is a stored session as it was at one moment.
type Listing struct {
	State
	Used time.Time
	Err  error // if the state is unreadable; Name is then the folder's
}

// List reads the sessions under root without touching them.
func List(root string) ([]Listing, error) {
	folders, err := os.ReadDir(SessionsDir(root))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var all []Listing
	for _, folder := range folders {
		dir := filepath.Join(SessionsDir(root), folder.Name())
		info, err := os.Stat(filepath.Join(dir, lockFile))
		if err != nil || time.Since(info.ModTime()) > Lifetime || strings.HasPrefix(folder.Name(), transitPrefix) {
			continue
		}
		l := Listing{Used: info.ModTime()}
		data, err := os.ReadFile(filepath.Join(dir, stateFile))
		if err == nil {
			var stored storedState
			stored, err = decodeState(data)
			l.State = stored.State
		}
		if err != nil {
			l.Name, l.Err = folder.Name(), fmt.Errorf("%s: %w", dir, err)
		}
		all = append(all, l)
	}
	return all, err
}
