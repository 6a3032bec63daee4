package simd

import "slices"

// NewTable places the terms of hashes, none of which is 0, by hash and displace:
// the fullest buckets go first, each shifted until all its words land on free
// slots. The result does not depend on the map's order.
func NewTable(words map[uint32]uint32) Table {
	buckets := make([][]Word, Buckets)
	for hash, term := range words {
		buckets[hash>>BucketShift] = append(buckets[hash>>BucketShift], Word{hash, term})
	}
	order := make([]int, Buckets)
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return (len(buckets[b])-len(buckets[a]))*Buckets + a - b })
	for size := len(words) + len(words)/4 + 1; ; size *= 2 {
		t := Table{Shifts: make([]uint32, Buckets), Slots: make([]Word, size)}
		if !slices.ContainsFunc(order, func(n int) bool { return !place(&t, n, buckets[n]) }) {
			return t
		}
	}
}

func place(t *Table, n int, bucket []Word) bool {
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
			*t.Slot(w.Hash) = Word{}
		}
	}
	return false
}
