package team

import (
	"context"
	"maps"
	"math"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/time/rate"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/incident"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
)

const (
	// MaxReport is the most incidents in one report.
	MaxReport = 500
	// A sender may report this many a second, after a burst, so that a flood takes
	// hours to push the others' out.
	reportRate, reportBurst = 5, 2 * MaxReport
	// pageSize is how many are read from the store at a time.
	pageSize = 1000
)

// Admit reports whether a sender may report n incidents now.
func (t *Team) Admit(sender string, n int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.budgets[sender] == nil {
		t.budgets[sender] = rate.NewLimiter(reportRate, reportBurst)
	}
	return t.budgets[sender].AllowN(time.Now(), n)
}

func (t *Team) forgetBudgets() {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.budgets, func(_ string, budget *rate.Limiter) bool { return budget.Tokens() >= reportBurst })
}

// Record stores a client's incidents, and returns how many were new. After a
// failure it is safe to give it the same ones again.
func (t *Team) Record(ctx context.Context, client string, incidents []*incident.Incident) (int, error) {
	entries := make([]store.Entry, len(incidents))
	for n, i := range incidents {
		i.Client = client
		data, err := json.Marshal(i)
		if err != nil {
			return 0, err
		}
		// With the name in the key, no client can take another's ids.
		entries[n] = store.Entry{Key: client + "/" + i.ID, Data: data}
	}
	if err := t.noteAlarms(ctx, incidents); err != nil {
		return 0, err
	}
	return t.store.Record(ctx, entries, t.keep)
}

// open returns an entry's incident, or nil if it is damaged.
func open(e store.Entry) *incident.Incident {
	i := new(incident.Incident)
	if json.Unmarshal(e.Data, i) != nil {
		return nil
	}
	i.Received = time.UnixMicro(e.Position).UTC().Truncate(time.Millisecond)
	return i
}

// Incidents returns up to limit that pass a filter, the last received first, from
// before a position or, with 0, from the end. If there are more, next is the
// position to go on from.
func (t *Team) Incidents(ctx context.Context, f incident.Filter, before int64, limit int) (found []*incident.Incident, next int64, err error) {
	if before == 0 {
		before = math.MaxInt64
	}
	oldest := time.Now().Add(-t.keep.Age()).UnixMicro()
	for n := min(limit+1, pageSize); ; n = pageSize {
		entries, err := t.store.Before(ctx, before, n)
		if err != nil || len(entries) == 0 {
			return found, 0, err
		}
		for _, e := range entries {
			if before = e.Position; before < oldest {
				return found, 0, nil
			}
			if i := open(e); i != nil && f.Picks(i) {
				if len(found) == limit {
					return found, next, nil
				}
				found, next = append(found, i), e.Position
			}
		}
	}
}
