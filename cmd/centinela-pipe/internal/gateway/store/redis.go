package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gomodule/redigo/redis"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// redisTimeout bounds each step of talking to Redis.
const redisTimeout = time.Second

// appendScript is Append. KEYS are the head and the history; ARGV are the
// version expected, the new version, its digest, the revision, the index of
// the last revision to keep, and a deadline in milliseconds on Redis's clock. A
// Redis that stalls runs what it was sent once it recovers, however late.
const appendScript = `
local time = redis.call('TIME')
if time[1] * 1000 + time[2] / 1000 > tonumber(ARGV[6]) then return -1 end
local version = redis.call('EXISTS', KEYS[2]) == 1 and redis.call('HGET', KEYS[1], 'version') or '0'
if version ~= ARGV[1] then return 0 end
redis.call('LPUSH', KEYS[2], ARGV[4])
redis.call('LTRIM', KEYS[2], 0, ARGV[5])
redis.call('HSET', KEYS[1], 'version', ARGV[2], 'digest', ARGV[3])
return 1`

// latestScript answers nil for an empty store, nothing if the head's digest is
// still ARGV[1], and otherwise the latest revision.
const latestScript = `
local digest = redis.call('HGET', KEYS[1], 'digest')
if not digest or redis.call('EXISTS', KEYS[2]) == 0 then return false end
if digest == ARGV[1] then return '' end
return redis.call('LINDEX', KEYS[2], 0)`

// shared is a store in Redis or Valkey.
type shared struct {
	name   string
	prefix string
	pool   *redis.Pool

	sessions *redisSessions

	mu     sync.Mutex
	digest string
	latest *Revision
}

// OpenRedis returns the store at a redis://, rediss://, valkey:// or valkeys://
// URL, without connecting. The URL's "prefix" parameter starts every key, and
// "idle" is how long an unused session is kept.
func OpenRedis(rawURL string) (Store, error) {
	u, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil || u.Host == "" || !slices.Contains([]string{"redis", "rediss", "valkey", "valkeys"}, u.Scheme) ||
		strings.Trim(strings.TrimPrefix(u.Path, "/"), "0123456789") != "" {
		// The URL may hold a password, so it is not quoted.
		return nil, errors.New("want a URL such as redis://127.0.0.1:6379/0, or rediss:// for TLS")
	}
	for name := range u.Query() {
		if name != "prefix" && name != "idle" {
			return nil, fmt.Errorf("unknown parameter %q in the URL: there are only prefix and idle", name)
		}
	}
	idle, err := time.ParseDuration(cmp.Or(u.Query().Get("idle"), defaultIdle.String()))
	if err != nil || idle < time.Second {
		return nil, fmt.Errorf("idle is %q in the URL: want a time of a second or more, such as 48h or 90m", u.Query().Get("idle"))
	}
	// The braces keep all keys in one slot, which scripts need behind a
	// cluster's proxy. The number is the version of the keys' layout.
	prefix := "{" + cmp.Or(u.Query().Get("prefix"), "centinela") + "}:1:"
	dial := func(ctx context.Context) (redis.Conn, error) {
		return redis.DialURLContext(ctx, u.String(), redis.DialConnectTimeout(redisTimeout),
			redis.DialReadTimeout(redisTimeout), redis.DialWriteTimeout(redisTimeout))
	}
	return &shared{
		name: u.Scheme + "://" + u.Host + u.Path, prefix: prefix, sessions: newRedisSessions(prefix, idle, dial),
		pool: &redis.Pool{
			MaxIdle: 4, MaxActive: 16, Wait: true, IdleTimeout: 30 * time.Second,
			// The system accepts connections for a Redis that has stalled. Commands
			// sent then would time out, be sent again, and all run in the end.
			DialContext: func(ctx context.Context) (redis.Conn, error) {
				c, err := dial(ctx)
				if err == nil {
					if err = ping(ctx, c); err != nil {
						_ = c.Close()
					}
				}
				return c, err
			},
			// After a restart of Redis every idle connection is dead.
			TestOnBorrowContext: func(ctx context.Context, c redis.Conn, _ time.Time) error { return ping(ctx, c) },
		},
	}, nil
}

func ping(ctx context.Context, c redis.Conn) error {
	_, err := redis.DoContext(c, ctx, "PING")
	return err
}

func (s *shared) String() string { return s.name }
func (s *shared) Close() error   { return errors.Join(s.pool.Close(), s.sessions.pool.Close()) }

// do runs the commands as one transaction and returns their replies.
func (s *shared) do(ctx context.Context, commands ...[]any) (replies []any, err error) {
	defer func() {
		if errors.As(err, new(redis.Error)) {
			err = lang.Errorf("%s: %w", "%s responde con un error: %w", s, err)
		} else if err != nil {
			err = lang.Errorf("%[1]s: %[2]w", "%[1]s no responde", s, err)
		}
	}()
	conn, err := s.pool.GetContext(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	for _, command := range append([][]any{{"MULTI"}}, commands...) {
		if err := conn.Send(command[0].(string), command[1:]...); err != nil {
			return nil, err
		}
	}
	if replies, err = redis.Values(redis.DoContext(conn, ctx, "EXEC")); err != nil {
		return nil, err
	}
	if len(replies) != len(commands) {
		return nil, fmt.Errorf("%d replies to %d commands", len(replies), len(commands))
	}
	for _, reply := range replies {
		if err, failed := reply.(redis.Error); failed {
			return nil, err
		}
	}
	return replies, nil
}

func (s *shared) eval(ctx context.Context, script string, args ...any) (any, error) {
	replies, err := s.do(ctx, append([]any{"EVAL", script, 2, s.prefix + "head", s.prefix + "history"}, args...))
	if err != nil {
		return nil, err
	}
	return replies[0], nil
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (s *shared) Latest(ctx context.Context) (*Revision, error) {
	s.mu.Lock()
	digest, latest := s.digest, s.latest
	s.mu.Unlock()
	data, err := redis.Bytes(s.eval(ctx, latestScript, digest))
	switch {
	case errors.Is(err, redis.ErrNil):
		return nil, nil
	case err != nil:
		return nil, err
	case len(data) == 0:
		return latest, nil
	}
	if latest, err = decode(data); err != nil {
		return nil, fmt.Errorf("%s: %w", s, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.digest, s.latest = digestOf(data), latest
	return latest, nil
}

func (s *shared) Append(ctx context.Context, r *Revision, after int64) error {
	data, err := r.encode()
	if err != nil {
		return err
	}
	replies, err := s.do(ctx, []any{"TIME"})
	if err != nil {
		return err
	}
	var seconds, microseconds int64
	now, _ := replies[0].([]any)
	if _, err := redis.Scan(now, &seconds, &microseconds); err != nil {
		return fmt.Errorf("%s: %w", s, err)
	}
	deadline := time.Unix(seconds, microseconds*1000).Add(redisTimeout).UnixMilli()
	outcome, err := redis.Int(s.eval(ctx, appendScript, after, r.Version(), digestOf(data), data, maxHistory-1, deadline))
	switch {
	case errors.As(err, new(redis.Error)): // Redis itself has refused
		return err
	case err != nil:
		return fmt.Errorf("%w: %w", ErrUnconfirmed, err)
	case outcome < 0:
		return lang.Errorf("%s was too slow, and nothing was changed", "%s tardó demasiado, y no se cambió nada", s)
	case outcome == 0:
		return ErrConflict
	}
	return nil
}

func (s *shared) History(ctx context.Context) ([]*Revision, error) {
	replies, err := s.do(ctx, []any{"LRANGE", s.prefix + "history", 0, maxHistory - 1})
	if err != nil {
		return nil, err
	}
	stored, err := redis.ByteSlices(replies[0], nil)
	history := make([]*Revision, len(stored))
	for i, data := range stored {
		if history[i], err = decode(data); err != nil {
			return nil, fmt.Errorf("%s: %w", s, err)
		}
	}
	return history, err
}

func (s *shared) key(b Bucket) string {
	return fmt.Sprintf("%scounts:%d:%d", s.prefix, b.Seconds, b.Start)
}

func (s *shared) Add(ctx context.Context, counts map[Bucket]Counts) error {
	var commands [][]any
	for bucket, c := range counts {
		for name, n := range c {
			commands = append(commands, []any{"HINCRBY", s.key(bucket), name, n})
		}
		// Relative, since Redis's clock may differ from ours.
		commands = append(commands, []any{"EXPIRE", s.key(bucket), int64(time.Until(bucket.Expiry()).Seconds())})
	}
	_, err := s.do(ctx, commands...)
	return err
}

func (s *shared) Counts(ctx context.Context, buckets []Bucket) ([]Counts, error) {
	commands := make([][]any, len(buckets))
	for i, bucket := range buckets {
		commands[i] = []any{"HGETALL", s.key(bucket)}
	}
	replies, err := s.do(ctx, commands...)
	counts := make([]Counts, len(replies))
	for i, reply := range replies {
		if counts[i], err = redis.Int64Map(reply, nil); err != nil {
			return nil, fmt.Errorf("%s: %w", s, err)
		}
	}
	return counts, err
}

func (s *shared) Digest(ctx context.Context, name, candidate string, replace bool) (string, error) {
	set := "HSETNX"
	if replace {
		set = "HSET"
	}
	replies, err := s.do(ctx, []any{set, s.prefix + "tokens", name, candidate}, []any{"HGET", s.prefix + "tokens", name})
	if err != nil {
		return "", err
	}
	return redis.String(replies[1], nil)
}
