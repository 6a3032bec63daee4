package state

import (
	"context"
	"os"
	"time"

	"github.com/gofrs/flock"
)

// A process shares the lock on this file while it awaits a remote score for a
// result that it has released. If it dies, the system lets go for it.
const scoringFile = "scoring"

// BeginScoring tells other processes that a taint may be on its way, until end
// is called. It is best effort, as is the remote score itself.
func (s *Store) BeginScoring() (end func()) {
	f, ok := s.backend.(*files)
	if !ok {
		return func() {}
	}
	l := flock.New(f.path(scoringFile))
	// A waiter has the lock for an instant only.
	ctx, cancel := context.WithTimeout(context.Background(), 50*time.Millisecond)
	defer cancel()
	_, _ = l.TryRLockContext(ctx, 200*time.Microsecond)
	return func() { _ = l.Close() }
}

// AwaitScoring returns once no process awaits a remote score, or after limit.
func (s *Store) AwaitScoring(limit time.Duration) {
	f, ok := s.backend.(*files)
	if !ok {
		return
	}
	// The file is not created: without a gateway, this costs one failed open.
	l := flock.New(f.path(scoringFile), flock.SetFlag(os.O_RDWR))
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	_, _ = l.TryLockContext(ctx, 2*time.Millisecond)
	_ = l.Close()
}
