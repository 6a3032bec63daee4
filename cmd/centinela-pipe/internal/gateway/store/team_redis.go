package store

import (
	"context"
	"strconv"

	"github.com/gomodule/redigo/redis"
)

// The log is a sorted set of keys by position, and a hash of their entries.
// Numbers are formatted by hand, since Lua would round a position.
const (
	// recordScript takes the greatest age in microseconds, the most entries, and
	// then each entry's key and data. It drops a thousand at most at a time.
	recordScript = `
local order, entries, added = KEYS[1], KEYS[2], 0
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]
local position = math.max(now, tonumber(redis.call('ZREVRANGE', order, 0, 0, 'WITHSCORES')[2]) or 0)
for i = 3, #ARGV, 2 do
	if redis.call('HSETNX', entries, ARGV[i], ARGV[i + 1]) == 1 then
		position, added = position + 1, added + 1
		redis.call('ZADD', order, string.format('%.0f', position), ARGV[i])
	end
end
local excess = math.max(redis.call('ZCARD', order) - tonumber(ARGV[2]), redis.call('ZCOUNT', order, '-inf', string.format('%.0f', now - tonumber(ARGV[1]))))
if excess > 0 then
	local dropped = redis.call('ZRANGE', order, 0, math.min(excess, 1000) - 1)
	redis.call('ZREM', order, unpack(dropped))
	redis.call('HDEL', entries, unpack(dropped))
end
return added`

	// rangeScript takes a command, its two bounds and a count. It answers with each
	// entry's position, key and data, passing over any whose data was evicted.
	rangeScript = `
local found, reply = redis.call(ARGV[1], KEYS[1], ARGV[2], ARGV[3], 'WITHSCORES', 'LIMIT', 0, ARGV[4]), {}
for i = 1, #found, 2 do
	local data = redis.call('HGET', KEYS[2], found[i])
	if data then reply[#reply + 1] = {string.format('%.0f', found[i + 1]), found[i], data} end
end
return reply`

	documentScript = `
local digest = redis.call('HGET', KEYS[1], 'digest') or ''
return {digest, digest ~= ARGV[1] and redis.call('HGET', KEYS[1], 'data') or ''}`

	replaceScript = `
if (redis.call('HGET', KEYS[1], 'digest') or '') ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], 'digest', ARGV[2], 'data', ARGV[3])
return 1`
)

type redisTeam struct{ store *shared }

var logKeys = []string{"incidents:order", "incidents"}

func (t redisTeam) eval(ctx context.Context, script string, keys []string, args ...any) (any, error) {
	command := []any{"EVAL", script, len(keys)}
	for _, key := range keys {
		command = append(command, t.store.prefix+key)
	}
	replies, err := t.store.do(ctx, append(command, args...))
	if err != nil {
		return nil, err
	}
	return replies[0], nil
}

func (t redisTeam) Record(ctx context.Context, entries []Entry, keep Retention) (int, error) {
	args := []any{keep.Age().Microseconds(), keep.Max}
	for _, e := range entries {
		args = append(args, e.Key, []byte(e.Data))
	}
	return redis.Int(t.eval(ctx, recordScript, logKeys, args...))
}

func (t redisTeam) Before(ctx context.Context, position int64, n int) ([]Entry, error) {
	return t.scan(ctx, "ZREVRANGEBYSCORE", position, "-inf", n)
}

func (t redisTeam) After(ctx context.Context, position int64, n int) ([]Entry, error) {
	return t.scan(ctx, "ZRANGEBYSCORE", position, "+inf", n)
}

func (t redisTeam) scan(ctx context.Context, command string, from int64, to string, n int) ([]Entry, error) {
	rows, err := redis.Values(t.eval(ctx, rangeScript, logKeys, command, "("+strconv.FormatInt(from, 10), to, n))
	entries := make([]Entry, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		row, _ := rows[i].([]any) // else Scan finds it too short
		_, err = redis.Scan(row, &entries[i].Position, &entries[i].Key, (*[]byte)(&entries[i].Data))
	}
	return entries, err
}

func (t redisTeam) Document(ctx context.Context, name, known string) (digest string, data []byte, err error) {
	reply, err := redis.Values(t.eval(ctx, documentScript, []string{"team:" + name}, known))
	if err == nil {
		_, err = redis.Scan(reply, &digest, &data)
	}
	return digest, data, err
}

func (t redisTeam) Replace(ctx context.Context, name, was string, data []byte) error {
	done, err := redis.Bool(t.eval(ctx, replaceScript, []string{"team:" + name}, was, DocumentDigest(data), data))
	if err == nil && !done {
		return ErrConflict
	}
	return err
}
