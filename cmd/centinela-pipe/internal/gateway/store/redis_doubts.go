package store

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"sync"
	"time"
)

const (
	// recentSessions is how many of the sessions that it last saved a replica
	// remembers at least, and half as many as it does at most.
	recentSessions = 32 << 10
	// settleTime is how long a replica waits after trouble with the store, so that
	// the others, which sync four times a second, can first say what they lost.
	settleTime = 750 * time.Millisecond
)

// A sessionID stands for a session's name in the store.
type sessionID [16]byte

func idOf(name string) sessionID {
	sum := sha256.Sum256([]byte(name))
	return sessionID(sum[:])
}

func (id sessionID) String() string { return hex.EncodeToString(id[:]) }

// A moment is how far the store had got. Its era changes when it loses data.
type moment struct {
	era   string
	clock int64
}

// A witness is what a replica knows that the store may not: which sessions lack a
// write, because the store was down or has since lost it. It holds no content.
type witness struct {
	mu            sync.Mutex
	seen          moment
	recent, older map[sessionID]struct{}
	doubts        map[sessionID]uint64 // to the number of the latest
	doubted       uint64
	troubled      bool
	settled       time.Time
}

func (w *witness) last() moment {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.seen
}

// observe takes the store's answer to a request that was sent knowing of sent.
func (w *witness) observe(sent, now moment) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case now.era == w.seen.era:
		w.seen.clock = max(w.seen.clock, now.clock)
	case sent.era != w.seen.era: // an answer that was overtaken
	default:
		for _, saved := range []map[sessionID]struct{}{w.recent, w.older} {
			for id := range saved {
				w.addDoubt(id)
			}
		}
		w.troubled = w.troubled || w.seen.era != ""
		w.seen, w.recent, w.older = now, nil, nil
	}
	if w.troubled {
		w.troubled, w.settled = false, time.Now().Add(settleTime)
	}
}

// failed notes that the store did not answer.
func (w *witness) failed() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.troubled = true
}

// unsettled returns how long what the store says is not yet to be relied on.
func (w *witness) unsettled() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return time.Until(w.settled)
}

func (w *witness) saved(id sessionID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.recent == nil || len(w.recent) >= recentSessions {
		w.recent, w.older = map[sessionID]struct{}{}, w.recent
	}
	w.recent[id] = struct{}{}
}

func (w *witness) forget(id sessionID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.recent, id)
	delete(w.older, id)
	delete(w.doubts, id)
}

func (w *witness) doubt(id sessionID) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.addDoubt(id)
}

func (w *witness) addDoubt(id sessionID) {
	if w.doubts == nil {
		w.doubts = map[sessionID]uint64{}
	}
	w.doubted++
	w.doubts[id] = w.doubted
}

// doubtOf returns the number of the doubt that the store has yet to hear, or 0.
func (w *witness) doubtOf(id sessionID) uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.doubts[id]
}

func (w *witness) untold() map[sessionID]uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return maps.Clone(w.doubts)
}

func (w *witness) backlog() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.doubts)
}

// told ends a doubt, unless a later one has taken its place.
func (w *witness) told(id sessionID, number uint64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.doubts[id] == number {
		delete(w.doubts, id)
	}
}
