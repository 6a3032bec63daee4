package simd

import "math/bits"

// edgeSlack is how many entries past the last edge a kernel may write.
const edgeSlack = 64 + 8

// Edges returns the positions where a run of set bits starts or ends, in
// order: entry 2i starts run i and entry 2i+1 is just past its end. masks must
// end in a clear bit, as those of [Set.Mark] do. The result reuses dst.
func Edges(dst []uint32, masks []uint64) []uint32 {
	if need := len(masks)*64 + edgeSlack; cap(dst) < need {
		dst = make([]uint32, need+need/2)
	}
	return dst[:edges(dst[:cap(dst)], masks)]
}

func edgesPortable(dst []uint32, masks []uint64) int {
	n, carry := 0, uint64(0)
	for i, m := range masks {
		changes := m ^ (m<<1 | carry)
		carry = m >> 63
		for base := uint32(i) * 64; changes != 0; changes &= changes - 1 {
			dst[n] = base + uint32(bits.TrailingZeros64(changes))
			n++
		}
	}
	return n
}
