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
	Wanted    Marks = 1 << 12 // it came in a record that the user asked about

	// Seen is the marks that a result gives.
	Seen = Field | Link | Prose | Flagged
)

// A Shelf is a group of entries with a quota of its own, so that a flood of
// one sort cannot push out another. The first shelves are the address kinds.
type Shelf uint8

// The shelves beyond the address kinds.
const (
	Secrets Shelf = 6 + iota // pieces of credentials; Prose marks those to keep longest
	Copies                   // pieces of commands (Prose) and of private text, and files' names
	Words                    // words that the user wrote
	Seals                    // digests of texts that the session wrapped
	flagged
	trusted
	shelves
)

// An Entry is one address, word, seal or piece of text.
type Entry struct {
	Key   address.Key
	Marks Marks
	Shelf Shelf
	tool  uint16 // index into Book.tools
}

// shelf returns the shelf whose quota the entry counts against.
func (e Entry) shelf() Shelf {
	switch {
	case e.Shelf >= Secrets:
		return e.Shelf
	case e.Marks&(Given|Allowed|Tolerated) != 0:
		return trusted
	case e.Marks&Flagged != 0:
		return flagged
	}
	return e.Shelf
}

// harmless reports whether the gate is no laxer for forgetting the entry. Even a
// URL in a field asks if it came from outside and is run.
func (e Entry) harmless() bool {
	if e.Marks&Project != 0 {
		return e.Marks&(Prose|Flagged) == 0
	}
	return e.Marks&(Prose|Link|Flagged) == 0 && e.Marks&(Message|Page) == 0
}

func (s Shelf) quota() int {
	switch s {
	case Shelf(address.URL), flagged, Secrets:
		return 4096
	case Copies:
		return 8192
	case Seals:
		return 1024
	}
	return 2048
}

// maxTools bounds the table of sources' names. When it is full, the older half
// of them go unnamed.
const maxTools = 512

// The bits of [Book.Lost] beyond the address kinds.
const (
	LostCommands = 1 << 6
	LostFlagged  = 1 << 7 // addresses from flagged passages
)

// A Book remembers addresses and where they came from, within a bound.
type Book struct {
	// Lost has bit 1<<kind set once an address of that kind that could raise a
	// question has been forgotten. From then on, not being in the book proves nothing.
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

// Lookup returns the marks of a key, and the source that first made it suspect.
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

// Last returns the source of the newest entry on a shelf that has the marks.
func (b *Book) Last(s Shelf, marks Marks) string {
	for _, e := range slices.Backward(b.entries) {
		if e.Shelf == s && e.Marks&marks != 0 {
			return b.tools[e.tool]
		}
	}
	return ""
}

// Holds reports whether there is anything on a shelf.
func (b *Book) Holds(s Shelf) bool { return b.count[s] > 0 }

// Has reports whether adding the entries would change nothing.
func (b *Book) Has(entries []Entry) bool {
	for _, e := range entries {
		if marks, _ := b.Lookup(e.Key); e.Marks&^marks != 0 {
			return false
		}
	}
	return true
}

// Add merges entries that came from a source, and reports whether addresses had
// to be forgotten to make room.
func (b *Book) Add(source string, entries []Entry) (overflow bool) {
	if b.Has(entries) {
		return false
	}
	id := b.toolID(source)
	for _, e := range entries {
		e.tool = id
		if b.merge(e) {
			b.unsaved = append(b.unsaved, e)
		}
	}
	for s := range shelves {
		if b.count[s] > s.quota() {
			b.evict(s)
			overflow = overflow || s < Secrets || s == flagged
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
	if i := slices.Index(b.tools, name); i >= 0 {
		return uint16(i)
	}
	if len(b.tools) == maxTools {
		const gone = maxTools / 2
		b.tools = slices.Delete(b.tools, 1, 1+gone)
		for _, entries := range [][]Entry{b.entries, b.unsaved} {
			for i := range entries {
				entries[i].tool = max(entries[i].tool, gone) - gone
			}
		}
	}
	b.tools = append(b.tools, name)
	return uint16(len(b.tools) - 1)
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
		if s == Copies {
			// Pieces of text are the many. Commands (Prose) outlast them, and so do the
			// receipts of the latest calls.
			drop(func(e Entry) bool { return e.Marks == Project })
			drop(func(e Entry) bool { return e.Marks&Prose == 0 })
		}
		drop(Entry.harmless)
		if excess > 0 && s < Secrets {
			b.Lost |= 1 << s
		} else if excess > 0 && s == Copies {
			b.Lost |= LostCommands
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
