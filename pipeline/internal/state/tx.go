package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
)

// maxSeq keeps a result's number exact in every JSON parser.
const maxSeq = 1<<52 - 1

// A Tx is exclusive access to a session. It is valid only inside Update.
type Tx struct {
	*State
	// Err is why the backend cannot be used. The transaction then works on
	// this process's last copy.
	Err error

	store                                             *Store
	changed, useBook, pinsChanged, protective, probed bool
	firstTaint                                        uint64 // LastTaint once the State was loaded
	began                                             time.Time
	cancel                                            context.CancelFunc
}

// Changed marks the State as needing to be saved.
func (tx *Tx) Changed() { tx.changed = true }

// Protective says that the gate would be laxer without this transaction, so that
// a taint must stand in for it if it cannot be saved. That goes without saying
// for a taint, and for addresses from prose or from a flagged passage.
func (tx *Tx) Protective() { tx.protective = true }

func (tx *Tx) stored() bool { return tx.store.backend != nil && tx.Err == nil }

func (tx *Tx) fail(err error) {
	if tx.Err == nil {
		tx.Err = tx.store.discreet(err)
	}
}

// Book returns the session's addresses. Changes to it are saved. If it was
// damaged the State gains a taint, so call Book before looking at those.
func (tx *Tx) Book() *Book {
	s, first := tx.store, !tx.useBook
	if tx.useBook = true; first && tx.stored() {
		if err := s.backend.loadBook(&s.book); errors.Is(err, errDamaged) {
			s.book.rewrite = true
			tx.distrust(err.Error())
		} else {
			tx.fail(err)
		}
	}
	return &s.book
}

// Probe sets Err unless a write succeeds now. A clean state proves nothing if
// another process could not have recorded its taint.
func (tx *Tx) Probe() {
	if tx.probed = true; tx.stored() {
		tx.fail(tx.store.backend.probe())
	}
}

// NextSeq adds step to the count of results that the session's processes share,
// and returns it. It reports false if there is no such count.
func (tx *Tx) NextSeq(step int64) (seq int64, ok bool) {
	if !tx.stored() {
		return 0, false
	}
	seq, err := tx.store.backend.nextSeq(step)
	return seq, err == nil
}

// distrust puts a taint in the place of whatever was lost. The session goes on,
// so that the human has a way to say yes.
func (tx *Tx) distrust(why string) {
	tx.Book().Lost |= 0xff &^ LostFlagged
	tx.AddTaint(Taint{Time: time.Now(), Source: SourceState, Score: 1, Summary: tx.store.hide(why)})
	tx.changed = true
}

// A backend tells the transaction what it finds with absent, adopt and loaded.

// expectsState reports whether this process has seen the session stored, too
// recently for it to have expired.
func (s *Store) expectsState() bool { return time.Since(s.used) < Lifetime-time.Hour }

// absent comes before the session is created from this process's copy. If it was
// removed under this process, the copy may lack what others had added.
func (tx *Tx) absent() error {
	s := tx.store
	if s.admit != nil {
		if err := s.admit(); err != nil {
			return Refusal{err}
		}
		s.admit = nil
	}
	if s.expectsState() {
		tx.useBook = true // there is none to load
		tx.distrust("the session was removed while it was in use")
		tx.useBook = false
	}
	return nil
}

// adopt takes the stored State for this process's copy.
func (tx *Tx) adopt(data []byte, where string) error {
	s := tx.store
	stored, err := decodeState(data)
	switch {
	case errors.Is(err, errDamaged):
		tx.distrust(where + " was damaged")
		return nil
	case err != nil:
		return fmt.Errorf("%s: %w", where, err)
	}
	replaced := s.expectsState() && (stored.Marker != s.state.Marker || stored.LastTaint < s.state.LastTaint)
	if s.state = stored; replaced && !s.lost {
		tx.distrust(where + " was replaced by another, or by an older one")
	}
	return nil
}

// loaded ends the loading. doubtful says that some process has lost a write.
func (tx *Tx) loaded(doubtful bool) {
	if doubtful || tx.store.lost {
		tx.distrust("an earlier write of the session's state was lost")
	}
}

// storedState is the State with what its storage adds.
type storedState struct {
	State
	// Pinned says that there are pins, so that their loss is noticed.
	Pinned bool `json:"pinned,omitempty"`
}

func (s *storedState) encode() ([]byte, error) {
	data, err := json.Marshal(s)
	return append(data, '\n'), err
}

var errNewer = errors.New("written by a newer centinela-pipe: use that one, or another session")

func decodeState(data []byte) (storedState, error) {
	var s storedState
	err := json.Unmarshal(data, &s)
	switch {
	case s.Version > Version:
		return s, errNewer
	case err != nil || s.Version != Version || len(s.Marker) != markerDigits || strings.Trim(s.Marker, "0123456789abcdef") != "":
		return s, errDamaged
	}
	return s, nil
}
