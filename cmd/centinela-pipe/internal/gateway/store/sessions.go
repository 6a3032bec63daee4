package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"centinela.example/centinela-pipe/pipeline"
)

// ErrFull means that there are as many sessions as there may be.
var ErrFull = errors.New("too many sessions")

// Sessions is where a gateway's conversations are kept.
type Sessions interface {
	// Place sets the options that keep the session o.Name here. Creating it fails
	// with ErrFull once there are limit of them.
	Place(o *pipeline.Options, limit int) error
	// Deleted is told of each session that the gateway has deleted.
	Deleted()
	// Sync does the upkeep. Call it before the first Place, and then several times
	// a second.
	Sync(ctx context.Context) error
	// Count is about how many sessions there are.
	Count() int
}

// recountInterval is how often the sessions of a state folder are counted, which
// is how those of other processes, and those that expire, come into it.
const recountInterval = time.Minute

// localSessions are those of a state folder, as every other command has them.
type localSessions struct {
	stateDir string

	mu      sync.Mutex
	count   int
	counted time.Time
}

func (s *localSessions) Place(o *pipeline.Options, limit int) error {
	o.StateDir = s.stateDir
	o.Admit = func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.count >= limit {
			return ErrFull
		}
		s.count++
		return nil
	}
	return nil
}

func (s *localSessions) Deleted() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.count = max(0, s.count-1)
}

func (s *localSessions) Count() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count
}

func (s *localSessions) Sync(context.Context) error {
	s.mu.Lock()
	before, due := s.count, time.Since(s.counted) > recountInterval
	s.mu.Unlock()
	if due {
		found := pipeline.Sweep(s.stateDir)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.count, s.counted = max(0, found+s.count-before), time.Now()
	}
	return nil
}

// SessionsOf returns the sessions in s if that is shared between replicas, and
// otherwise those under stateDir.
func SessionsOf(s Store, stateDir string) Sessions {
	if s, ok := s.(*shared); ok {
		return s.sessions
	}
	return &localSessions{stateDir: stateDir}
}
