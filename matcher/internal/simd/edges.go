package simd

import "math/bits"

// edgeSlack is how many entries past the last edge a kernel may write.
const edgeSlack = 64 + 8

// Edges returns the positions where a run of set bits starts or ends in
// masks[first:end], in order: entry 2i starts run i and entry 2i+1 is just past
// its end. The result reuses dst.
func Edges(dst []uint32, masks []uint64, first, end int) []uint32 {
	if need := (end-first)*64 + edgeSlack; cap(dst) < need {
		dst = make([]uint32, need+need/8)
	}
	dst = dst[:edges(dst[:cap(dst)], masks[first:end], uint32(first*64))]
	if len(dst)%2 == 1 {
		dst = append(dst, uint32(end*64))
	}
	return dst
}

func edgesPortable(dst []uint32, masks []uint64, base uint32) int {
	n, carry := 0, uint64(0)
	for i, m := range masks {
		changes := m ^ (m<<1 | carry)
		carry = m >> 63
		for ; changes != 0; changes &= changes - 1 {
			dst[n] = base + uint32(i*64) + uint32(bits.TrailingZeros64(changes))
			n++
		}
	}
	return n
}
