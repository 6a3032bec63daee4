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
	Text(p []byte)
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

	// long holds the latest long strings, so that a second look at a line's
	// structure does not read them again.
	long      [8]Value
	longCount int

	decoded [bufferSize]byte
	prefix  [MaxPrefix + jsonstr.Room]byte
}

func (t *text) reset() {
	t.sink, t.started, t.flushed, t.n, t.longCount = nil, false, 0, 0, 0
}

// StartText sends the text of all that is read from now on to sink.
func (t *text) StartText(sink Sink) { t.sink = sink }

// EndText sends the rest of the text, and no more afterwards.
func (t *text) EndText() {
	t.flush()
	t.sink = nil
}

// BreakText tells the sink that the text so far ends a section.
func (t *text) BreakText() {
	if t.sink == nil {
		return
	}
	t.separate()
	t.started = false
	t.flush()
	t.sink.Break()
}

// separate makes ready for a string.
func (t *text) separate() {
	if t.n > bufferSize-headroom {
		t.flush()
	}
	if t.started {
		t.n += copy(t.decoded[t.n:t.n+len(Separator)], Separator)
	}
	t.started = true
}

func (t *text) flush() {
	if t.sink != nil && t.n > 0 {
		t.sink.Text(t.decoded[:t.n])
	}
	t.flushed += int64(t.n)
	t.n = 0
}

// quoted reads a string. If it is a member's name, key receives it.
func (s *Scanner) quoted(depth int, key *Key) bool {
	start := s.Offset()
	if s.sink == nil && key == nil && s.locator == nil {
		for _, known := range s.long[:min(s.longCount, len(s.long))] {
			if known.Start == start {
				s.MoveTo(known.End)
				return true
			}
		}
	}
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
	if s.locator != nil {
		s.locator.atString(from, to, depth, key)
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
			s.flush()
		case jsonstr.NeedMore:
			if !s.more() {
				return s.unexpected(End)
			}
		case jsonstr.Invalid:
			return s.unexpected(int(s.buf[s.i]))
		}
	}
}
