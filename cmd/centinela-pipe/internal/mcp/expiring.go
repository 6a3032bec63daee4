package mcp

import (
	"slices"
	"time"
)

const (
	// answerLife is how long a client has to come back for something.
	answerLife  = 10 * time.Minute
	maxExpiring = 256
)

// An expiring holds a bounded number of values, each for answerLife.
type expiring[V any] struct{ entries []expiringEntry[V] }

type expiringEntry[V any] struct {
	key   string
	value V
	until time.Time
}

func (e *expiring[V]) put(now time.Time, key string, value V) {
	e.entries = slices.DeleteFunc(e.entries, func(entry expiringEntry[V]) bool { return now.After(entry.until) })
	if len(e.entries) == maxExpiring {
		e.entries = slices.Delete(e.entries, 0, 1)
	}
	e.entries = append(e.entries, expiringEntry[V]{key, value, now.Add(answerLife)})
}

// take removes and returns the oldest live value under key.
func (e *expiring[V]) take(now time.Time, key string) (value V, ok bool) {
	at := slices.IndexFunc(e.entries, func(entry expiringEntry[V]) bool { return entry.key == key && !now.After(entry.until) })
	if at < 0 {
		return value, false
	}
	value = e.entries[at].value
	e.entries = slices.Delete(e.entries, at, at+1)
	return value, true
}
