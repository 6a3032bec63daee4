package state

import (
	"bytes"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const markerDigits = 16

// A Store holds one session. It is safe for concurrent use.
type Store struct {
	dir    string // "" for a session in memory
	broken error  // why there is no folder, if one was wanted

	mu      sync.Mutex
	state   State
	saved   []byte // state as the file has it; nil if they may differ
	book    Book
	journal journal
	pins    map[string]string
	lost    bool // something that protects the user could not be saved
}

// Open returns the store of the named session under root, or under the default
// folder if root is empty. Without a name the session lives in memory.
// Open touches no file.
func Open(root, name string) *Store {
	s := &Store{state: State{Version: Version, Name: name, Marker: RandomHex(markerDigits)}}
	if name != "" && root == "" {
		root, s.broken = DefaultDir()
	}
	if name != "" && s.broken == nil {
		s.dir = filepath.Join(SessionsDir(root), folderName(name))
		s.journal.path = filepath.Join(s.dir, journalFile)
	}
	return s
}

// RandomHex returns n unguessable hexadecimal digits.
func RandomHex(n int) string {
	b := make([]byte, (n+1)/2)
	_, _ = rand.Read(b) // never fails
	return hex.EncodeToString(b)[:n]
}

// Knows reports, without touching a file, whether the entries are recorded.
func (s *Store) Knows(entries []Entry, lost uint8) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return lost&^s.book.Lost == 0 && s.book.Has(entries)
}

// A Tx is exclusive access to a session. It is valid only inside Update.
type Tx struct {
	*State
	// Err is why the files cannot be used. The transaction then works on
	// this process's last copy.
	Err error

	store                       *Store
	changed, useBook, pinsDirty bool
}

// Changed marks the State as needing to be saved.
func (tx *Tx) Changed() { tx.changed = true }

func (tx *Tx) onDisk() bool { return tx.store.dir != "" && tx.Err == nil }

// Book returns the session's addresses. Changes to it are saved. If it was
// damaged the State gains a taint, so call Book before looking at those.
func (tx *Tx) Book() *Book {
	s := tx.store
	if !tx.useBook && tx.onDisk() {
		if tx.Err = s.journal.read(&s.book); errors.Is(tx.Err, errDamaged) {
			tx.Err, s.book.rewrite = nil, true
			tx.distrust(s.journal.path + " was damaged")
		}
	}
	tx.useBook = true
	return &s.book
}

// Probe sets Err unless a write succeeds now. A clean state proves nothing if
// another process could not have recorded its taint.
func (tx *Tx) Probe() {
	if tx.onDisk() {
		path := filepath.Join(tx.store.dir, stateFile+".new")
		tx.Err = os.WriteFile(path, []byte{'\n'}, 0o600)
		_ = os.Remove(path)
	}
}

// distrust puts a taint in the place of whatever was lost.
func (tx *Tx) distrust(why string) {
	tx.AddTaint(Taint{Time: time.Now(), Source: SourceState, Score: 1, Summary: why})
	tx.store.book.Lost |= 0xff &^ LostFlagged
	tx.changed = true
}

// Update runs fn with the session locked and up to date, then saves what fn
// changed. fn runs even if the files cannot be used; the error says why.
func (s *Store) Update(fn func(*Tx)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	tx := &Tx{State: &s.state, Err: s.broken, store: s}
	defer func() { s.book.unsaved, s.book.savedLost, s.book.rewrite = nil, s.book.Lost, false }()
	if s.dir == "" {
		fn(tx)
		return tx.Err
	}

	// A lock file that is not empty tells every process that a write was lost.
	// Setting its size takes no space, so it works on a full disk.
	lockPath, alarm := filepath.Join(s.dir, lockFile), false
	l, info, err := lock(s.dir)
	if tx.Err = err; err == nil {
		defer l.Close()
		if time.Since(info.ModTime()) > Lifetime {
			removeData(s.dir)
		}
		alarm = info.Size() > 0
		if tx.Err = tx.load(); tx.Err == nil && (alarm || s.lost) {
			tx.Book()
			tx.distrust("an earlier write to " + s.dir + " failed")
		}
	}
	before := s.state.LastTaint
	fn(tx)
	tainted := s.state.LastTaint != before
	if tx.Err == nil {
		tx.Err = tx.save(tainted)
	}
	if tx.Err != nil {
		s.saved, s.journal.header = nil, [headerSize]byte{}
		if tainted || protective(s.book.unsaved) {
			s.lost = true
			_ = os.Truncate(lockPath, 1)
		}
		return tx.Err
	}
	if s.lost = false; alarm {
		_ = os.Truncate(lockPath, 0)
	}
	if now := time.Now(); now.Sub(info.ModTime()) > time.Minute {
		_ = os.Chtimes(lockPath, now, now) // in use: not to be swept
	}
	return nil
}

func protective(entries []Entry) bool {
	for _, e := range entries {
		if e.Marks&(Prose|Flagged) != 0 {
			return true
		}
	}
	return false
}

func (tx *Tx) load() error {
	s := tx.store
	path := filepath.Join(s.dir, stateFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		// A new session, or one removed under a running process, which puts
		// its own copy back. The journal is written first, so a creator that
		// was killed leaves an empty one.
		if info, err := os.Stat(s.journal.path); err == nil && info.Size() > int64(headerSize+batchHeader+2) {
			tx.Book()
			tx.distrust(path + " was missing")
			return tx.Err
		}
		tx.changed, tx.useBook, s.book.rewrite = true, true, true
		sweep(filepath.Dir(s.dir))
		return nil
	}
	if err != nil || s.saved != nil && bytes.Equal(data, s.saved) {
		return err
	}
	state, err := decodeState(data)
	switch {
	case errors.Is(err, errDamaged):
		// Start again, so that the human has a way to say yes.
		tx.Book()
		tx.distrust(path + " was damaged")
		return tx.Err
	case err != nil:
		return fmt.Errorf("%s: %w", path, err)
	}
	s.state, s.saved = state, data
	return nil
}

func (tx *Tx) save(durable bool) error {
	s := tx.store
	if tx.useBook {
		if err := s.journal.write(&s.book); err != nil {
			return err
		}
	}
	if tx.pinsDirty {
		if err := s.savePins(); err != nil {
			return err
		}
	}
	if !tx.changed {
		return nil
	}
	data, err := json.Marshal(&s.state)
	if err != nil {
		return err
	}
	s.saved = append(data, '\n')
	return replace(filepath.Join(s.dir, stateFile), s.saved, durable)
}
