package simd

import "encoding/binary"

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

// Hash hashes the word normal[start:end] by its length and its first and last
// eight bytes. Digits count as their letters, except in a number, or "41" would
// be leetspeak for "AI". The multiplications are the 32-bit ones that AVX2 has.
func Hash(normal []byte, start, end uint32) uint32 {
	n := min(end-start, 8)
	return mix(binary.LittleEndian.Uint64(normal[start:]), binary.LittleEndian.Uint64(normal[end-n:]), headMask[n&15], end-start)
}

func mix(head, tail, mask uint64, size uint32) uint32 {
	lift := mask & (letterBit * eachByte)
	if head&lift == 0 {
		lift = 0
	}
	if tail |= lift; size <= 8 {
		tail = 0
	}
	head, tail = (head&mask|lift)+headKey, tail+tailKey+uint64(size)
	sum := uint64(uint32(head))*(head>>32) + uint64(uint32(tail))*(tail>>32)
	return uint32(sum>>32 ^ sum)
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

// Leading looks up the first size bytes of padded, normalized text as a word.
func (t *Table) Leading(normal []byte, size int) Word {
	head := binary.LittleEndian.Uint64(normal)
	var hash uint32
	if size > 8 {
		hash = mix(head, binary.LittleEndian.Uint64(normal[size-8:size]), 1<<64-1, uint32(size))
	} else {
		hash = mix(head, 0, headMask[size&15], uint32(size&15))
	}
	return Word{hash, t.Term(hash)}
}

// Lookup hashes and looks up each word that edges marks in [Normalized] text. The
// result reuses dst.
func (t *Table) Lookup(dst []Word, normal []byte, edges []uint32) []Word {
	n := len(edges) / 2
	if n == 0 {
		return dst[:0]
	}
	if cap(dst) < n {
		dst = make([]Word, n+n/8)
	}
	// The assembly checks no bounds, so check the furthest reads here.
	_, _ = normal[edges[2*n-1]+Padding-1], t.Shifts[Buckets-1]
	done := 0
	for done < n && edges[2*done+1] < 8 {
		done++
	}
	lookupPortable(dst[:done], normal, edges, t)
	done += lookup(dst[done:n], normal, edges[2*done:], t)
	lookupPortable(dst[done:n], normal, edges[2*done:], t)
	return dst[:n]
}

// lookupPortable has two loops because the second is then so short that many of
// its cache misses are in flight at once.
func lookupPortable(dst []Word, normal []byte, edges []uint32, t *Table) {
	for i := range dst {
		pair := edges[2*i : 2*i+2 : 2*i+2]
		start, end := int(pair[0]), int(pair[1])
		n := min(end-start, 8)
		head, tail := normal[start:start+8:start+8], normal[end-n:end-n+8:end-n+8]
		dst[i].Hash = mix(binary.LittleEndian.Uint64(head), binary.LittleEndian.Uint64(tail), headMask[n&15], uint32(end-start))
	}
	shifts, slots := (*[Buckets]uint32)(t.Shifts), t.Slots
	for i := range dst {
		hash := dst[i].Hash
		slot := slots[uint64((hash^shifts[hash>>BucketShift])*slotKey)*uint64(len(slots))>>32]
		dst[i].Term = slot.Term & uint32((uint64(slot.Hash^hash)-1)>>32)
	}
}
