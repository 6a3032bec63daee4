package store

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Team keeps what a gateway knows of a team: a log of incidents, and a few small
// documents. It is safe for concurrent use, also by several processes.
type Team interface {
	// Record gives each entry a position and adds it, unless one with its key is
	// still kept. It then drops what is beyond keep, and returns how many it added.
	Record(ctx context.Context, entries []Entry, keep Retention) (added int, err error)
	// Before returns up to n of the entries before a position, the newest first, and
	// After those after it, the oldest first. They return none only at the end.
	Before(ctx context.Context, position int64, n int) ([]Entry, error)
	After(ctx context.Context, position int64, n int) ([]Entry, error)

	// Document returns a document's digest, which is "" if there is none, and its
	// content unless that digest is known.
	Document(ctx context.Context, name, known string) (digest string, data []byte, err error)
	// Replace stores a document if the old one has the digest was. Otherwise it
	// changes nothing and returns ErrConflict.
	Replace(ctx context.Context, name, was string, data []byte) error
}

// An Entry is one incident in the log.
type Entry struct {
	// Position is when it was recorded, in microseconds of Unix time, or a little
	// later: each is above the last. So positions go on rising if the log is lost.
	Position int64          `json:"position"`
	Key      string         `json:"key"`
	Data     jsontext.Value `json:"incident"`
}

// Retention bounds the log.
type Retention struct {
	Days int `json:"days"`
	Max  int `json:"max"`
}

// Age is how long an entry is kept.
func (r Retention) Age() time.Duration { return time.Duration(r.Days) * 24 * time.Hour }

// DocumentDigest returns the digest of a document. An empty one counts as none.
func DocumentDigest(data []byte) string {
	if len(data) == 0 {
		return ""
	}
	return digestOf(data)
}

// TeamOf returns the team's part of s.
func TeamOf(s Store) Team {
	if s, ok := s.(*shared); ok {
		return redisTeam{s}
	}
	return &folderTeam{folder: s.(*folder), segments: map[string]*segment{}, documents: map[string]seenDocument{}}
}
