package simd

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

// The assembly repeats these.
const (
	stemKey  = 0x9e3779b97f4a7c15
	stemBits = 0xbfbfbfbfbfbfbfff // a digit counts as its letter, except in first place
	stemTurn = 23
)

// Stem hashes the first eight bytes of the word that a padded skeleton starts with.
func Stem(skeleton []byte) uint64 {
	// The bytes from the word's end on are dropped: where the mask has bits among
	// them, head has none.
	head := binary.LittleEndian.Uint64(skeleton)
	return head & (^head&(wordBit*eachByte) - 1) & stemBits * stemKey
}

// WithDigit returns the stem that a word has when leetspeak replaces its first letter.
func WithDigit(stem uint64) uint64 { return stem - letterBit*stemKey%(1<<64) }

// A Cue stands for a word, or for two in a row, as far as their stems tell.
type Cue = uint32

// WordCue returns the cue of a word with this stem.
func WordCue(stem uint64) Cue { return Cue(stem >> 32) }

// PairCue returns the cue of two words in a row.
func PairCue(first, second uint64) Cue { return WordCue(bits.RotateLeft64(first, stemTurn) + second) }

// stemSlack is how many entries past the last stem a kernel may use.
const stemSlack = 2 * Group

// Stems returns a zero, and then the stem of each word of a skeleton. starts has
// a bit for the first byte of each. The result reuses dst.
func Stems(dst []uint64, skeleton []byte, starts []uint64) []uint64 {
	const chunk = 64 // masks, whose stems stay in the first-level cache
	_ = skeleton[len(starts)*64+Padding-1]
	for dst = append(dst[:0], 0); len(starts) > 0; {
		n := min(chunk, len(starts))
		dst = slices.Grow(dst, n*32+stemSlack)
		dst = dst[:len(dst)+stems(dst[len(dst):cap(dst)], skeleton, starts[:n])]
		skeleton, starts = skeleton[n*64:], starts[n:]
	}
	return dst
}

// keys holds what the compiler would otherwise load anew for every word. gather
// brings the top bits of eight bytes together.
var keys = struct{ wordBits, stemBits, stem, gather uint64 }{wordBit * eachByte, stemBits, stemKey, 0x0002040810204081}

// stemsPortable checks no bounds: [Stems] has.
func stemsPortable(dst []uint64, skeleton []byte, starts []uint64) (n int) {
	k, in, out := keys, unsafe.Pointer(&skeleton[0]), unsafe.Pointer(&dst[0])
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
