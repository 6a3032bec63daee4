// Package syntax validates one line of JSON where it lies, and decodes its
// strings on the way. Memory depends neither on the length of the line nor on
// the number of its members.
package syntax

import (
	"centinela.example/centinela-pipe/frame/internal/jsonstr"
	"centinela.example/centinela-pipe/frame/internal/window"
)

// MaxDepth is the deepest nesting accepted.
const MaxDepth = 1000

// A Fault is why a line is not JSON.
type Fault uint8

const (
	NoFault Fault = iota
	Malformed
	Truncated // valid as far as it goes
	TooDeep
)

// A Value is where a JSON value lies in the line.
type Value struct {
	Start, End int64
	Kind       byte // its first byte; 0 for no value
}

// A Scanner reads the values of one line at a time.
type Scanner struct {
	Window window.Window
	Fault  Fault
	// SawCR is set when a carriage return has been passed between tokens.
	SawCR bool

	// Invariant: the next byte to read is buf[i], at offset base+i of the line.
	buf  []byte
	i    int
	base int64

	outer []level // around the container that is being read

	text
	locator *Locator
}

// Open starts on a line at the given offset.
func (s *Scanner) Open(src window.Source, offset int64) {
	s.Window.Open(src)
	s.Fault, s.SawCR, s.locator = NoFault, false, nil
	s.reset()
	s.MoveTo(offset)
}

// Offset is the position of the next byte to read.
func (s *Scanner) Offset() int64 { return s.base + int64(s.i) }

// MoveTo moves to an offset.
func (s *Scanner) MoveTo(offset int64) { s.view(offset, 1) }

func (s *Scanner) view(offset int64, need int) {
	s.buf, s.i, s.base = s.Window.At(offset, need), 0, offset
}

// more brings further bytes into view, if there are any.
func (s *Scanner) more() bool {
	had := len(s.buf) - s.i
	s.view(s.Offset(), had+1)
	return len(s.buf) > had
}

// End is what Peek returns at the end of the line.
const End = -1

// Peek skips white space and returns the next byte, or End.
func (s *Scanner) Peek() int {
	if s.i < len(s.buf) && s.buf[s.i] > ' ' {
		return int(s.buf[s.i])
	}
	return s.skipSpace()
}

func (s *Scanner) skipSpace() int {
	for {
		for ; s.i < len(s.buf); s.i++ {
			switch c := s.buf[s.i]; {
			case c > ' ':
				return int(c)
			case c == '\r':
				s.SawCR = true
			case c != ' ' && c != '\t' && c != '\n':
				return int(c)
			}
		}
		if !s.more() {
			return End
		}
	}
}

// current returns the next byte, white space included, or End.
func (s *Scanner) current() int {
	if s.i == len(s.buf) && !s.more() {
		return End
	}
	return int(s.buf[s.i])
}

// unexpected records that c has no place here, and returns false.
func (s *Scanner) unexpected(c int) bool {
	s.Fault = Malformed
	if c == End {
		s.Fault = Truncated
	}
	return false
}

// value reads the value that starts with c, inside depth containers.
func (s *Scanner) value(c, depth int) bool {
	if s.locator != nil {
		s.locator.atValue(s.Offset(), depth)
	}
	if c == '"' {
		return s.quoted(depth, nil)
	}
	s.identifies = false
	switch c {
	case '{', '[':
		return s.container(byte(c), depth+1)
	case 't':
		return s.literal("true")
	case 'f':
		return s.literal("false")
	case 'n':
		return s.literal("null")
	}
	return s.number()
}

// A level is a container that is being read, and how many of its items have been.
type level struct {
	count int
	kind  byte
}

// container reads one that is the depth-th to be open. It keeps its own stack: returns
// from deep recursion would all be mispredicted.
func (s *Scanner) container(kind byte, depth int) bool {
	var key Key
	s.outer = s.outer[:0]
	for n := 0; ; {
		if n == 0 {
			if s.i++; depth > MaxDepth {
				s.Fault = TooDeep
				return false
			}
		}
		switch c, ok := s.item(kind, n, depth, &key); {
		case ok && (c == '{' || c == '['):
			if s.identifies = false; s.locator != nil {
				s.locator.atValue(s.Offset(), depth)
			}
			s.outer = append(s.outer, level{n + 1, kind})
			kind, n, depth = byte(c), 0, depth+1
		case ok:
			if n++; !s.value(c, depth) {
				return false
			}
		case s.Fault != NoFault || len(s.outer) == 0:
			return s.Fault == NoFault
		default:
			last := len(s.outer) - 1
			kind, n, depth, s.outer = s.outer[last].kind, s.outer[last].count, depth-1, s.outer[:last]
		}
	}
}

// item reads up to the value of a container's item number n, and returns its
// first byte. It fails at a fault, and once it has read the container's end.
func (s *Scanner) item(kind byte, n, depth int, key *Key) (c int, ok bool) {
	c = s.Peek()
	if c == int(kind)+2 { // in ASCII, } and ] come two after { and [
		s.i++
		return c, false
	}
	if n > 0 {
		if c != ',' {
			return c, s.unexpected(c)
		}
		s.i++
		c = s.Peek()
	}
	if s.locator != nil {
		s.locator.atItem(depth, n)
	}
	if kind == '[' {
		return c, true
	}
	if c != '"' {
		return c, s.unexpected(c)
	}
	if !s.quoted(depth, key) {
		return c, false
	}
	if c = s.Peek(); c != ':' {
		return c, s.unexpected(c)
	}
	s.i++
	return s.Peek(), true
}

func (s *Scanner) literal(word string) bool {
	for _, want := range []byte(word) {
		if c := s.current(); c != int(want) {
			return s.unexpected(c)
		}
		s.i++
	}
	return true
}

func (s *Scanner) number() bool {
	s.accept('-', '-')
	if !s.accept('0', '0') && !s.digits() {
		return false
	}
	if s.accept('.', '.') && !s.digits() {
		return false
	}
	if s.accept('e', 'E') {
		s.accept('+', '-')
		return s.digits()
	}
	return true
}

func (s *Scanner) accept(a, b int) bool {
	c := s.current()
	if c != a && c != b {
		return false
	}
	s.i++
	return true
}

// digits reads one digit or more.
func (s *Scanner) digits() bool {
	if c := s.current(); c < '0' || c > '9' {
		return s.unexpected(c)
	}
	for {
		for ; s.i < len(s.buf); s.i++ {
			if s.buf[s.i]-'0' > 9 {
				return true
			}
		}
		if !s.more() {
			return true
		}
	}
}

// Items steps through an object or an array. Several may be in use at once.
type Items struct {
	Key   Key // of the current member, in an object
	Value Value
	// End is the offset just past the container, once Next has returned false.
	End int64

	kind  byte
	count int
}

// Enter prepares to step through the container v, whose End need not be known.
func (it *Items) Enter(v Value) {
	it.kind, it.count, it.Value.End = v.Kind, 0, v.Start+1
}

// Next reads the next item. It returns false at the end, or at a Fault.
func (s *Scanner) Next(it *Items) bool { return s.NextKey(it) && s.NextValue(it) }

// NextKey is the first half of Next: it stops before the item's value.
func (s *Scanner) NextKey(it *Items) bool {
	if s.Offset() != it.Value.End {
		s.MoveTo(it.Value.End)
	}
	if it.kind == '{' && s.plainKey(it) {
		return true
	}
	c, ok := s.item(it.kind, it.count, 1, &it.Key)
	if !ok {
		it.End = s.Offset()
		return false
	}
	if c == End {
		return s.unexpected(c)
	}
	it.count++
	it.Value.Start, it.Value.Kind = s.Offset(), byte(c)
	return true
}

// NextValue is the second half.
func (s *Scanner) NextValue(it *Items) bool {
	ok := s.value(int(it.Value.Kind), 1)
	it.Value.End = s.Offset()
	return ok
}

// MaxPrefix is the least that Prefix returns of a longer string.
const MaxPrefix = 256

// Prefix returns the start of the string v, decoded, or nothing if v is not a
// string. The bytes are valid until the scanner's next call.
func (s *Scanner) Prefix(v Value) []byte {
	if v.Kind != '"' {
		return nil
	}
	s.view(v.Start+1, (MaxPrefix+jsonstr.Room)*jsonstr.MaxGrowth)
	n, _, _ := jsonstr.Unquote(s.prefix[:], s.buf)
	return s.prefix[:n]
}
