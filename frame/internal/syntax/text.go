package syntax

import "centinela.example/centinela-pipe/frame/internal/jsonstr"

// Separator stands between strings in a line's text.
const Separator = "\n\n"

const (
	// bufferSize keeps decoded text in the cache until its reader has had it.
	bufferSize = 32 << 10
	// headroom is free at the start of every string, so that a short key is
	// never split by a flush.
	headroom = 256
	// longString is the length from which a string's end is worth remembering.
	longString = 256
)

// A Sink takes the text of a line: its strings, decoded, keys too, in order and
// with a Separator between them.
type Sink interface {
	// Text takes a piece. more says that it may end inside a string.
	Text(p []byte, more bool)
	// Break comes between the content and its IDs, in a text that is sorted.
	Break()
}

// A Key is a member's name, decoded, if it is short.
type Key struct {
	length int // -1 for a long name
	bytes  [32]byte
}

// Bytes returns the name, or nothing if it is long.
func (k *Key) Bytes() []byte { return k.bytes[:max(k.length, 0)] }

// text is the part of a Scanner that gathers decoded strings.
type text struct {
	sink    Sink
	started bool  // a string has been read, so the next needs a Separator
	flushed int64 // the offset of decoded[0] in the line's text
	n       int
	sorter

	// long holds the latest long strings, so that a second look at a line's
	// structure does not read them again.
	long      [8]Value
	longCount int

	decoded [bufferSize]byte
	prefix  [MaxPrefix + jsonstr.Room]byte
}

func (t *text) reset() {
	t.sink, t.started, t.flushed, t.n, t.longCount = nil, false, 0, 0, 0
	t.sorting, t.identifies, t.idsLen = false, false, 0
}

// StartText sends the text of all that is read from now on to sink.
func (t *text) StartText(sink Sink) { t.sink = sink }

// EndText sends the rest of the text, and no more afterwards. It returns the
// offset at which any IDs begin.
func (t *text) EndText() (ids int64) {
	t.flush(false)
	if t.idsLen > 0 {
		t.sink.Break()
		t.sink.Text(t.ids[:t.idsLen], false)
	}
	t.sink, t.sorting = nil, false
	return t.flushed
}

// separate makes ready for a string.
func (t *text) separate() {
	if t.n > bufferSize-headroom {
		t.flush(false)
	}
	if t.started {
		t.n += copy(t.decoded[t.n:t.n+len(Separator)], Separator)
	}
	t.started = true
}

func (t *text) flush(inString bool) {
	if t.sink != nil {
		t.sink.Text(t.decoded[:t.n], inString)
	}
	t.flushed += int64(t.n)
	t.n = 0
}

// Most strings are names and ids of under block plain bytes. They are moved whole.
const block = 16

// short adds to the text the string whose inside p starts with, if it is such a
// one, and returns its length. Otherwise that is negative.
func (s *Scanner) short(p *[block]byte) int {
	length := jsonstr.Plain((*[8]byte)(p[:]))
	if length == 8 {
		length += jsonstr.Plain((*[8]byte)(p[8:]))
	}
	n := s.n
	if length >= block || p[length] != '"' || uint(n) > bufferSize-headroom || s.locator != nil {
		return -1
	}
	if s.started {
		s.decoded[n], s.decoded[n+1] = Separator[0], Separator[1]
		n += len(Separator)
	}
	moved := *p
	*(*[block]byte)(s.decoded[n : n+block]) = moved
	s.started, s.n = true, n+length
	return length
}

// quoted reads a string. If it is a member's name, key receives it.
func (s *Scanner) quoted(depth int, key *Key) bool {
	if len(s.buf)-s.i <= block {
		return s.anyQuoted(depth, key)
	}
	p := (*[block]byte)(s.buf[s.i+1:])
	started := s.started
	length := s.short(p)
	if length < 0 {
		return s.anyQuoted(depth, key)
	}
	if s.sorting {
		s.sort(int64(length), key != nil, started)
	}
	if s.i += length + len(`""`); key != nil {
		key.length, *(*[block]byte)(key.bytes[:]) = length, *p
	}
	return true
}

// plainKey is [Scanner.NextKey] for the usual member: a short name, and at most a
// space after the comma and the colon. For any other it does nothing.
func (s *Scanner) plainKey(it *Items) bool {
	if len(s.buf)-s.i < 2*block {
		return false
	}
	p, i := (*[2 * block]byte)(s.buf[s.i:]), 0
	if it.count > 0 {
		if p[0] != ',' {
			return false
		}
		if i = 1; p[1] == ' ' {
			i = 2
		}
	}
	if p[i] != '"' {
		return false
	}
	name, n, started := (*[block]byte)(p[i+1:]), s.n, s.started
	length := s.short(name)
	if length < 0 {
		return false
	}
	colon := p[(i+length+len(`""`))%len(p)]
	if i += length + len(`"":`); p[i%len(p)] == ' ' {
		i++
	}
	c := p[i%len(p)]
	if colon != ':' || c <= ' ' {
		s.n, s.started = n, started
		return false
	}
	if s.sorting {
		s.sort(int64(length), true, started)
	}
	moved := *name
	it.Key.length, *(*[block]byte)(it.Key.bytes[:]) = length, moved
	s.i += i
	it.Value.Start, it.Value.Kind, it.count = s.Offset(), c, it.count+1
	return true
}

func (s *Scanner) anyQuoted(depth int, key *Key) bool {
	start := s.Offset()
	if s.sink == nil && key == nil && s.locator == nil {
		for _, known := range s.long[:min(s.longCount, len(s.long))] {
			if known.Start == start {
				s.MoveTo(known.End)
				return true
			}
		}
	}
	started := s.started
	s.separate()
	from := s.flushed + int64(s.n)
	if !s.unquote() {
		return false
	}
	to := s.flushed + int64(s.n)
	if key != nil {
		key.length = -1
		if length := to - from; length <= int64(len(key.bytes)) {
			key.length = int(length)
			key.bytes = [len(key.bytes)]byte(s.decoded[s.n-key.length:])
		}
	}
	if to-from >= longString {
		s.long[s.longCount%len(s.long)] = Value{Start: start, End: s.Offset()}
		s.longCount++
	}
	part := Content
	if s.sorting {
		part = s.sort(to-from, key != nil, started)
	}
	if s.locator != nil {
		switch part {
		case ID:
			s.locator.atID(int64(s.idsLen)-(to-from), int64(s.idsLen), depth)
		case Content:
			s.locator.atString(from, to, depth, key != nil)
		}
		if key != nil {
			s.locator.steps[depth-1].key = *key
		}
	}
	return true
}

// unquote decodes from an opening quote to just past the closing one.
func (s *Scanner) unquote() bool {
	s.i++
	for {
		written, read, stop := jsonstr.Unquote(s.decoded[s.n:], s.buf[s.i:])
		s.n, s.i = s.n+written, s.i+read
		switch stop {
		case jsonstr.Closed:
			return true
		case jsonstr.Full:
			s.flush(true)
		case jsonstr.NeedMore:
			if !s.more() {
				return s.unexpected(End)
			}
		case jsonstr.Invalid:
			return s.unexpected(int(s.buf[s.i]))
		}
	}
}
