package lexicon

import (
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// perfectTable places words, whose hashes differ, by hash and displace: the
// fullest buckets go first, each shifted until all its words land on free
// slots. The result does not depend on the order of words.
func perfectTable(words []simd.Word) simd.Table {
	buckets := make([][]simd.Word, simd.Buckets)
	for _, w := range words {
		buckets[w.Hash>>simd.BucketShift] = append(buckets[w.Hash>>simd.BucketShift], w)
	}
	order := make([]int, simd.Buckets)
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return (len(buckets[b])-len(buckets[a]))*simd.Buckets + a - b })
	for size := len(words) + len(words)/4 + 1; ; size *= 2 {
		t := simd.Table{Shifts: make([]uint32, simd.Buckets), Slots: make([]simd.Word, size)}
		if !slices.ContainsFunc(order, func(n int) bool { return !place(&t, n, buckets[n]) }) {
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
