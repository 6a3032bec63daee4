package prefilter

import "math/bits"

// The kernels keep no offset for a word, as few are ever asked for. They are
// worked out from the bitmasks, by rank and select.

// A cursor rests on a mask, and knows the first word that starts there or later.
type cursor struct{ mask, word int }

func (b *Block) wordEnd(at uint32) uint32 {
	for {
		rest := bits.TrailingZeros64(^(b.Masks[at/64] >> (at % 64)))
		if at += uint32(rest); at%64 != 0 || rest == 0 {
			return at
		}
	}
}

// start returns the offset of a word. It is quick near the last one asked for.
func (b *Block) start(word int) uint32 {
	mask, first := b.cursor.mask, b.cursor.word
	for first > word {
		mask--
		first -= bits.OnesCount64(b.Starts[mask])
	}
	for {
		next := first + bits.OnesCount64(b.Starts[mask])
		if next > word {
			b.cursor = cursor{mask, first}
			return uint32(mask*64 + nthOne(b.Starts[mask], word-first))
		}
		mask, first = mask+1, next
	}
}

// nthOne returns the position of set bit number n of m, of which no two touch.
func nthOne(m uint64, n int) int {
	const each = 0x0101010101010101
	counts := (m | m>>1) & (0x55 * each)
	counts = (counts + counts>>2) & (0x33 * each)
	totals := (counts + counts>>4) & (0x0f * each) * each // of each byte and those below
	shift := bits.TrailingZeros64((totals+uint64(0x7f-n)*each)&(0x80*each)) & 56
	return shift + int(nthInByte[uint8(m>>shift)][(n-int(totals<<8>>shift))&3])
}

// nthInByte is [nthOne] for a byte, which has four at most.
var nthInByte = func() (table [256][4]uint8) {
	for b := range table {
		for n, left := 0, uint8(b); n < 4; n, left = n+1, left&(left-1) {
			table[b][n] = uint8(bits.TrailingZeros8(left))
		}
	}
	return table
}()

// Around returns the masks, from first up to end, that hold the text from one
// offset up to another with at least so many whole words on each side.
func (b *Block) Around(from, to uint32, before, after int) (first, end int) {
	first, end = int(from/64), int(to/64)+1
	before -= bits.OnesCount64(b.Starts[first] & (1<<(from%64) - 1))
	for ; before > 0 && first > 0; before -= bits.OnesCount64(b.Starts[first]) {
		first--
	}
	after -= bits.OnesCount64(b.Starts[end-1] >> (to % 64))
	for ; after >= 0 && end < len(b.Starts); end++ {
		after -= bits.OnesCount64(b.Starts[end])
	}
	return first, end
}
