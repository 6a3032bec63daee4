package store

// The scripts that keep sessions in Redis. Each has the same keys:
//
//	about     a hash: "clock", the number of saves; "era", a random name that changes
//	          when the clock goes back; "marker_key"
//	index     a sorted set of the sessions, by when they expire
//	doubts    a sorted set of those that may lack something, likewise
//	session   a hash: "record", and "saved", the clock at its last save
//	lock      its holder's token, which expires
//
// Each takes the era and clock that the replica last saw, a fresh name for an
// era, the idle time in milliseconds and the session's id, and then arguments of
// its own. Each answers with the era and the clock, and then values of its own.
const sessionPrelude = `
local about, index, doubts, session, lock = unpack(KEYS)
local idle, id = tonumber(ARGV[4]), ARGV[5]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local stored = redis.call('HMGET', about, 'era', 'clock')
local era, clock = stored[1], tonumber(stored[2]) or 0
if not era or era == ARGV[1] and clock < tonumber(ARGV[2]) then
	era = ARGV[3]
	redis.call('HSET', about, 'era', era)
end
local function listed(set) return (tonumber(redis.call('ZSCORE', set, id)) or 0) > now end
`

// lockScript takes a token and the lease. It answers 0 if another has the lock,
// or else 1, the record, "saved" and the doubt. A record that is gone before its
// time was evicted or deleted by hand.
const lockScript = `
if not redis.call('SET', lock, ARGV[6], 'NX', 'PX', ARGV[7]) and redis.call('GET', lock) ~= ARGV[6] then
	return {era, clock, 0}
end
local found = redis.call('HMGET', session, 'record', 'saved')
local doubtful = listed(doubts) or not found[1] and listed(index)
return {era, clock, 1, found[1] or '', found[2] or '', doubtful and 1 or 0}`

// unlockScript takes the token, "saved" and the doubt as they were read, and the
// new record or nothing. A lease that has run out does no harm unless someone
// else came: then it answers 0.
const unlockScript = `
local holder = redis.call('GET', lock)
local ours = holder == ARGV[6] or not holder and (redis.call('HGET', session, 'saved') or '') == ARGV[7]
if ours and ARGV[9] ~= '' then
	clock = redis.call('HINCRBY', about, 'clock', 1)
	redis.call('HSET', session, 'record', ARGV[9], 'saved', clock)
	if ARGV[8] == '1' then redis.call('ZREM', doubts, id) end
end
if holder == ARGV[6] then redis.call('DEL', lock) end
if ours and redis.call('PEXPIRE', session, idle + 1000) == 1 then redis.call('ZADD', index, now + idle, id) end
return {era, clock, (ours or ARGV[9] == '') and 1 or 0}`

// admitScript takes the limit, and answers 0 if the session would be one too many.
const admitScript = `
if not listed(index) and redis.call('ZCOUNT', index, now, '+inf') >= tonumber(ARGV[6]) then return {era, clock, 0} end
redis.call('ZADD', index, now + idle, id)
return {era, clock, 1}`

// deleteScript also takes the lock from its holder, whose save then fails.
const deleteScript = `
redis.call('DEL', session, lock)
redis.call('ZREM', index, id)
redis.call('ZREM', doubts, id)
return {era, clock}`

// syncScript takes a key for markers and the ids of doubtful sessions. It answers
// with the key that is in force and the number of sessions.
const syncScript = `
redis.call('HSETNX', about, 'marker_key', ARGV[6])
for i = 7, #ARGV do redis.call('ZADD', doubts, now + idle, ARGV[i]) end
redis.call('ZREMRANGEBYSCORE', doubts, '-inf', now)
redis.call('ZREMRANGEBYSCORE', index, '-inf', now)
return {era, clock, redis.call('HGET', about, 'marker_key'), redis.call('ZCARD', index)}`
