package simd

import "slices"

// Shapes returns, for the masks of a [Skeleton], a bit at the start of every
// word, and a bit at the start of each word that is
//
//   - 16 bytes or more,
//   - the first of six two-byte words a byte apart, within one mask, or
//   - the first of three lone bytes, two to four apart, within one mask.
//
// A row that is long enough to matter has that many words within one mask. The
// results reuse starts and shaped.
func Shapes(starts, shaped, masks []uint64) (_, _ []uint64) {
	n := len(masks)
	starts, shaped = slices.Grow(starts[:0], n)[:n], slices.Grow(shaped[:0], n)[:n]
	// The assembly reads a mask on each side, so it leaves the first and last.
	shapesPortable(starts, shaped, masks, 0, 1)
	shapesPortable(starts, shaped, masks, 1+shapes(starts, shaped, masks), n)
	return starts, shaped
}

func shapesPortable(starts, shaped, masks []uint64, first, end int) {
	var before uint64
	if first > 0 {
		before = masks[first-1]
	}
	starts, shaped = starts[:len(masks)], shaped[:len(masks)]
	for i := first; i < end; i++ {
		m, next := masks[i], uint64(0)
		if i+1 < len(masks) {
			next = masks[i+1]
		}
		start, second := m&^(m<<1|before>>63), m>>1|next<<63
		// The low half of long comes from this mask, and the high half from
		// the 64 bits that begin in its middle.
		long := sixteen(m)&(1<<32-1) | sixteen(m>>32|next<<32)<<32
		pairs := start & second &^ (m>>2 | next<<62)
		pairs &= pairs >> 3
		pairs &= pairs >> 6 & (pairs >> 12)
		lones := start &^ second
		row := lones & (lones>>2 | lones>>3 | lones>>4)
		row &= row>>2 | row>>3 | row>>4
		starts[i], shaped[i], before = start, long&start|pairs|row, m
	}
}

// sixteen keeps the bits that begin a run of sixteen.
func sixteen(m uint64) uint64 {
	m &= m >> 1
	m &= m >> 2
	m &= m >> 4
	return m & (m >> 8)
}
