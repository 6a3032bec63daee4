package state

import (
	"slices"

	"centinela.example/centinela-pipe/pipeline/internal/address"
)

// Marks say what is known of an entry. The low bits are an [address.Place].
// The values are stored: never renumber them.
type Marks uint16

// The marks.
const (
	Field   = Marks(address.Field)
	Link    = Marks(address.Link)
	Prose   = Marks(address.Prose)
	Flagged = Marks(address.Flagged)

	Project   Marks = 1 << 4  // one of the project's own files named it
	Given     Marks = 1 << 5  // the user wrote it
	Allowed   Marks = 1 << 6  // the user approved sending there, or running what it serves
	Own       Marks = 1 << 7  // the agent used it before any result had named it
	Visited   Marks = 1 << 8  // the agent has fetched it
	Tolerated Marks = 1 << 9  // the user approved fetching or mentioning it
	Message   Marks = 1 << 10 // it came in a service's record, such as mail, a ticket or a review
	Page      Marks = 1 << 11 // it came in a web page

	// Seen is the marks that a result gives.
	Seen = Field | Link | Prose | Flagged
)

// A Shelf is a group of entries with a quota of its own, so that a flood of
// one sort cannot push out another. The first shelves are the address kinds.
type Shelf uint8

// The shelves beyond the address kinds.
const (
	Words Shelf = 8 + iota // words that the user wrote
	Seals                  // digests of texts that the session wrapped
	flagged
	trusted
	shelves
)

// An Entry is one address, word or seal.
type Entry struct {
	Key   address.Key
	Marks Marks
	Shelf Shelf
	tool  uint16 // index into Book.tools
}

// shelf returns the shelf whose quota the entry counts against.
func (e Entry) shelf() Shelf {
	switch {
	case e.Shelf >= Words:
		return e.Shelf
	case e.Marks&(Given|Allowed|Tolerated) != 0:
		return trusted
	case e.Marks&Flagged != 0:
		return flagged
	}
	return e.Shelf
}

func (s Shelf) quota() int {
	switch s {
	case Shelf(address.URL), flagged:
		return 4096
	case Seals:
		return 1024
	}
	return 2048
}

// maxTools bounds the table of tool names; further tools go unnamed.
const maxTools = 256

// LostFlagged is the bit of [Book.Lost] for addresses from flagged passages.
const LostFlagged = 1 << 7

// A Book remembers addresses and where they came from, within a bound.
type Book struct {
	// Lost has bit 1<<kind set once an address of that kind from prose has been
	// forgotten. From then on, not being in the book proves nothing.
	Lost uint8

	entries []Entry // oldest first
	index   index
	count   [shelves]int
	tools   []string

	// What the journal lacks: these entries, or everything.
	unsaved   []Entry
	savedLost uint8
	rewrite   bool
}

// Lookup returns the marks of a key, and the tool that first made it suspect.
func (b *Book) Lookup(key address.Key) (Marks, string) {
	if len(b.entries) == 0 {
		return 0, ""
	}
	at := *b.index.slot(b.entries, key)
	if at == 0 {
		return 0, ""
	}
	return b.entries[at-1].Marks, b.tools[b.entries[at-1].tool]
}

// Has reports whether adding the entries would change nothing.
func (b *Book) Has(entries []Entry) bool {
	for _, e := range entries {
		if marks, _ := b.Lookup(e.Key); e.Marks&^marks != 0 {
			return false
		}
	}
	return true
}

// Add merges entries that came from a tool, and reports whether addresses had
// to be forgotten to make room.
func (b *Book) Add(tool string, entries []Entry) (overflow bool) {
	id := b.toolID(tool)
	for _, e := range entries {
		e.tool = id
		if b.merge(e) {
			b.unsaved = append(b.unsaved, e)
		}
	}
	for s := range shelves {
		if b.count[s] > s.quota() {
			b.evict(s)
			overflow = overflow || s < Words || s == flagged
		}
	}
	return overflow
}

// Reset forgets everything.
func (b *Book) Reset() { *b = Book{rewrite: true} }

func (b *Book) toolID(name string) uint16 {
	if b.tools == nil {
		b.tools = []string{""}
	}
	i := slices.Index(b.tools, name)
	if i < 0 && len(b.tools) < maxTools {
		i, b.tools = len(b.tools), append(b.tools, name)
	}
	return uint16(max(i, 0))
}

func (b *Book) merge(e Entry) (changed bool) {
	if 2*len(b.entries) >= len(b.index.slots) {
		b.index.build(b.entries, len(b.entries)+16)
	}
	slot := b.index.slot(b.entries, e.Key)
	if *slot == 0 {
		b.entries = append(b.entries, e)
		*slot = int32(len(b.entries))
		b.count[e.shelf()]++
		return true
	}
	old := &b.entries[*slot-1]
	added := e.Marks &^ old.Marks
	if added&(Flagged|Prose) != 0 && old.Marks&Flagged == 0 {
		old.tool = e.tool
	}
	b.count[old.shelf()]--
	old.Marks |= added
	b.count[old.shelf()]++
	return added != 0
}

// evict brings a shelf down to three quarters of its quota, so that the
// journal is not rewritten for every new entry. Those that could never raise a
// question go first, then the oldest. Flagged entries are the exception: the
// first to arrive stay, so no flood can push one out.
func (b *Book) evict(s Shelf) {
	excess := b.count[s] - s.quota()*3/4
	drop := func(which func(Entry) bool) {
		b.entries = slices.DeleteFunc(b.entries, func(e Entry) bool {
			if excess == 0 || e.shelf() != s || !which(e) {
				return false
			}
			excess--
			b.count[s]--
			return true
		})
	}
	if s == flagged {
		excess = b.count[s] - s.quota()
		slices.Reverse(b.entries)
		drop(func(Entry) bool { return true })
		slices.Reverse(b.entries)
		b.Lost |= LostFlagged
	} else {
		drop(func(e Entry) bool { return e.Marks&(Prose|Flagged) == 0 })
		if excess > 0 && s < Words {
			b.Lost |= 1 << s
		}
		drop(func(e Entry) bool { return e.Marks&Flagged == 0 })
		if excess > 0 {
			b.Lost |= LostFlagged
		}
		drop(func(Entry) bool { return true })
	}
	b.index.build(b.entries, len(b.entries))
	b.rewrite = true
}
