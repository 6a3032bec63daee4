package pipeline

import (
	"context"
	"sync/atomic"

	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// A Store keeps named sessions where several machines reach them, such as in a
// database. Each session is one record, which is opaque, carries its own version
// and checksum, and may quote results and calls. A Store is safe for concurrent
// use, and may drop a record that has long been idle.
//
// Its errors appear in notices and questions, so they must hold no secret.
type Store interface {
	// Lock waits, while ctx lasts, until nobody else holds the session, and
	// returns its record, or nil if there is none. It must fail if the store
	// would take no write, and a holder that dies must not keep the lock.
	//
	// doubtful reports that the record may lack something: Doubt was called, or
	// the store knows that it has lost data. The session then gains a taint, and
	// saving the record ends the doubt.
	//
	// unlock is called once, within moments. It first replaces the record with
	// updated, unless that is nil, and must fail instead of overwriting what
	// another holder has saved meanwhile. Neither side changes the other's bytes.
	Lock(ctx context.Context, name string) (record []byte, doubtful bool, unlock func(updated []byte) error, err error)
	// Doubt says that something which protects the user could not be saved. It
	// comes while the store is failing: remember it, and pass it on when possible.
	Doubt(name string)
	// Delete removes the session's record, if there is one.
	Delete(ctx context.Context, name string) error
}

// Delete removes all that is stored of a named session, its taints included. Only
// a human's decision, or the end of the conversation, should lead here. The
// Session is of no further use.
func (s *Session) Delete() error {
	if err := s.store.Remove(); err != nil {
		return err
	}
	s.announce(s.audit(auditRecord{Type: "cleared", By: "delete"})...)
	return nil
}

// Sweep removes the sessions under stateDir that have been idle for seven days,
// and returns how many remain. Starting a session does so too, once an hour.
func Sweep(stateDir string) (remaining int) { return state.Sweep(stateDir) }

// A sequence numbers results. Its methods must not be called inside an Update.
type sequence struct {
	last  atomic.Int64
	store *state.Store // if the session's processes share the count
}

// Add moves the count on and returns it. While the store fails, this process
// counts alone.
func (q *sequence) Add(step int64) int64 {
	if q.store != nil {
		var seq int64
		var shared bool
		if q.store.Update(func(tx *state.Tx) { seq, shared = tx.NextSeq(step) }) == nil && shared {
			q.last.Store(seq)
			return seq
		}
	}
	return q.last.Add(step)
}

// Load returns the number of the last result.
func (q *sequence) Load() int64 { return q.Add(0) }
