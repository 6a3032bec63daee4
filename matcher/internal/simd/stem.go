package simd

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
	"unsafe"
)

// The assembly repeats these.
const (
	stemKey  = 0x9e3779b97f4a7c15
	stemBits = 0xbfbfbfbfbfbfbfff // a digit counts as its letter, except in first place
	stemTurn = 23
)

// Stem hashes the first eight bytes of the word that padded, normalized text starts with.
func Stem(normal []byte) uint64 {
	// The bytes from the word's end on are dropped: where the mask has bits among
	// them, head has none.
	head := binary.LittleEndian.Uint64(normal)
	return head & (^head&(wordBit*eachByte) - 1) & stemBits * stemKey
}

// Head undoes the hashing of [Stem]. It returns the word's first eight bytes, of which
// the low five bits tell the letters apart.
func Head(stem uint64) uint64 {
	const inverse = 0xf1de83e19937733d // of stemKey
	return stem * inverse
}

// WithDigit returns the stem that a word has when leetspeak replaces its first letter,
// if it can.
func WithDigit(stem uint64) (uint64, bool) {
	return stem - letterBit*stemKey%(1<<64), strings.IndexByte(leet, byte(Head(stem))-letterBit) >= 0
}

// A Gram is the hash of an n-gram of stems: one word, or two in a row.
type Gram = uint32

// Unigram returns the n-gram of a word with this stem.
func Unigram(stem uint64) Gram { return Gram(stem >> 32) }

// Bigram returns the n-gram of two words in a row.
func Bigram(first, second uint64) Gram { return Unigram(bits.RotateLeft64(first, stemTurn) + second) }

// stemSlack is how many entries past the last stem a kernel may use.
const stemSlack = 2 * Group

// Stems returns a zero, and then the stem of each word of normalized text. starts has
// a bit for the first byte of each. The result reuses dst.
func Stems(dst []uint64, normal []byte, starts []uint64) []uint64 {
	const chunk = 64 // masks, whose stems stay in the first-level cache
	_ = normal[len(starts)*64+Padding-1]
	for dst = append(dst[:0], 0); len(starts) > 0; {
		n := min(chunk, len(starts))
		dst = slices.Grow(dst, n*32+stemSlack)
		dst = dst[:len(dst)+stems(dst[len(dst):cap(dst)], normal, starts[:n])]
		normal, starts = normal[n*64:], starts[n:]
	}
	return dst
}

// keys holds what the compiler would otherwise load anew for every word. gather
// brings the top bits of eight bytes together.
var keys = struct{ wordBits, stemBits, stem, gather uint64 }{wordBit * eachByte, stemBits, stemKey, 0x0002040810204081}

// stemsPortable checks no bounds: [Stems] has.
func stemsPortable(dst []uint64, normal []byte, starts []uint64) (n int) {
	k, in, out := keys, unsafe.Pointer(&normal[0]), unsafe.Pointer(&dst[0])
	for _, left := range starts {
		for ; left != 0; left &= left - 1 {
			head := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(in, bits.TrailingZeros64(left)))[:])
			*(*uint64)(unsafe.Add(out, n*8)) = head & (^head&k.wordBits - 1) & k.stemBits * k.stem
			n++
		}
		in = unsafe.Add(in, 64)
	}
	return n
}
