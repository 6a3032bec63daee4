package state

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	markerDigits = 16

	// lockWait is well under the timeouts of hooks, after which a host would
	// let the action go ahead.
	lockWait = 3 * time.Second
	// maxBatchTime is how long a batch goes on before it lets others in.
	maxBatchTime = 50 * time.Millisecond
)

// A backend keeps a session where other processes find it.
type backend interface {
	// begin locks the session and loads its State into tx.
	begin(ctx context.Context, tx *Tx) error
	// commit saves what tx changed. durable asks for it to outlast a power cut.
	commit(tx *Tx, durable bool) error
	// end follows every begin, and lets go of the lock if it is still held.
	end()
	// failed follows a transaction that was not saved. If lost is set, the next
	// one of any process must be told.
	failed(lost bool)
	remove(ctx context.Context) error

	// The rest are called only between begin and commit.

	loadBook(*Book) error
	loadPins() (map[string]string, error)
	nextSeq(step int64) (int64, error)
	// probe fails unless a write would succeed.
	probe() error
}

// Options say where a session is kept.
type Options struct {
	// Name is empty for a session in memory.
	Name string
	// Root is the state folder, or empty for the default one.
	Root string
	// Shared, if set, keeps the session instead of that folder.
	Shared Shared
	// Admit, if set, is asked before the session is created.
	Admit func() error
	// MarkerKey, if set, derives a new session's marker from its name.
	MarkerKey []byte
	// HideRoot leaves the state folder's path out of errors and taints.
	HideRoot bool
}

// A Refusal is the error of [Options.Admit].
type Refusal struct{ Err error }

func (r Refusal) Error() string { return r.Err.Error() }

// A Store holds one session. It is safe for concurrent use.
type Store struct {
	backend backend // nil for a session in memory
	broken  error   // why there is none, if one was wanted
	hidden  string  // a path that messages leave out

	mu    sync.Mutex
	admit func() error // nil once it has agreed, or the session has been found
	state storedState
	book  Book
	pins  map[string]string
	used  time.Time // of the last transaction that succeeded
	lost  bool      // something that protects the user could not be saved

	batching bool
	open     *Tx   // the transaction that a batch has not saved yet
	failure  error // since the last Flush
}

// Open returns the store of a session, without touching it.
func Open(o Options) *Store {
	s := &Store{admit: o.Admit}
	s.state.State = State{Version: Version, Name: o.Name, Marker: RandomHex(markerDigits)}
	if o.Name == "" {
		return s
	}
	if len(o.MarkerKey) > 0 {
		mac := hmac.New(sha256.New, o.MarkerKey)
		mac.Write([]byte(o.Name))
		s.state.Marker = hex.EncodeToString(mac.Sum(nil))[:markerDigits]
	}
	if o.Shared != nil {
		s.backend = &record{shared: o.Shared, name: o.Name}
		return s
	}
	if o.Root == "" {
		if o.Root, s.broken = DefaultDir(); s.broken != nil {
			return s
		}
	}
	if s.backend = newFiles(o.Root, o.Name); o.HideRoot {
		s.hidden = filepath.Clean(o.Root)
	}
	return s
}

// RandomHex returns n unguessable hexadecimal digits.
func RandomHex(n int) string {
	b := make([]byte, (n+1)/2)
	_, _ = rand.Read(b) // never fails
	return hex.EncodeToString(b)[:n]
}

// Knows reports, without touching the backend, whether the entries are recorded.
func (s *Store) Knows(entries []Entry, lost uint8) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return lost&^s.book.Lost == 0 && s.book.Has(entries)
}

// Update runs fn once, with the session locked and up to date, then saves what
// fn changed. fn runs even if the backend cannot be used; the error says why.
func (s *Store) Update(fn func(*Tx)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	tx := s.open
	if s.open = nil; tx == nil {
		tx = s.begin()
	}
	defer func() {
		if s.open == nil {
			s.end(tx)
		}
	}()
	fn(tx)
	if s.batching && tx.stored() && !tx.changed && !tx.pinsChanged && !tx.probed && time.Since(tx.began) < maxBatchTime {
		s.open = tx
		return nil
	}
	return s.commit(tx)
}

// Batch lets one transaction serve several Updates, until Flush. Only additions
// to the Book and to the count of results wait: an Update that changes the State,
// or probes, is saved before it returns. Nothing may be released before Flush.
func (s *Store) Batch() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.batching = true
}

// Flush ends any batch. Its error is that of the last transaction that has failed
// since the Flush before.
func (s *Store) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if tx := s.open; tx != nil {
		defer s.end(tx)
		_ = s.commit(tx) // it is noted
	}
	err := s.failure
	s.open, s.batching, s.failure = nil, false, nil
	return err
}

func (s *Store) begin() *Tx {
	tx := &Tx{State: &s.state.State, Err: s.broken, store: s}
	if s.backend != nil {
		var ctx context.Context
		ctx, tx.cancel = context.WithTimeout(context.Background(), lockWait)
		tx.fail(s.backend.begin(ctx, tx))
		tx.began, tx.firstTaint = time.Now(), tx.LastTaint
	}
	return tx
}

func (s *Store) commit(tx *Tx) error {
	if s.backend == nil {
		return tx.Err
	}
	tainted := tx.LastTaint != tx.firstTaint
	if tx.Err == nil {
		tx.fail(s.backend.commit(tx, tainted))
	}
	if tx.Err == nil {
		s.lost, s.admit, s.used = false, nil, time.Now().Round(0) // by the clock that runs while the machine sleeps
		return nil
	}
	lost := tainted || tx.protective || slices.ContainsFunc(s.book.unsaved, func(e Entry) bool { return e.Marks&(Prose|Flagged) != 0 })
	s.lost, s.failure = s.lost || lost, tx.Err
	s.backend.failed(lost)
	return tx.Err
}

func (s *Store) end(tx *Tx) {
	s.book.unsaved, s.book.savedLost, s.book.rewrite = nil, s.book.Lost, false
	if s.backend != nil {
		s.backend.end()
		tx.cancel()
	}
}

// Remove deletes the stored session.
func (s *Store) Remove() error {
	if s.backend == nil {
		return s.broken
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	return s.discreet(s.backend.remove(ctx))
}

func (s *Store) hide(text string) string {
	if s.hidden == "" {
		return text
	}
	return strings.ReplaceAll(text, s.hidden, "…")
}

func (s *Store) discreet(err error) error {
	if err == nil || s.hidden == "" || errors.As(err, new(Refusal)) {
		return err
	}
	return errors.New(s.hide(err.Error()))
}
