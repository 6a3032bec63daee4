package gateway

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
)

// signOuts is a replica's copy of the sign-ins that have been ended. It holds
// while the store is down, and goes back to a store that has lost it.
type signOuts struct {
	store   store.Store
	log     *slog.Logger
	failing atomic.Bool // the last exchange with the store failed

	mu    sync.Mutex
	known store.SignOuts
}

func (s *signOuts) has(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, ended := s.known[id]
	return ended
}

// learn adds to the copy, and returns what the copy has besides.
func (s *signOuts) learn(ended store.SignOuts) (others store.SignOuts) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known.Prune()
	others = maps.Clone(s.known)
	maps.DeleteFunc(others, func(id string, _ int64) bool { return ended[id] != 0 })
	maps.Copy(s.known, ended)
	return others
}

// sync makes the copy and the store each hold all that the other does.
func (s *signOuts) sync(ctx context.Context) error {
	stored, err := s.store.SignOuts(ctx, nil)
	if err == nil {
		if missing := s.learn(stored); len(missing) > 0 {
			_, err = s.store.SignOuts(ctx, missing)
		}
	}
	if ctx.Err() != context.Canceled && !s.failing.Swap(err != nil) && err != nil { //nolint:errorlint // Err returns it bare
		s.log.Warn("cannot share the panel's sign-outs", "error", err)
	}
	return err
}
