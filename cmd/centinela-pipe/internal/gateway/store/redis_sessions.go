package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gomodule/redigo/redis"

	"centinela.example/centinela-pipe/pipeline"
)

const (
	// defaultIdle is how long an unused session is kept, as it is in files.
	defaultIdle = 7 * 24 * time.Hour
	// lease is how long a dead replica keeps a session locked. It is less than a
	// session waits for its lock, so the death costs a pause and no question.
	lease = 2 * time.Second
	// sessionConnections is the size of the sessions' own pool.
	sessionConnections = 64
	// doubtsAtOnce bounds a script's arguments.
	doubtsAtOnce = 2000
)

// These reach the gateway's clients, so they do not say where the store is.
var (
	errUnreachable = errors.New("the gateway's store does not answer")
	errHeld        = errors.New("another replica has held the session for too long")
)

// redisSessions keeps sessions in Redis. It is a [pipeline.Store].
type redisSessions struct {
	prefix string
	idle   time.Duration
	pool   *redis.Pool

	lock, unlock, admit, delete, sync *redis.Script

	witness   witness
	markerKey atomic.Pointer[[]byte]
	count     atomic.Int64
	// stalled is set from a timeout until Sync succeeds, so that a silent store
	// costs one wait and not one for each line of each request.
	stalled atomic.Bool
}

func newRedisSessions(prefix string, idle time.Duration, dial func(context.Context) (redis.Conn, error)) *redisSessions {
	script := func(body string) *redis.Script { return redis.NewScript(5, sessionPrelude+body) }
	s := &redisSessions{
		prefix: prefix, idle: idle,
		lock: script(lockScript), unlock: script(unlockScript), admit: script(admitScript), delete: script(deleteScript), sync: script(syncScript),
		pool: &redis.Pool{
			MaxIdle: sessionConnections, MaxActive: sessionConnections, Wait: true, IdleTimeout: 30 * time.Second, DialContext: dial,
			// After a restart of Redis every idle connection is dead. One that was
			// in use a moment ago is not worth a round trip to find out.
			TestOnBorrow: func(c redis.Conn, used time.Time) (err error) {
				if time.Since(used) > 20*time.Millisecond {
					_, err = c.Do("PING")
				}
				return err
			},
		},
	}
	s.markerKey.Store(new([]byte(rand.Text())))
	return s
}

// run runs a script, and scans its own values into results.
func (s *redisSessions) run(ctx context.Context, script *redis.Script, id sessionID, args []any, results ...any) error {
	if s.stalled.Load() && script != s.sync {
		return errUnreachable
	}
	sent, name := s.witness.last(), id.String()
	var reply []any
	conn, err := s.pool.GetContext(ctx)
	if err == nil {
		reply, err = redis.Values(script.Do(conn, append([]any{
			s.prefix + "sessions:about", s.prefix + "sessions:index", s.prefix + "sessions:doubts", s.prefix + "session:" + name, s.prefix + "lock:" + name,
			sent.era, sent.clock, rand.Text(), s.idle.Milliseconds(), name,
		}, args...)...))
		_ = conn.Close()
	}
	var now moment
	if err == nil {
		_, err = redis.Scan(reply, append([]any{&now.era, &now.clock}, results...)[:min(len(reply), 2+len(results))]...)
	}
	if err == nil {
		s.witness.observe(sent, now)
		return nil
	}
	s.witness.failed()
	if refusal, ok := errors.AsType[redis.Error](err); ok {
		code, _, _ := strings.Cut(string(refusal), " ")
		return fmt.Errorf("the gateway's store refuses to keep the session (%.20s)", code)
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() && ctx.Err() == nil {
		s.stalled.Store(true)
	}
	return errUnreachable
}

func (s *redisSessions) Lock(ctx context.Context, name string) (record []byte, doubtful bool, unlock func([]byte) error, err error) {
	id, token := idOf(name), rand.Text()
	var saved string
	var untold uint64
	for pause := 250 * time.Microsecond; ; pause = min(2*pause, 4*time.Millisecond) {
		// Read first: Sync may pass the doubt on while the script is on its way.
		held, before := false, s.witness.doubtOf(id)
		if err := s.run(ctx, s.lock, id, []any{token, lease.Milliseconds()}, &held, &record, &saved, &doubtful); err != nil {
			return nil, false, nil, err
		}
		wait := s.witness.unsettled()
		if held && wait <= 0 {
			untold = max(before, s.witness.doubtOf(id))
			break
		}
		select {
		case <-time.After(max(wait, pause/2+mathrand.N(pause))): //nolint:gosec // jitter
		case <-ctx.Done():
			return nil, false, nil, errHeld
		}
	}
	unlock = func(updated []byte) error {
		// A lock that came at the last moment must still be given back.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lease)
		defer cancel()
		var done bool
		if err := s.run(ctx, s.unlock, id, []any{token, saved, doubtful, updated}, &done); err != nil {
			return err
		} else if !done {
			return errors.New("the session was changed or deleted by another replica meanwhile")
		}
		if updated != nil {
			s.witness.saved(id)
			s.witness.told(id, untold)
		}
		return nil
	}
	if len(record) == 0 {
		record = nil
	}
	return record, doubtful || untold != 0, unlock, nil
}

func (s *redisSessions) Doubt(name string) { s.witness.doubt(idOf(name)) }

func (s *redisSessions) Delete(ctx context.Context, name string) error {
	err := s.run(ctx, s.delete, idOf(name), nil)
	if err == nil {
		s.witness.forget(idOf(name))
	}
	return err
}

func (s *redisSessions) Place(o *pipeline.Options, limit int) error {
	// While the store is down it admits nobody, so this is the bound.
	if s.witness.backlog() >= limit+2*recentSessions {
		return ErrFull
	}
	id := idOf(o.Name)
	o.Store, o.MarkerKey = s, *s.markerKey.Load()
	o.Admit = func() error {
		ctx, cancel := context.WithTimeout(context.Background(), redisTimeout)
		defer cancel()
		admitted := true // if the store has just failed, the session's save says so
		if _ = s.run(ctx, s.admit, id, []any{limit}, &admitted); !admitted {
			return ErrFull
		}
		return nil
	}
	return nil
}

func (*redisSessions) Deleted() {}

func (s *redisSessions) Count() int { return int(s.count.Load()) }

func (s *redisSessions) Sync(ctx context.Context) error {
	// The first round may be the one that finds out about a loss.
	if err := s.tell(ctx, nil); err != nil {
		return err
	}
	s.stalled.Store(false)
	untold := s.witness.untold()
	for ids := range slices.Chunk(slices.Collect(maps.Keys(untold)), doubtsAtOnce) {
		if err := s.tell(ctx, ids); err != nil {
			return err
		}
		for _, id := range ids {
			s.witness.told(id, untold[id])
		}
	}
	return nil
}

func (s *redisSessions) tell(ctx context.Context, doubtful []sessionID) error {
	args := []any{*s.markerKey.Load()}
	for _, id := range doubtful {
		args = append(args, id.String())
	}
	var key []byte
	var count int64
	if err := s.run(ctx, s.sync, sessionID{}, args, &key, &count); err != nil {
		return err
	}
	s.markerKey.Store(&key)
	s.count.Store(count)
	return nil
}
