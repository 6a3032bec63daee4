package address

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// A Prefilter looks at every byte of a text, and marks the few tokens that a
// [Collector] must read closely. It may mark too many. It must mark each one that
// is an address, announces a package or matters to the [Watcher]; FuzzPrefilter
// checks the first.
type Prefilter struct {
	starts  [1 << 11]uint64 // a bit for the first four bytes of a word to mark
	endings Filter          // the last three of a name to mark
	domains Filter
}

// NewPrefilter returns one that also marks the given words, the tokens that begin
// with one of the prefixes, and the names that have one of the endings and are
// given a value. All three lists are separated by spaces.
func NewPrefilter(words, prefixes, endings string) *Prefilter {
	p := &Prefilter{endings: *NewFilter(strings.FieldsSeq(endings)), domains: *NewFilter(strings.FieldsSeq(plainDomains + " " + wordDomains))}
	for word := range cueWords() {
		if cueWords()[word]&^(verbCue|weakCue) != 0 {
			p.addStart(word + " ")
		}
	}
	for word := range strings.FieldsSeq(words + " is es") {
		p.addStart(word + " ")
	}
	for prefix := range strings.FieldsSeq(prefixes + " github:") {
		p.addStart(prefix)
	}
	return p
}

// addStart takes a start of three bytes to be followed by any.
func (p *Prefilter) addStart(start string) {
	var head [4]byte
	for n := copy(head[:], start); ; head[3]++ {
		slot := startSlot(head[:])
		if p.starts[slot/64] |= 1 << (slot % 64); n == len(head) || head[3] == 31 {
			return
		}
	}
}

// start returns 1 if text may begin with a word to mark, and otherwise 0.
func (p *Prefilter) start(text []byte) uint64 {
	slot := startSlot(text)
	return p.starts[slot/64] >> (slot % 64) & 1
}

// startSlot is the same for either case.
func startSlot(text []byte) uint32 {
	return binary.LittleEndian.Uint32(text) & 0x1f1f1f1f * 0x9e3779b1 >> 15
}

// words returns those of a block's starts at which a word to mark may begin. Kept
// apart, its loop has the registers to itself.
//
//go:noinline
func (p *Prefilter) words(text *[blockSize + 4]byte, starts uint64) (words uint64) {
	for ; starts != 0; starts &= starts - 1 {
		at := bits.TrailingZeros64(starts) & 63
		words |= p.start(text[at:at+4]) << at
	}
	return words
}

// A marker holds the marks of one window.
type marker struct {
	blocks []block
	marks  []uint64 // a bit somewhere in each marked token
}

// padding is how many zero bytes must follow a text that is marked.
const padding = 2 * blockSize

// mark marks the first size bytes of text.
func (m *marker) mark(p *Prefilter, text []byte, size int) {
	n := size/blockSize + 1
	if cap(m.marks) < n {
		m.blocks, m.marks = make([]block, 2*n+1), make([]uint64, 2*n)
	}
	blocks, marks := m.blocks[:n+1], m.marks[:n]
	classify(blocks, text)
	clear(marks)
	m.marks = marks
	var inToken uint64 // the last byte of the block before is
	for i := range marks {
		b, next, base := &blocks[i], &blocks[i+1], i*blockSize
		starts := b.token &^ (b.token<<1 | inToken)
		inToken = b.token >> 63

		words := p.words((*[blockSize + 4]byte)(text[base:]), starts)
		marks[i] |= words
		for ; words != 0; words &= words - 1 {
			// "is" and "es" matter only after a name.
			if at := base + bits.TrailingZeros64(words); text[at+2] == ' ' && text[at+1] == 's' && (text[at] == 'i' || text[at] == 'e') {
				marks[i] &^= words & -words
				m.markName(p, text, at)
			}
		}
		if b.digit|next.digit != 0 {
			marks[i] |= numbers(b, next, starts, text[base:])
		}
		for dots := b.dot & ahead(b.token, next.token, 1); dots != 0; dots &= dots - 1 {
			if p.endsHost(text, base+bits.TrailingZeros64(dots)) {
				marks[i] |= dots & -dots
			}
		}
		for signs := b.sign; signs != 0; signs &= signs - 1 {
			m.markSign(p, text, base+bits.TrailingZeros64(signs))
		}
	}
}

// ahead gives each byte of a block the bit of the one n further on.
func ahead(mask, next uint64, n uint) uint64 { return mask>>n | next<<(blockSize-n) }

// numbers marks what could be an account or a key: eight characters of a token with
// a digit among them, or the first group of "ES91 2100" and "+34 600".
func numbers(b, next *block, starts uint64, text []byte) uint64 {
	run, runNext, digit, digitNext := b.token, next.token, b.digit, next.digit
	for n := uint(1); n < 8; n *= 2 {
		run, runNext = run&ahead(run, runNext, n), runNext&(runNext>>n)
		digit, digitNext = digit|ahead(digit, digitNext, n), digitNext|digitNext>>n
	}
	marks := run & digit
	for short := starts &^ run & (ahead(b.digit, next.digit, 1) | ahead(b.digit, next.digit, 2)); short != 0; short &= short - 1 {
		at := bits.TrailingZeros64(short)
		if text[at] == '+' || isDigit(text[at+3]) && text[at+4] == ' ' && text[at+5] < 'a' {
			marks |= short & -short
		}
	}
	return marks
}

// endsHost reports whether the dot at i may come before the last label of a host.
func (p *Prefilter) endsHost(text []byte, i int) bool {
	end := lettersEnd(text, i+1)
	switch n := end - i - 1; {
	case i >= 3 && string(text[i-3:i]) == "www":
		return true
	case n == 0:
		return text[i+2] == '.' && isDigit(text[i+3]) // the shortest addresses, as "1.1.1.1"
	case n == 2:
		return !fileSuffix(text[i+1], text[i+2])
	default:
		return text[end] == '/' || p.domains.MayHold(text[i+1:end])
	}
}

func (m *marker) markSign(p *Prefilter, text []byte, i int) {
	switch c, next := text[i], text[i+1]; {
	case c == '\\' && next == '/':
		m.set(max(0, i-1)) // the token goes on
	case c == '\\':
		// In JSON that is held as text, a word may follow "\n".
		if next == 'n' || next == 't' || next == 'r' {
			if p.start(text[i+2:]) != 0 || isDigit(text[i+3]) || isDigit(text[i+4]) {
				m.set(i + 2)
			}
		}
	case c == '@' || c == ':' && (next == '/' || next == '\\') || c == '=' && isAlnum(next) && p.start(text[i+1:]) != 0:
		m.set(i)
	default:
		m.markName(p, text, i)
	}
}

// markName marks the name, if there is one, whose value comes after i.
func (m *marker) markName(p *Prefilter, text []byte, i int) {
	for floor := max(3, i-8); i > floor && (text[i-1] == ' ' || text[i-1] == '"' || text[i-1] == '\'' || text[i-1] == '\\'); {
		i--
	}
	if i >= 3 && p.endings.MayHold(text[i-3:i]) {
		m.set(i - 1)
	}
}

func (m *marker) set(i int) {
	if i/blockSize < len(m.marks) {
		m.marks[i/blockSize] |= 1 << (i % blockSize)
	}
}

// skip returns the start of the first marked token from i on or, if none starts
// before to, a place to resume near there.
func (m *marker) skip(text []byte, i, to int) (start int, marked bool) {
	at := len(text)
	for word, from := i/blockSize, i%blockSize; word < len(m.marks); word, from = word+1, 0 {
		if rest := m.marks[word] >> from; rest != 0 {
			at = min(at, word*blockSize+from+bits.TrailingZeros64(rest))
			break
		}
	}
	if start = tokenStart(text, i, at); start < to && at < len(text) {
		return start, true
	}
	if to == len(text) {
		return to, false
	}
	return tokenStart(text, max(i, to-maxToken), to), false
}

// tokenEnd returns the end of the token that i is in, or limit.
func (m *marker) tokenEnd(i, limit int) int {
	for ; i < limit; i += blockSize - i%blockSize {
		if others := ^m.blocks[i/blockSize].token >> (i % blockSize); others != 0 {
			return min(limit, i+bits.TrailingZeros64(others))
		}
	}
	return limit
}

// tokenStart goes back from at, but not past floor.
func tokenStart(text []byte, floor, at int) int {
	for at > floor && inToken(text[at-1]) {
		at--
	}
	if at > floor && text[at-1] == '\\' {
		at-- // an escape, whose letter is no part of the token
	}
	return at
}
