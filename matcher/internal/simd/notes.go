package simd

import (
	"math/bits"
	"slices"
)

// A note is a byte that says what is notable about a word. Its low three bits
// come from the word's term.
const (
	TermNotes = 1<<3 - 1
	Joins     = 1 << 3 // it follows the word before it in some phrase
	Completes = 1 << 4 // it makes a key word with the word before it
	Long      = 1 << 5 // it is unknown, and at least LongWord bytes
	Lone      = 1 << 6 // it is a single byte
)

// LongWord is the length from which an unknown word may be several glued together.
const LongWord = 12

const pairBits = 19

// Pairs is a filter that gives [Joins] and [Completes] for two terms in a row.
// It may give either where it was not added, but never the reverse.
type Pairs []uint32

// NewPairs returns an empty filter.
func NewPairs() Pairs { return make(Pairs, 1<<pairBits/16) }

// The assembly repeats these keys.
func pair(first, second uint32) uint32 {
	return (first*0x9e3779b1 + second*0x85ebca6b) >> (32 - pairBits)
}

// Add gives a pair of terms the note [Joins] or [Completes].
func (p Pairs) Add(first, second uint32, note uint32) {
	n := pair(first, second)
	p[n/16] |= note / Joins << (n % 16 * 2)
}

// Notes returns the note of each word. flags is indexed by term, and must have
// three bytes to spare after the highest. The result reuses dst.
func (p Pairs) Notes(dst []byte, words []Word, edges []uint32, flags []byte) []byte {
	dst = slices.Grow(dst[:0], len(words))[:len(words)]
	done, previous := notes(dst, words, edges[:2*len(words)], flags, p[:1<<pairBits/16]), uint32(0)
	if done > 0 {
		previous = words[done-1].Term
	}
	notesPortable(dst[done:], words[done:], edges[2*done:], flags, p, previous)
	return dst
}

// notesPortable does not branch, because nothing here can be predicted.
func notesPortable(dst []byte, words []Word, edges []uint32, flags []byte, p Pairs, previous uint32) {
	pairs := (*[1 << pairBits / 16]uint32)(p)
	words = words[:len(dst)]
	for i := range dst {
		term, edge := words[i].Term, edges[2*i:2*i+2:2*i+2]
		size, n := edge[1]-edge[0], pair(previous, term)
		dst[i] = flags[term]&TermNotes | byte(pairs[n/16]>>(n%16*2)&3*Joins|(LongWord-1-size)&(term-1)>>31*Long|(size-2)>>31*Lone)
		previous = term
	}
}

// Ones appends the position of each set bit of masks to dst.
func Ones(dst []uint32, masks []uint64) []uint32 {
	for i, m := range masks {
		for ; m != 0; m &= m - 1 {
			dst = append(dst, uint32(i*64+bits.TrailingZeros64(m)))
		}
	}
	return dst
}
