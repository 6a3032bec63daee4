// Package perfect builds perfect hash tables.
package perfect

import (
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// NewTable places the terms of hashes, none of which is 0, by hash and displace:
// the fullest buckets go first, each shifted until all its words land on free
// slots. The result does not depend on the map's order.
func NewTable(words map[uint32]uint32) simd.Table {
	// Each bucket is a stretch of all. Counting sorts spare a hook some milliseconds.
	all, starts, most := make([]simd.Word, len(words)), make([]int32, simd.Buckets+2), int32(0)
	for hash := range words {
		starts[hash>>simd.BucketShift+2]++
	}
	for n := range simd.Buckets {
		most = max(most, starts[n+2])
		starts[n+2] += starts[n+1]
	}
	for hash, term := range words {
		next := &starts[hash>>simd.BucketShift+1]
		all[*next] = simd.Word{Hash: hash, Term: term}
		*next++
	}
	bucket := func(n int) []simd.Word { return all[starts[n]:starts[n+1]] }
	order := make([]int, 0, simd.Buckets)
	for size := most; size > 0; size-- {
		for n := range simd.Buckets {
			if starts[n+1]-starts[n] == size {
				order = append(order, n)
			}
		}
	}
	for size := len(words) + len(words)/4 + 1; ; size *= 2 {
		t := simd.Table{Shifts: make([]uint32, simd.Buckets), Slots: make([]simd.Word, size)}
		if !slices.ContainsFunc(order, func(n int) bool { return !place(&t, n, bucket(n)) }) {
			return t
		}
	}
}

func place(t *simd.Table, n int, bucket []simd.Word) bool {
	for try := range uint32(1 << 16) {
		shift, placed := try*0x9e3779b1, 0
		t.Shifts[n] = shift
		for placed < len(bucket) && t.Slot(bucket[placed].Hash).Term == 0 {
			*t.Slot(bucket[placed].Hash) = bucket[placed]
			placed++
		}
		if placed == len(bucket) {
			return true
		}
		for _, w := range bucket[:placed] {
			*t.Slot(w.Hash) = simd.Word{}
		}
	}
	return false
}
