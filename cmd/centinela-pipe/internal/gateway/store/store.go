// Package store keeps what outlives a gateway or is shared between its replicas:
// guard_config with its history, the counters, the digests of generated tokens,
// and the sessions of conversations, which alone quote scanned text.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/guardconfig"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

const (
	// format is the version of a stored revision.
	format = 1
	// maxHistory is the number of revisions that are kept.
	maxHistory = 100
)

// ErrConflict means that the store's latest version is not the one expected.
var ErrConflict = errors.New("guard_config has changed meanwhile")

// ErrUnconfirmed means that a change failed in such a way that it may have been
// made all the same.
var ErrUnconfirmed = lang.Errorf("the store did not confirm the change, which may or may not have been made",
	"el almacén no confirmó el cambio, que puede haberse aplicado o no")

// A Store is safe for concurrent use, also by several processes.
type Store interface {
	// Latest returns the newest revision, or nil if there is none. It is cheap
	// while nothing changes, and then returns the same pointer.
	Latest(ctx context.Context) (*Revision, error)
	// Append adds r if the latest version is after, or 0 for an empty store.
	// Otherwise it changes nothing and returns ErrConflict. After any error but
	// ErrUnconfirmed, r has not been added and never will be.
	Append(ctx context.Context, r *Revision, after int64) error
	// History returns the revisions that are kept, newest first.
	History(ctx context.Context) ([]*Revision, error)

	// Add adds to the counters of each bucket, all or nothing.
	Add(ctx context.Context, counts map[Bucket]Counts) error
	// Counts returns the counters of each bucket.
	Counts(ctx context.Context, buckets []Bucket) ([]Counts, error)

	// Digest returns the digest that is kept under name. It first stores
	// candidate if there is none, or if replace is set.
	Digest(ctx context.Context, name, candidate string, replace bool) (string, error)

	// SignOuts adds to the sign-outs, and returns all that have not expired.
	SignOuts(ctx context.Context, add SignOuts) (SignOuts, error)

	// String says where the store is, without any password.
	String() string
	Close() error
}

// The sources of revisions.
const (
	SourceDefault  = "default"
	SourceAPI      = "api"
	SourcePanel    = "panel"
	SourceFile     = "file"
	SourceRollback = "rollback"
)

// A Revision is one version of guard_config, and how it came about.
type Revision struct {
	Time   time.Time `json:"time"`
	Source string    `json:"source"`
	// Restores is the version that a rollback went back to.
	Restores int64              `json:"restores,omitzero"`
	Config   guardconfig.Config `json:"config"`
}

// NewRevision returns a revision of c, made now, with the given version.
func NewRevision(c guardconfig.Config, version int64, source string) *Revision {
	c.Version = version
	return &Revision{Time: time.Now().UTC().Truncate(time.Millisecond), Source: source, Config: c}
}

// Version is the revision's version, or 0 for nil.
func (r *Revision) Version() int64 {
	if r == nil {
		return 0
	}
	return r.Config.Version
}

type storedRevision struct {
	Format   int            `json:"format"`
	Time     time.Time      `json:"time"`
	Source   string         `json:"source"`
	Restores int64          `json:"restores,omitzero"`
	Config   jsontext.Value `json:"config"`
}

// encode returns the revision as one line of JSON.
func (r *Revision) encode() ([]byte, error) {
	return json.Marshal(storedRevision{format, r.Time, r.Source, r.Restores, r.Config.JSON()})
}

func decode(data []byte) (*Revision, error) {
	var s storedRevision
	if err := json.Unmarshal(data, &s); err != nil {
		return nil, lang.Errorf("a stored revision is damaged: %w", "una versión guardada está dañada: %w", err)
	}
	if s.Format != format {
		return nil, lang.Errorf("a stored revision has format %d, and this program reads format %d",
			"una versión guardada tiene el formato %d, y este programa lee el formato %d", s.Format, format)
	}
	c, err := guardconfig.Parse(s.Config, guardconfig.Default())
	if err != nil {
		return nil, lang.Errorf("a stored revision cannot be read: %w", "no se puede leer una versión guardada: %w", err)
	}
	return &Revision{s.Time, s.Source, s.Restores, c}, nil
}

// Counts are counters by name.
type Counts map[string]int64

// Add adds other's counters to c's.
func (c Counts) Add(other Counts) {
	for name, n := range other {
		c[name] += n
	}
}

// A Bucket holds the counts of Seconds seconds from the Unix time Start.
type Bucket struct {
	Start, Seconds int64
}

// bucketsKept is how many buckets of each length are kept.
const bucketsKept = 64

// Expiry is when the bucket is forgotten.
func (b Bucket) Expiry() time.Time { return time.Unix(b.Start+bucketsKept*b.Seconds, 0) }
