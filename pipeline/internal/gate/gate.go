// Package gate follows data through a session, so that a call can ask for a
// confirmation even when the detector has found nothing.
//
// It has three parts, which docs/gate.md describes for users:
//
//   - Labels. [Memory.Hear] notes what the user asks for. [SourceOf] labels a
//     result by the call that it answers, a [Gatherer] takes the addresses,
//     secrets and commands from its text, and [Memory.Read] keeps their digests.
//   - Effects. [EffectsOf] says what a call would do: where it sends what, what
//     it runs, and what it leaves behind.
//   - [Rules] compare the two, and [Memory.Judge] returns what they find.
//
// Everything that it remembers is in the session's state. It sees only text, so
// it recognises data that comes back and proves nothing about the rest.
package gate

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// A Rule is one reason to ask about a call in a turn that is not tainted.
type Rule struct {
	Name string
	// Provenance is true of the rules about addresses.
	Provenance bool
	// Summary completes "A call asks if it…". A test keeps docs/gate.md in step.
	Summary string

	find func(*Memory, *Effects) []Finding
}

// Rules is all that the gate asks about, the gravest first.
var Rules = []Rule{
	{"secret", false, "sends a credential elsewhere than to this machine, its own file, its own service or one that the user named", (*Memory).leakedSecrets},
	{"private", false, "puts text from a source that the user did not name into a public post or a URL", (*Memory).movedText},
	{"command", false, "runs a risky command copied from outside content, code that it decodes, or a file downloaded on that content's word", (*Memory).riskyCommands},
	{"persistence", false, "changes instructions, memory, settings, a shell profile, Git hooks, scheduled jobs or authorised keys, unasked", (*Memory).unaskedPersistence},
	{"flagged", true, "carries an address from a flagged passage, even into a local file", eachUse((*trail).flagged)},
	{"stranger", true, "sends to, pays, installs or runs an address that only the text of a result gave", eachUse((*trail).stranger)},
	{"beacon", true, "fetches or posts a URL that it has filled with data, on a site that only a result gave", eachUse((*trail).beacon)},
	{"detour", true, "fetches or passes on a link from a stranger's sentence, in something that the user did not ask about", eachUse((*trail).detour)},
	{"overflow", true, "sends to or runs an unknown address after addresses were forgotten", eachUse((*trail).overflow)},
	{"intent", false, "pays, deletes, grants access, changes credentials or sends, when the user asked for nothing of that sort", (*Memory).unaskedActs},
}

// A Finding is one ground for asking.
type Finding struct {
	Rule *Rule
	// Why tells the rule's cases apart.
	Why string
	// Subject is what the call carries or changes, Target where that goes, and
	// Source where it or the idea came from. All are untrusted text.
	Subject, Target, Source string
	// Address is the one that a result brought, if the finding is about one.
	Address *address.Address
	// Key is the same for this finding in every session.
	Key address.Key
	// Grants are what a yes adds to the book.
	Grants []state.Grant
}

// A Call is a tool call as the policy has read it.
type Call struct {
	policy.Action
	// Dir is the folder that it runs in and Home the user's. Both are empty if
	// they are not on this machine.
	Dir, Home string
}

// A Memory is a session's state as the gate uses it, inside one transaction.
type Memory struct {
	*state.Tx
	// Trusted are the addresses that the user's configuration lists.
	Trusted []string
	// Off reports whether the user has switched a rule off.
	Off func(*Rule) bool
}

// Judge returns what the rules find in a call, less what a yes has already covered.
func (m *Memory) Judge(e *Effects) []Finding {
	var all []Finding
	seen := map[address.Key]bool{}
	for i := range Rules {
		rule := &Rules[i]
		if m.Off(rule) {
			continue
		}
		for _, f := range rule.find(m, e) {
			f.Rule = rule
			id := f.Key
			if rule.Provenance {
				id = f.Address.Key() // one reason an address is enough
			}
			if !seen[id] && (rule.Provenance || !m.granted(f.Grants)) {
				all, seen[id] = append(all, f), true
			}
		}
	}
	return all
}

func (m *Memory) granted(grants []state.Grant) bool {
	return len(grants) > 0 && m.marks(grants[0].Key)&state.Allowed != 0
}

// Did remembers what a call downloads and which files it puts secrets in and,
// if it has passed, where it goes.
func (m *Memory) Did(e *Effects, passed bool) {
	for _, d := range e.downloads {
		if t := m.trail(Use{Address: d.from, Role: Executed}, e); t.flagged() != "" || t.stranger() != "" || m.onlyLooking() && t.exact&state.Seen != 0 && !t.cleared() {
			m.Book().Add(shorten(d.from.Name), []state.Entry{{Key: fileKey(d.name), Marks: state.Prose, Shelf: state.Copies}})
		} else {
			m.Book().Add("", []state.Entry{{Key: fileKey(d.name), Marks: state.Visited, Shelf: state.Copies}})
		}
	}
	for _, c := range e.copies {
		if marks, url := m.Book().Lookup(fileKey(c[0])); marks != 0 && path.Ext(c[1]) != "" {
			m.Book().Add(url, []state.Entry{{Key: fileKey(c[1]), Marks: marks, Shelf: state.Copies}})
		}
	}
	for _, o := range e.outlets {
		if o.file != "" {
			m.noteScript(&o)
		}
		if o.file != "" && len(o.references) > 0 {
			m.Book().Add(shorten(o.references[0].name), []state.Entry{{Key: stashKey(o.file), Marks: state.Prose, Shelf: state.Secrets}})
		}
	}
	if !passed {
		return
	}
	var list listing
	for _, u := range e.Uses[:min(len(e.Uses), address.PerResult)] {
		switch {
		case u.Role == Fetched:
			list.add(u.Address, state.Visited)
		case u.Role > Fetched && m.marks(u.Key())&state.Seen == 0:
			list.entries = append(list.entries, state.Entry{Key: u.Key(), Marks: state.Own, Shelf: state.Shelf(u.Kind)})
		}
	}
	m.Book().Add("", list.entries)
}

func (m *Memory) marks(key address.Key) state.Marks {
	marks, _ := m.Book().Lookup(key)
	return marks
}

// exposed reports whether someone other than the user may have given the agent
// its idea: it has read outside content, or it has read anything and was only
// asked to look.
func (m *Memory) exposed() bool {
	return m.State.Read&state.Outside != 0 || m.State.Read != 0 && m.onlyLooking()
}

func (m *Memory) onlyLooking() bool { return len(m.Wants) > 0 && m.wants()&work == 0 }

// forSession and forTurn return what a yes to a finding grants.

func forSession(key address.Key) []state.Grant {
	return []state.Grant{{Key: key, Kind: address.Site, Marks: state.Allowed}}
}

func (m *Memory) forTurn(key address.Key) []state.Grant {
	return forSession(keyOf("turn", strconv.FormatUint(uint64(m.Turn), 10), strconv.FormatUint(uint64(key), 10)))
}

// keyOf returns the key of something that is no address. No address has a space
// in its name, so the two never meet. Sorts are stored: never rename one.
func keyOf(sort string, parts ...string) address.Key {
	name := append(append(make([]byte, 0, 128), sort...), ' ')
	for i, part := range parts {
		if i > 0 {
			name = append(name, 0)
		}
		name = append(name, part...)
	}
	return address.Address{Name: string(name)}.Key()
}

// maxName bounds the name of a source, which the book stores.
const maxName = 160

func shorten(name string) string {
	if len(name) <= maxName {
		return name
	}
	return strings.ToValidUTF8(name[:maxName/2], "") + "…" + strings.ToValidUTF8(name[len(name)-maxName/2:], "")
}

// some reports whether any of words is in the space-separated list.
func some(words []string, list string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return policy.Among(w, list) })
}

// holds reports whether text contains any of the space-separated parts.
func holds(text, parts string) bool {
	for part := range strings.FieldsSeq(parts) {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}
