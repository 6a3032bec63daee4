// Package team is what a gateway keeps for a team: its clients' tokens, the
// incidents that they report, and the false alarms among those. All of it is in
// the store, so every replica gives the same answers. docs/team.md is its manual.
package team

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// DefaultRetention bounds the incidents unless the administrator says otherwise.
var DefaultRetention = store.Retention{Days: 30, Max: 50_000}

// The faults that are the caller's.
var (
	ErrNotFound = lang.Errorf("there is no such entry", "no existe esa entrada")
	ErrFull     = lang.Errorf("the list is full: remove some entries first", "la lista está llena: quita antes algunas entradas")
)

// A Team is one replica's view. It is safe for concurrent use.
type Team struct {
	store   store.Team
	keep    store.Retention
	clients *document[clientList]
	alarms  *document[[]FalseAlarm]
	// lookups bounds the trips to the store that unknown tokens can cause.
	lookups *rate.Limiter

	mu       sync.Mutex
	seen     map[string]time.Time // since the last tidying, by the token's digest
	watches  map[*watch]bool
	budgets  map[string]*rate.Limiter
	lastTidy time.Time
}

// New returns a team that knows nothing until [Team.Sync].
func New(s store.Team, keep store.Retention) *Team {
	return &Team{
		store: s, keep: keep, clients: newDocument[clientList](s, "clients"), alarms: newDocument[[]FalseAlarm](s, "false_alarms"),
		lookups: rate.NewLimiter(20, 20), seen: map[string]time.Time{}, watches: map[*watch]bool{}, budgets: map[string]*rate.Limiter{},
	}
}

// Retention returns the bounds on incidents.
func (t *Team) Retention() store.Retention { return t.keep }

// Sync catches up with the other replicas. Call it several times a second.
func (t *Team) Sync(ctx context.Context) error {
	_, err := t.clients.refresh(ctx)
	t.dropRevoked()
	_, alarmsErr := t.alarms.refresh(ctx)
	if err = errors.Join(err, alarmsErr); err != nil {
		return err
	}
	t.mu.Lock()
	due := time.Since(t.lastTidy) >= time.Minute
	if due {
		t.lastTidy = time.Now()
	}
	t.mu.Unlock()
	if !due {
		return nil
	}
	return t.Tidy(ctx)
}

// Tidy stores when clients were last seen, and drops what has grown too old.
func (t *Team) Tidy(ctx context.Context) error {
	t.forgetBudgets()
	_, err := t.store.Record(ctx, nil, t.keep)
	return errors.Join(err, t.saveSeen(ctx), t.expireAlarms(ctx))
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }
