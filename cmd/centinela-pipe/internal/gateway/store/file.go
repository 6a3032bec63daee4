package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/atomicfile"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/guardconfig"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

const (
	// configFile holds the current settings, without a version. People may edit it.
	configFile = "guard_config.json"
	// historyDir holds one file for each revision, named so that they sort.
	historyDir = "history"
	// digestPrefix starts a file with a token's digest, and names its format.
	digestPrefix = "sha256:"
)

// folder is a store in a folder. Its counters are kept in memory.
type folder struct {
	dir string

	mu      sync.Mutex // with the lock file, guards the files and what follows
	seen    []byte     // configFile as it was when latest and problem were found
	newest  string     // and the name of the newest revision then
	latest  *Revision
	problem error

	countsMu sync.Mutex
	counts   map[Bucket]Counts
}

// OpenFolder returns the store in dir, which it creates if need be.
func OpenFolder(dir string) (Store, error) {
	f := &folder{dir: dir, counts: map[Bucket]Counts{}}
	return f, os.MkdirAll(f.path(historyDir), 0o700)
}

func (f *folder) String() string { return f.path(configFile) }
func (f *folder) Close() error   { return nil }

func (f *folder) path(names ...string) string { return filepath.Join(f.dir, filepath.Join(names...)) }

// locked runs do while no other goroutine or gateway uses the folder.
func (f *folder) locked(ctx context.Context, do func() error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := os.MkdirAll(f.path(historyDir), 0o700); err != nil {
		return err
	}
	lock := flock.New(f.path("lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return lang.Errorf("locking %s: %w", "no se puede bloquear %s: %w", f.dir, err)
	}
	return errors.Join(do(), lock.Unlock())
}

func (f *folder) Latest(ctx context.Context) (r *Revision, err error) {
	err = f.locked(ctx, func() error {
		err := f.refresh()
		r = f.latest
		return errors.Join(err, f.problem)
	})
	return r, err
}

// refresh brings latest up to date, and makes a revision of an edit to the file.
// An edit that is not valid is left alone, and noted in problem.
func (f *folder) refresh() error {
	names, err := f.revisionNames()
	if err != nil {
		return err
	}
	newest := ""
	if len(names) > 0 {
		newest = names[0]
	}
	data, err := readAtMost(f.path(configFile), guardconfig.MaxSize+1)
	missing := errors.Is(err, fs.ErrNotExist)
	if err != nil && !missing {
		return err
	}
	if f.seen != nil && !missing && newest == f.newest && bytes.Equal(data, f.seen) {
		return nil
	}
	f.seen, f.latest, f.problem = nil, nil, nil
	if newest != "" {
		if f.latest, err = f.readRevision(newest); err != nil {
			return err
		}
	}
	if missing {
		// Editors remove the file for a moment as they save it, so it is only
		// written again with the next revision.
		return nil
	}
	c, err := guardconfig.Parse(data, guardconfig.Default())
	if err == nil && (f.latest == nil || !c.SameSettings(f.latest.Config)) {
		if _, err = guardconfig.Compile(c); err == nil {
			return f.record(NewRevision(c, f.latest.Version()+1, SourceFile))
		}
	}
	if f.seen, f.newest = data, newest; err != nil {
		f.problem = fmt.Errorf("%s: %w", f, err)
	}
	return nil
}

func (f *folder) Append(ctx context.Context, r *Revision, after int64) error {
	return f.locked(ctx, func() error {
		if err := f.refresh(); err != nil {
			return err
		}
		if f.latest.Version() != after {
			return ErrConflict
		}
		if f.problem != nil {
			// Somebody's unfinished edit is about to be overwritten.
			if err := replaceFile(f.path(configFile+".rejected"), f.seen); err != nil {
				return err
			}
		}
		// After a crash between the two writes, the file passes for an edit.
		settings := r.Config
		settings.Version = 0
		if err := replaceFile(f.path(configFile), settings.JSON()); err != nil {
			return err
		}
		if err := f.record(r); err != nil {
			return fmt.Errorf("%w: %w", ErrUnconfirmed, err)
		}
		return nil
	})
}

// record adds r to the history.
func (f *folder) record(r *Revision) error {
	data, err := r.encode()
	if err != nil {
		return err
	}
	if err := replaceFile(f.path(historyDir, fmt.Sprintf("%016d.json", r.Version())), append(data, '\n')); err != nil {
		return err
	}
	f.seen, f.latest, f.problem = nil, r, nil
	names, _ := f.revisionNames() // the next revision will try again
	for _, name := range names[min(len(names), maxHistory):] {
		_ = os.Remove(f.path(historyDir, name))
	}
	return nil
}

func (f *folder) History(ctx context.Context) (history []*Revision, err error) {
	err = f.locked(ctx, func() error {
		names, err := f.revisionNames()
		for _, name := range names {
			r, err := f.readRevision(name)
			if err != nil {
				return err
			}
			history = append(history, r)
		}
		return err
	})
	return history, err
}

// revisionNames returns the history's files, newest first.
func (f *folder) revisionNames() ([]string, error) {
	names, err := fs.Glob(os.DirFS(f.path(historyDir)), strings.Repeat("[0-9]", 16)+".json")
	slices.Reverse(names)
	return names, err
}

func (f *folder) readRevision(name string) (*Revision, error) {
	path := f.path(historyDir, name)
	data, err := readAtMost(path, 2*guardconfig.MaxSize)
	if err != nil {
		return nil, err
	}
	r, err := decode(data)
	if err != nil {
		return nil, lang.Errorf("%s: %w; move the file away to go on without it", "%s: %w; aparta el archivo para seguir sin él", path, err)
	}
	return r, nil
}

func (f *folder) Digest(ctx context.Context, name, candidate string, replace bool) (digest string, err error) {
	path := f.path(name + "-token.digest")
	err = f.locked(ctx, func() error {
		data, err := readAtMost(path, 1024)
		if replace || errors.Is(err, fs.ErrNotExist) {
			digest = candidate
			return replaceFile(path, []byte(digestPrefix+candidate+"\n"))
		}
		digest = strings.TrimPrefix(strings.TrimSpace(string(data)), digestPrefix)
		return err
	})
	return digest, err
}

func (f *folder) Add(_ context.Context, counts map[Bucket]Counts) error {
	f.countsMu.Lock()
	defer f.countsMu.Unlock()
	for bucket, c := range counts {
		if f.counts[bucket] == nil {
			f.counts[bucket] = Counts{}
		}
		f.counts[bucket].Add(c)
	}
	maps.DeleteFunc(f.counts, func(b Bucket, _ Counts) bool { return time.Now().After(b.Expiry()) })
	return nil
}

func (f *folder) Counts(_ context.Context, buckets []Bucket) ([]Counts, error) {
	f.countsMu.Lock()
	defer f.countsMu.Unlock()
	counts := make([]Counts, len(buckets))
	for i, bucket := range buckets {
		counts[i] = maps.Clone(f.counts[bucket])
	}
	return counts, nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// replaceFile writes a file so that a crash leaves the old content or the new.
func replaceFile(path string, data []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return atomicfile.Replace(path, func(file *os.File) error {
		_, err := file.Write(data)
		return errors.Join(err, file.Sync())
	})
}
