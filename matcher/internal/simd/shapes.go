package simd

import "slices"

// Shapes returns a bit at the start of every
// word, and a bit at the start of each word that is
//
//   - 16 bytes or more,
//   - the first of six two-byte words a byte apart, within one mask, or
//   - the first of three lone bytes, two to four apart, within one mask.
//
// A row that is long enough to matter has that many words within one mask. The
// results reuse starts and shaped.
func (s *Normalized) Shapes(starts, shaped []uint64) (_, _ []uint64) {
	n := len(s.Masks)
	starts, shaped = slices.Grow(starts[:0], n+maskPadding)[:n], slices.Grow(shaped[:0], n+maskPadding)[:n]
	shapes(starts, shaped, s.padded)
	return starts, shaped
}

func shapesPortable(starts, shaped, padded []uint64) {
	before, m := padded[0], padded[1]
	shaped = shaped[:len(starts)]
	for i, next := range padded[2:][:len(starts)] {
		start, second := m&^(m<<1|before>>63), m>>1|next<<63
		// The low half of long comes from this mask, and the high half from
		// the 64 bits that begin in its middle.
		found := start & (uint64(uint32(sixteen(m))) | sixteen(m>>32|next<<32)<<32)
		pairs := start & second &^ (m>>2 | next<<62)
		pairs &= pairs >> 3
		found |= pairs & (pairs >> 6) & (pairs >> 12)
		lones := start &^ second
		row := lones & (lones>>2 | lones>>3 | lones>>4)
		found |= row & (row>>2 | row>>3 | row>>4)
		starts[i], shaped[i], before, m = start, found, m, next
	}
}

// sixteen keeps the bits that begin a run of sixteen.
func sixteen(m uint64) uint64 {
	m &= m >> 1
	m &= m >> 2
	m &= m >> 4
	return m & (m >> 8)
}
