package simd

import (
	"encoding/binary"
	"math/bits"
)

// Padding is how many readable bytes must follow the text given to [Hash] and
// [Table.Lookup]: they load eight bytes at a time, whatever a word's length.
const Padding = 8

// A Word is a word's hash and its term in a [Table], or 0 if it has none.
type Word struct {
	Hash uint32
	Term uint32
}

// A Table is a perfect hash table of words. A word can be in only one slot, so
// a look-up has no branch to mispredict.
//
// Words are told apart by their 32-bit hashes alone: one
// unknown word in about 100,000 passes for a known one, which adds no more
// than a stray piece of evidence.
type Table struct {
	Shifts []uint32 // Buckets entries
	Slots  []Word   // at least one
}

// The top bits of a hash choose its bucket.
const (
	BucketShift = 19
	Buckets     = 1 << (32 - BucketShift)
)

// The assembly repeats these keys.
const (
	headKey = 0x9e3779b97f4a7c15
	tailKey = 0xc2b2ae3d27d4eb4f
	slotKey = 0x2545f491
)

var headMask = [16]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

// letterBits is clear in digits, and set in letters and in the first byte of
// any other character.
const letterBits = 0x4040404040404040

// Hash hashes the word text[start:end] by its length and by the first and last
// eight bytes of its [Skeleton]. A number keeps its digits, or "41" would be
// leetspeak for "AI".
func Hash(text, skeleton []byte, start, end uint32) uint32 {
	n := min(end-start, 8)
	mask := headMask[n&15]
	head := binary.LittleEndian.Uint64(skeleton[start:]) & mask
	tail := binary.LittleEndian.Uint64(skeleton[end-n:]) & mask
	if written := binary.LittleEndian.Uint64(text[start:]) & mask; written&letterBits == 0 {
		head = written
	}
	hi, lo := bits.Mul64(head^headKey, (tail^tailKey)+uint64(end-start))
	return uint32((hi ^ lo) >> 24)
}

// Slot returns the one place where the word with this hash can be.
func (t *Table) Slot(hash uint32) *Word {
	return &t.Slots[uint64((hash^t.Shifts[hash>>BucketShift])*slotKey)*uint64(len(t.Slots))>>32]
}

// Term returns the term of the word with this hash, or 0.
func (t *Table) Term(hash uint32) uint32 {
	slot := *t.Slot(hash)
	term := slot.Term
	if slot.Hash != hash {
		term = 0
	}
	return term
}

// Lookup hashes and looks up each word that edges marks in text. The result
// reuses dst.
func (t *Table) Lookup(dst []Word, text, skeleton []byte, edges []uint32) []Word {
	n := len(edges) / 2
	if n == 0 {
		return dst[:0]
	}
	if cap(dst) < n {
		dst = make([]Word, n+n/2)
	}
	// The assembly checks no bounds, so check the furthest reads here.
	_, _, _ = text[edges[2*n-1]+Padding-1], skeleton[edges[2*n-1]+Padding-1], t.Shifts[Buckets-1]
	lookup(dst[:n], text, skeleton, edges, t)
	return dst[:n]
}

func lookupPortable(dst []Word, text, skeleton []byte, edges []uint32, t *Table) {
	for i := range dst {
		dst[i].Hash = Hash(text, skeleton, edges[2*i], edges[2*i+1])
	}
	for i := range dst {
		dst[i].Term = t.Term(dst[i].Hash)
	}
}
