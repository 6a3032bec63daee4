package team

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/store"
)

const documentFormat = 1

// errUnchanged ends a change that has nothing to store.
var errUnchanged = errors.New("unchanged")

// A document is a replica's copy of a value in the store.
type document[T any] struct {
	store store.Team
	name  string
	// value is nil until the store has answered once. It is replaced, never changed.
	value atomic.Pointer[T]

	turn    chan struct{} // held around each exchange; guards what follows
	digest  string
	data    []byte
	version int64
}

type storedDocument[T any] struct {
	Format  int   `json:"format"`
	Version int64 `json:"version"`
	Value   T     `json:"value"`
}

func newDocument[T any](s store.Team, name string) *document[T] {
	return &document[T]{store: s, name: name, turn: make(chan struct{}, 1)}
}

func (d *document[T]) decode(data []byte) (*storedDocument[T], error) {
	stored := &storedDocument[T]{Format: documentFormat}
	if len(data) == 0 {
		return stored, nil
	}
	if err := json.Unmarshal(data, stored); stored.Format != documentFormat {
		return nil, fmt.Errorf("the stored %q has format %d, and this program reads format %d", d.name, stored.Format, documentFormat)
	} else if err != nil {
		return nil, fmt.Errorf("%[1]s.json in the gateway's folder, or team:%[1]s in Redis, is damaged; restore or remove it: %[2]w", d.name, err)
	}
	return stored, nil
}

// refresh returns the store's value. On failure the copy stays as it is.
func (d *document[T]) refresh(ctx context.Context) (*T, error) { return d.change(ctx, nil) }

// change stores what edit makes of the latest value, and returns that. edit is
// called again if another replica comes between.
func (d *document[T]) change(ctx context.Context, edit func(*T) error) (*T, error) {
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for {
		err := d.follow(ctx)
		if err == nil && edit != nil {
			err = d.write(ctx, edit)
		}
		switch {
		case err == nil || errors.Is(err, errUnchanged):
			return d.value.Load(), nil
		case !errors.Is(err, store.ErrConflict):
			return nil, err
		}
	}
}

func (d *document[T]) follow(ctx context.Context) error {
	digest, data, err := d.store.Document(ctx, d.name, d.digest)
	if err != nil || digest == d.digest && d.value.Load() != nil {
		return err
	}
	stored, err := d.decode(data)
	if err != nil {
		return err
	}
	// The store has lost data, as Redis does when it restarts without persistence.
	// Following it would lock clients out or undo a revocation, so it gets ours.
	if stored.Version < d.version {
		return d.store.Replace(ctx, d.name, digest, d.data)
	}
	d.adopt(data, stored)
	return nil
}

func (d *document[T]) write(ctx context.Context, edit func(*T) error) error {
	next, err := d.decode(d.data)
	if err != nil {
		return err
	}
	if err := edit(&next.Value); err != nil {
		return err
	}
	next.Version++
	data, err := json.Marshal(next, json.Deterministic(true))
	if err == nil {
		err = d.store.Replace(ctx, d.name, d.digest, data)
	}
	if err == nil {
		d.adopt(data, next)
	}
	return err
}

func (d *document[T]) adopt(data []byte, stored *storedDocument[T]) {
	d.digest, d.data, d.version = store.DocumentDigest(data), data, stored.Version
	d.value.Store(&stored.Value)
}
