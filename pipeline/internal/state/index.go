package state

import (
	"math/bits"
	"math/rand/v2"

	"centinela.example/centinela-pipe/pipeline/internal/address"
)

// An index finds a Book's entries by key, by open addressing. Every hook call
// builds one for the whole book, and a map takes several times the memory, all
// of it fresh pages. The random multiplier keeps anyone from choosing addresses
// that collide.
type index struct {
	slots      []int32 // position in entries plus one, or 0; at most half full
	multiplier uint64
}

// build makes the index hold entries, with room for capacity of them.
func (x *index) build(entries []Entry, capacity int) {
	x.slots, x.multiplier = make([]int32, 2<<bits.Len(uint(capacity))), rand.Uint64()|1
	for i, e := range entries {
		*x.slot(entries, e.Key) = int32(i + 1)
	}
}

// slot returns where key is, or where it would go.
func (x *index) slot(entries []Entry, key address.Key) *int32 {
	mask := uint64(len(x.slots) - 1)
	for i := uint64(key) * x.multiplier >> bits.LeadingZeros64(mask); ; i = (i + 1) & mask {
		if at := x.slots[i]; at == 0 || entries[at-1].Key == key {
			return &x.slots[i]
		}
	}
}
