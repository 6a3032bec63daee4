package state

import (
	"slices"

	"centinela.example/centinela-pipe/pipeline/internal/address"
)

// Seal adds seals, each of which then outlasts at least a quarter of the shelf's
// quota of newer ones. One that is there already, but among the next to be
// forgotten, moves to the end.
func (b *Book) Seal(keys []address.Key) {
	entries := make([]Entry, len(keys))
	for i, key := range keys {
		entries[i] = Entry{Key: key, Marks: Own, Shelf: Seals}
	}
	old, size := b.count[Seals]-Seals.quota()/2, len(b.entries)
	if old > 0 {
		b.entries = slices.DeleteFunc(b.entries, func(e Entry) bool {
			if e.Shelf != Seals {
				return false
			}
			old--
			return old >= 0 && slices.Contains(keys, e.Key)
		})
	}
	if moved := size - len(b.entries); moved > 0 {
		b.count[Seals] -= moved
		b.index.build(b.entries, size)
		b.rewrite = true
	}
	b.Add("", entries)
}
