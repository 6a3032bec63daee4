package gateway

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/guardconfig"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

var errNoSuchVersion = lang.Errorf("that version is not in the history", "esa versión no está en el historial")

// A keeper holds the guard_config in force and keeps it in step with the store.
// A text takes the guard once, so it is scored under one version throughout.
type keeper struct {
	store store.Store
	log   *slog.Logger

	guard   atomic.Pointer[guardconfig.Guard] // nil until the store has answered once
	problem atomic.Pointer[error]             // why the last refresh failed, or nil

	mu       sync.Mutex
	revision *store.Revision // that guard was compiled from
	rejected *store.Revision // the last one that did not compile
	why      error
}

// refresh adopts the store's latest revision. On failure the guard stays as it is.
func (k *keeper) refresh(ctx context.Context) error {
	err := k.follow(ctx)
	if errors.Is(err, context.Canceled) {
		return err
	}
	if err == nil {
		if k.problem.Swap(nil) != nil {
			k.log.Info("the store is in order again", "store", k.store.String())
		}
	} else if k.problem.Swap(&err) == nil {
		k.log.Warn("cannot follow guard_config; the last good version stays in force", "error", err)
	}
	return err
}

func (k *keeper) follow(ctx context.Context) error {
	for {
		// Taken before the store is read, so that a revision adopted meanwhile
		// cannot make the store look behind.
		k.mu.Lock()
		ours := k.revision
		k.mu.Unlock()
		latest, err := k.store.Latest(ctx)
		if err != nil {
			return err
		}
		if latest != nil && latest.Version() >= ours.Version() {
			return k.adopt(latest, nil)
		}
		// The store is new, or has lost its data, as Redis does when it restarts
		// without persistence. Falling back to the defaults would quietly undo
		// what the administrator chose, so it gets our version.
		if ours == nil {
			ours = store.NewRevision(guardconfig.Default(), 1, store.SourceDefault)
		}
		if err := k.store.Append(ctx, ours, latest.Version()); err != nil && !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// adopt puts r in force unless a later revision is. guard is r compiled, or nil.
func (k *keeper) adopt(r *store.Revision, guard *guardconfig.Guard) (err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case r == k.rejected:
		return k.why
	case r == k.revision || r.Version() < k.revision.Version():
		return nil
	case r.Version() == k.revision.Version() && k.revision != nil && r.Config.SameSettings(k.revision.Config):
		k.revision = r
		return nil
	case guard == nil:
		if guard, err = guardconfig.Compile(r.Config); err != nil {
			k.rejected, k.why = r, lang.Errorf("%s: version %d: %w", "%s: versión %d: %w", k.store, r.Version(), err)
			return k.why
		}
	}
	k.revision = r
	k.guard.Store(guard)
	k.log.Info("guard_config in force", "version", r.Version(), "source", r.Source, "threshold", r.Config.Threshold)
	return nil
}

// change stores r and puts it in force, if it is valid and directly follows the
// store's latest version.
func (k *keeper) change(ctx context.Context, r *store.Revision) error {
	guard, err := guardconfig.Compile(r.Config)
	if err != nil {
		return err
	}
	if r.Version() <= 1 {
		return store.ErrConflict
	}
	if err := k.store.Append(ctx, r, r.Version()-1); err != nil {
		return err
	}
	return k.adopt(r, guard)
}

// rollBack makes a new version, after current, with the settings of version to.
func (k *keeper) rollBack(ctx context.Context, to, current int64) (*store.Revision, error) {
	history, err := k.store.History(ctx)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(history, func(r *store.Revision) bool { return r.Version() == to })
	if i < 0 {
		return nil, errNoSuchVersion
	}
	r := store.NewRevision(history[i].Config, current+1, store.SourceRollback)
	r.Restores = to
	return r, k.change(ctx, r)
}
