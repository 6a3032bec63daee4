package state

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockFile    = "lock"
	stateFile   = "state.json"
	journalFile = "addresses"
	pinsFile    = "pins.json"
	seqFile     = "seq"
)

// noWait changes nothing for a regular file, but spares the runtime four system
// calls in which it finds that out.
const noWait = syscall.O_NONBLOCK

// files is the backend that keeps a session in a folder of its own.
type files struct {
	root, dir string
	saved     []byte // the state as its file has it; nil if they may differ
	journal   journal

	lock   *flock.Flock
	locked fs.FileInfo // its file, when it was taken
}

func newFiles(root, name string) *files {
	f := &files{root: root, dir: filepath.Join(SessionsDir(root), folderName(name))}
	f.journal.path = f.path(journalFile)
	return f
}

func (f *files) path(name string) string { return filepath.Join(f.dir, name) }

func (f *files) begin(ctx context.Context, tx *Tx) (err error) {
	if f.lock, f.locked, err = f.enter(ctx, tx); err == nil {
		err = f.load(tx)
	}
	if err == nil {
		tx.loaded(f.locked.Size() > 0)
	}
	return err
}

func (f *files) commit(tx *Tx, durable bool) error {
	if err := f.save(tx, durable); err != nil {
		return err
	}
	if f.locked.Size() > 0 {
		_ = os.Truncate(f.lock.Path(), 0)
	}
	if now := time.Now(); now.Sub(f.locked.ModTime()) > time.Minute {
		_ = os.Chtimes(f.lock.Path(), now, now) // in use: not to be swept
	}
	return nil
}

func (f *files) end() {
	if f.lock != nil {
		_ = f.lock.Close()
	}
	f.lock, f.locked = nil, nil
}

// enter locks the session's folder, which it makes anew if it is absent or has expired.
func (f *files) enter(ctx context.Context, tx *Tx) (*flock.Flock, fs.FileInfo, error) {
	for ctx.Err() == nil {
		l, info, err := lock(ctx, f.dir)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			err = f.create(tx)
		case err == nil && time.Since(info.ModTime()) > Lifetime:
			err = discard(f.dir, l)
		default:
			return l, info, err
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return nil, nil, fmt.Errorf("%s could not be made in %v", f.dir, lockWait)
}

func (f *files) create(tx *Tx) error {
	if err := tx.absent(); err != nil {
		return err
	}
	s := tx.store
	state, err := s.state.encode()
	if err != nil {
		return err
	}
	contents := map[string][]byte{lockFile: nil, stateFile: state, journalFile: s.book.encode(newJournalHeader(), s.book.entries)}
	if s.state.Pinned {
		contents[pinsFile] = encodePins(s.pins)
	}
	f.saved = nil
	made, err := publish(f.dir, contents)
	if made {
		sweepIfDue(f.root)
	}
	return err
}

func (f *files) load(tx *Tx) error {
	path := f.path(stateFile)
	data, err := readFile(path, len(f.saved))
	if errors.Is(err, fs.ErrNotExist) {
		tx.distrust(path + " was missing")
		return nil
	}
	if err != nil || f.saved != nil && bytes.Equal(data, f.saved) {
		return err
	}
	if err := tx.adopt(data, path); err != nil {
		return err
	}
	f.saved = data
	return nil
}

func (f *files) save(tx *Tx, durable bool) (err error) {
	s := tx.store
	if tx.useBook {
		if err := f.journal.write(&s.book); err != nil {
			return err
		}
	}
	if tx.pinsChanged {
		if err := replace(f.path(pinsFile), encodePins(s.pins), false); err != nil {
			return err
		}
	}
	if !tx.changed {
		return nil
	}
	if f.saved, err = s.state.encode(); err != nil {
		return err
	}
	return replace(f.path(stateFile), f.saved, durable)
}

func (f *files) loadBook(b *Book) error {
	if err := f.journal.read(b); err != nil {
		return fmt.Errorf("%s: %w", f.journal.path, err)
	}
	return nil
}

type storedPins struct {
	Version int               `json:"version"`
	Pins    map[string]string `json:"pins"`
}

func encodePins(pins map[string]string) []byte {
	data, _ := json.Marshal(storedPins{Version, pins}) // it holds only strings
	return append(data, '\n')
}

func (f *files) loadPins() (map[string]string, error) {
	var stored storedPins
	switch data, err := os.ReadFile(f.path(pinsFile)); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case json.Unmarshal(data, &stored) != nil || stored.Version != Version:
		return nil, fmt.Errorf("%s: %w", f.path(pinsFile), errDamaged)
	}
	return stored.Pins, nil
}

// nextSeq overwrites its file in place: a rename would cost more than scanning
// the result does, and a number that is lost protects nothing.
func (f *files) nextSeq(step int64) (int64, error) {
	file, err := os.OpenFile(f.path(seqFile), os.O_RDWR|os.O_CREATE|noWait, 0o600)
	if err != nil {
		return 0, err
	}
	var number [8]byte
	_, _ = file.ReadAt(number[:], 0) // a new file reads as 0
	seq := int64(binary.LittleEndian.Uint64(number[:])&maxSeq) + step
	_, err = file.WriteAt(binary.LittleEndian.AppendUint64(number[:0], uint64(seq)), 0)
	return seq, errors.Join(err, file.Close())
}

func (f *files) probe() error {
	path := f.path(stateFile + ".new")
	err := os.WriteFile(path, []byte{'\n'}, 0o600)
	_ = os.Remove(path)
	return err
}

// failed gives the lock file a size to tell every process of a lost write. That
// takes no space, so it works on a full disk.
func (f *files) failed(lost bool) {
	f.saved, f.journal.header = nil, [headerSize]byte{}
	if lost {
		_ = os.Truncate(f.path(lockFile), 1)
	}
}

func (f *files) remove(ctx context.Context) error {
	l, _, err := lock(ctx, f.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return discard(f.dir, l)
}

func readFile(path string, usualSize int) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|noWait, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data := bytes.NewBuffer(make([]byte, 0, usualSize+2*bytes.MinRead))
	_, err = data.ReadFrom(f)
	return data.Bytes(), err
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
