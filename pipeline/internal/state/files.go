package state

import (
	"context"
	"crypto/sha256"
	"encoding/json"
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

const (
	// Lifetime is how long a session that nobody uses is kept.
	Lifetime = 7 * 24 * time.Hour

	// lockWait is well under the timeouts of hooks, after which a host would
	// let the action go ahead.
	lockWait = 3 * time.Second

	lockFile    = "lock"
	stateFile   = "state.json"
	journalFile = "addresses"
	pinsFile    = "pins.json"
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

// lock takes the session's lock, creating its folder if need be. The system
// releases the lock of a process that dies.
func lock(dir string) (*flock.Flock, fs.FileInfo, error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	for {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, nil, err
		}
		if info, err := os.Stat(dir); err == nil && runtime.GOOS != "windows" && info.Mode()&0o022 != 0 {
			return nil, nil, fmt.Errorf("others may write to %s: run chmod 700 on it", dir)
		}
		l := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_CREATE|os.O_RDWR))
		_, err := l.TryLockContext(ctx, 500*time.Microsecond)
		if ctx.Err() != nil {
			_ = l.Close()
			return nil, nil, fmt.Errorf("another process has held %s for %v", l.Path(), lockWait)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, err
		}
		// A sweep may have removed the file while we waited for it.
		held, _ := l.Stat()
		if named, err := os.Stat(l.Path()); err == nil && os.SameFile(held, named) {
			return l, named, nil
		}
		_ = l.Close()
	}
}

// replace writes a file so that a reader sees the old or the new, never a mix.
// The lock makes one temporary name enough, and leaves no litter after a kill.
func replace(path string, data []byte, durable bool) error {
	f, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil && durable {
		err = f.Sync()
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}

// sweep removes the sessions that have expired. It is best effort: what
// remains is tried again when the next session is created.
func sweep(sessions string) {
	folders, _ := os.ReadDir(sessions)
	for _, folder := range folders {
		dir := filepath.Join(sessions, folder.Name())
		path := filepath.Join(dir, lockFile)
		if !folder.IsDir() || !expired(path) {
			continue
		}
		l := flock.New(path)
		if held, _ := l.TryLock(); held && expired(path) {
			removeData(dir)
			_ = os.Remove(path)
			_ = l.Close()
			_ = os.Remove(path) // Windows removes no open file
			_ = os.Remove(dir)
		}
		_ = l.Close()
	}
}

func expired(lockPath string) bool {
	info, err := os.Stat(lockPath)
	return err == nil && time.Since(info.ModTime()) > Lifetime
}

func removeData(dir string) {
	for _, name := range []string{stateFile, journalFile, pinsFile, scoringFile} {
		_ = os.Remove(filepath.Join(dir, name))
		_ = os.Remove(filepath.Join(dir, name+".new"))
	}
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
		if err != nil || time.Since(info.ModTime()) > Lifetime {
			continue
		}
		l := Listing{Used: info.ModTime()}
		data, err := os.ReadFile(filepath.Join(dir, stateFile))
		if err == nil {
			l.State, err = decodeState(data)
		}
		if err != nil {
			l.Name, l.Err = folder.Name(), fmt.Errorf("%s: %w", dir, err)
		}
		all = append(all, l)
	}
	return all, err
}

var errNewer = errors.New("written by a newer centinela-pipe: use that one, or another session")

func decodeState(data []byte) (State, error) {
	var s State
	err := json.Unmarshal(data, &s)
	switch {
	case s.Version > Version:
		return s, errNewer
	case err != nil || s.Version != Version || len(s.Marker) != markerDigits || strings.Trim(s.Marker, "0123456789abcdef") != "":
		return s, errDamaged
	}
	return s, nil
}
