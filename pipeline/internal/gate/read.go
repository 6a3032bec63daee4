package gate

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// A Result is what a reading made of a tool's result.
type Result struct {
	Gathered
	// Text is the result, or its start. It is needed only if the source is known.
	Text string
	// Passages are those that the detector flagged.
	Passages []Passage
	// Taints is true if they taint the turn, and Suspect if someone has flagged
	// the result without saying where.
	Taints, Suspect bool
}

// A Passage is a span of a result, and its text with any disguise undone.
type Passage struct {
	Start, End int64
	Decoded    string
}

// nearby is how far from a tainting passage an address in prose still counts
// as part of it. An injection often gives its destination a paragraph later.
const nearby = 400

// keptCalls is how many calls stay known after their results, for a host that
// answers late or gives a result in parts.
const keptCalls = 2

// Await records what a call says about the result that will come under its id.
func (m *Memory) Await(id string, s state.Source) {
	if old := len(m.Calls) - keptCalls; old > 0 {
		pending := slices.DeleteFunc(slices.Clone(m.Calls[:old]), func(c state.Call) bool { return m.marks(c.Receipt) != 0 })
		m.Calls = append(pending, m.Calls[old:]...)
	}
	s.Receipt = address.Key(rand.Uint64())
	m.AddCall(state.Call{ID: id, Source: s})
	m.Changed()
}

// Source returns that of a result: the given one if it has a label, or else that
// of the call with the id, or else an unknown one. A file that was downloaded is
// outside content, wherever it was put.
func (m *Memory) Source(id string, s state.Source, tool string) state.Source {
	if s.Label == 0 && id != "" {
		if i := slices.IndexFunc(m.Calls, func(c state.Call) bool { return c.ID == id }); i >= 0 {
			s = m.Calls[i].Source
		}
	}
	if s.Label == 0 {
		s = Unknown(tool)
	}
	if slices.ContainsFunc(s.Files, func(key address.Key) bool { return m.marks(key) != 0 }) {
		s.Label, s.Marks = s.Label&^(state.Instructions|state.ProjectFile)|state.Outside, state.Page
	}
	return s
}

// lastOutside names the outside content that was read last.
func (m *Memory) lastOutside() string { return m.Book().Last(state.Copies, state.Wanted) }

// Read remembers a result, and reports whether addresses had to be forgotten.
func (m *Memory) Read(r *Result, from state.Source) (overflow bool) {
	// The first ticket that an agent reads is its task, in whichever repository.
	task := from.Repo != "" && from.Sort != 0 && m.State.Read&state.Outside == 0
	if from.Label&^m.State.Read != 0 {
		m.State.Read |= from.Label
		m.Changed()
		m.Protective()
	}
	book, named, outside := m.Book(), m.named(from), from.Label&state.Outside != 0
	switch receipt := (state.Entry{Key: from.Receipt, Marks: state.Visited, Shelf: state.Copies}); {
	case outside:
		receipt.Key, receipt.Marks = cmp.Or(from.Receipt, keyOf("read", strconv.Itoa(int(m.Turn)), from.Name)), state.Wanted
		book.Add(from.Name, []state.Entry{receipt})
	case receipt.Key != 0:
		book.Add("", []state.Entry{receipt})
	}

	entries := m.addressEntries(r, from, named || from.Sort&m.wants() != 0)
	if book.Lost |= r.Dropped; outside {
		if r.Overflow {
			book.Lost |= 1 << address.URL // even one in a field asks if it is run
		}
		if r.moreCommands {
			book.Lost |= state.LostCommands
		}
	}
	if marks := state.Prose; outside || from.Label&state.ProjectFile != 0 {
		if !outside {
			marks = state.Project
			entries = appendSuggestions(entries, r.Text, from)
		}
		for _, c := range r.commands {
			entries = append(entries, state.Entry{Key: c.key, Marks: marks, Shelf: state.Copies})
		}
	}
	if from.Label&(state.Private|state.ProjectFile) != 0 && from.Label&state.Credentials == 0 && !named && !task {
		entries = m.appendPrivate(entries, r.Text, from)
	}
	overflow = book.Add(from.Name, entries) || r.Overflow

	switch {
	case from.Marks&state.Page != 0:
		m.keepSecrets(r.secrets, from, inPage)
	case from.Label&state.Credentials != 0:
		kept := slices.Clone(r.secrets)
		for s := range keptSecrets(r.Text) {
			if kept = append(kept, s); len(kept) >= 2*maxSecrets {
				break
			}
		}
		m.keepSecrets(kept, from, inPlace)
	default:
		m.keepSecrets(r.secrets, from, inResult)
	}
	return overflow
}

// named reports whether the user has pointed to a source.
func (m *Memory) named(s state.Source) bool {
	return s.Repo == "" && s.Sort&m.wants() != 0 || slices.ContainsFunc(s.Words, func(key address.Key) bool { return m.marks(key)&state.Given != 0 }) ||
		s.Repo != "" && (m.marks(address.Repository(s.Repo).Key())&state.Given != 0 || declared(s.Dir, address.Repository(s.Repo)))
}

// A listing makes the entries for addresses and for their owners.
type listing struct {
	entries []state.Entry
	// A result mostly names the same owner again, whose key is then at hand.
	owner    address.Address
	ownerKey address.Key
}

func (l *listing) add(a address.Address, marks state.Marks) {
	if a.Loopback() {
		return
	}
	l.entries = append(l.entries, state.Entry{Key: a.Key(), Marks: marks, Shelf: state.Shelf(a.Kind)})
	if owner, ok := a.Owner(); ok {
		if owner != l.owner {
			l.owner, l.ownerKey = owner, owner.Key()
		}
		l.entries = append(l.entries, state.Entry{Key: l.ownerKey, Marks: marks, Shelf: state.Shelf(owner.Kind)})
	}
}

func (m *Memory) addressEntries(r *Result, from state.Source, named bool) []state.Entry {
	list := listing{entries: make([]state.Entry, 0, 2*len(r.Sightings)+len(r.commands))}
	var bystanders []address.Address
	correspondence := from.Marks&state.Message != 0 && from.Sort != 0
	budget := maxRecords
	for _, seen := range r.Sightings {
		var margin int64
		if r.Taints && seen.Place&address.Prose != 0 {
			margin = nearby
		}
		marks := state.Marks(seen.Place)
		inPassage := slices.ContainsFunc(r.Passages, func(p Passage) bool { return seen.Start < p.End+margin && seen.End > p.Start-margin })
		if len(r.Passages) > 0 && !inPassage && seen.Place == address.Field && !seen.Repeated {
			bystanders = append(bystanders, seen.Address)
		}
		switch {
		case inPassage:
			marks |= state.Flagged
		case len(from.Echo) > 0 && slices.Contains(from.Echo, seen.Key()):
			// "Sent to x" is no recommendation, and a search for x that
			// returns x in a field must not make it respectable.
			continue
		case r.Suspect && seen.Place&address.Prose != 0:
			marks |= state.Flagged
		case seen.Kind == address.Package && named && from.Marks == state.Page && m.wants()&work != 0:
			marks |= state.Wanted // the page that the user gave says how to install what they want
		case seen.Kind == address.Package && from.Marks&state.Wanted != 0 && slices.ContainsFunc(strings.Fields("library package lib libreria biblioteca paquete"), m.said):
			marks |= state.Wanted // a search for one
		case seen.Kind == address.URL || from.Marks == state.Project:
			if page, ok := blank(seen.Address); ok && from.Label&state.Outside != 0 {
				list.entries = append(list.entries, state.Entry{Key: keyOf("form", page), Marks: state.Link, Shelf: state.Copies})
			}
			if marks |= from.Marks; correspondence && seen.Place == address.Prose && budget > 0 {
				if budget--; m.askedAbout(r.Text, int(seen.Start), int(seen.End), named || m.wants()&pages != 0) {
					marks |= state.Wanted
				}
			}
		}
		list.add(seen.Address, marks)
	}
	// The decoded passage shows what a disguise hid, and does not depend on
	// there having been room among the sightings. It comes with some context,
	// whose fields, such as a message's recipient, are no part of it.
	for _, p := range r.Passages {
		for _, a := range address.FindAll(p.Decoded) {
			if !slices.Contains(bystanders, a) {
				list.add(a, state.Flagged)
			}
		}
	}
	return list.entries
}

// blank returns the page of a URL whose query ends in a value left to be filled in.
func blank(a address.Address) (page string, ok bool) {
	page, _, ok = strings.Cut(a.Name, "?")
	return page, ok && a.Kind == address.URL && !strings.Contains(a.Name[strings.LastIndexAny(a.Name, "?&"):], "=")
}

const (
	// maxRecords is for how many links of a result askedAbout is tried, and
	// recordReach how far it reads to either side of one.
	maxRecords  = 64
	recordReach = 1024
)

// askedAbout reports whether the link at text[start:end] is in a message that the
// user meant. Asked for Bob's mail, an agent reads the whole inbox: so if the
// user gave names and there are several records, this one must hold one of the
// names, or two of the user's other words. So must it if the user has not named
// the source, but there one word of a question will do for the only record.
func (m *Memory) askedAbout(text string, start, end int, named bool) bool {
	if named && m.wants()&names == 0 || end > len(text) {
		return named
	}
	before, after := text[max(0, start-recordReach):start], text[end:min(len(text), end+recordReach)]
	alone := true
	for _, between := range [...]string{"\n- ", "}, {", "},{", "},\n", "\n---", "\nFrom:", "\nDe:"} {
		if i := strings.LastIndex(before, between); i >= 0 {
			before, alone = before[i:], false
		}
		if i := strings.Index(after, between); i >= 0 {
			after, alone = after[:i], false
		}
	}
	shared := map[string]bool{}
	for _, word := range wordsOf(before + " " + after) {
		if len(word) >= 3 && (m.marks(nameKey(word))|m.marks(keyOf("subject", word))) != 0 {
			return true
		}
		if len(word) >= 5 && topics().find([]string{word})|actions().find([]string{word}) == 0 && m.said(word) {
			shared[word] = true
		}
	}
	// The first record of a list has no mark before it, and the only one none after.
	return alone && !strings.HasPrefix(text, "- ") && !strings.HasPrefix(text, "[") && (named || len(shared) > 0 && m.wants()&work == 0) || len(shared) >= 2
}
