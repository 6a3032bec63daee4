package gate

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// A trail is what the session knows about one address of a call.
type trail struct {
	Use
	exact, wide state.Marks // of the address, and of its site or repository
	source      string      // that brought it
	memory      *Memory
	dir         string
}

func (m *Memory) trail(u Use, e *Effects) *trail {
	t := &trail{Use: u, memory: m, dir: e.Dir}
	t.exact, t.source = m.Book().Lookup(u.Key())
	if owner, ok := u.Owner(); ok {
		var source string
		t.wide, source = m.Book().Lookup(owner.Key())
		t.source = cmp.Or(t.source, source)
	}
	return t
}

// eachUse makes a rule of a test, which returns the "why" of its reason or "".
func eachUse(test func(*trail) string) func(*Memory, *Effects) []Finding {
	return func(m *Memory, e *Effects) (found []Finding) {
		for _, u := range e.Uses {
			t := m.trail(u, e)
			if why := test(t); why != "" {
				found = append(found, t.finding(why))
			}
		}
		return found
	}
}

func (t *trail) finding(why string) Finding {
	// Letting the agent fetch or mention an address is not letting it send there.
	marks, verb := state.Allowed, "send"
	if t.Role <= Fetched && why != "data" {
		marks, verb = state.Tolerated, "fetch"
	}
	f := Finding{Why: why, Subject: t.Name, Source: t.source, Address: &t.Address, Key: keyOf(verb, t.Kind.String(), t.Name)}
	f.Grants = []state.Grant{{Key: t.Key(), Kind: t.Kind, Marks: marks}}
	if owner, ok := t.Owner(); ok && t.Kind == address.URL && t.Role >= Fetched {
		f.Grants = append(f.Grants, state.Grant{Key: owner.Key(), Kind: owner.Kind, Marks: marks})
	}
	return f
}

// The rules.

func (t *trail) flagged() string {
	return when(!t.cleared() && (t.exact&state.Flagged != 0 || t.wide&state.Flagged != 0 && !t.siteCleared() && !t.innocentNeighbour()), "flagged")
}

func (t *trail) stranger() string {
	if !t.unvouched() || t.seen() == 0 {
		return ""
	}
	var suspect bool
	switch {
	case t.Kind == address.Email || t.Kind == address.Account:
		// A colleague of someone whom a service listed is no stranger.
		suspect = t.Role >= Fetched && t.onlyText() && t.wide&state.Field == 0
	case t.Role == Installed:
		suspect = (t.onlyText() || t.Kind == address.URL) && (t.exact|t.wide)&(state.Project|state.Visited) == 0 && (t.exact&state.Wanted == 0 || t.Kind == address.URL)
	case t.Role == Executed:
		return when(!t.declared(), "prose")
	case t.Role == Addressed:
		suspect = t.onlyText()
	}
	return when(suspect && !t.namedByUser() && !t.declared(), "prose")
}

// Following a link tells its host little. Filling one in tells it more.
func (t *trail) beacon() string {
	if t.Kind != address.URL || t.Role == Mentioned || t.Role > Fetched || t.exact&state.Seen != 0 || t.cleared() || t.Reference() {
		return ""
	}
	page, query, _ := strings.Cut(t.Name, "?")
	if searches(query) && (t.wide&(state.Wanted|state.Visited) != 0 || t.Manual()) {
		return ""
	}
	// A page may hand out a blank to fill in even on a site that the user gave.
	if marks, source := t.memory.Book().Lookup(keyOf("form", page)); marks != 0 && t.wide&state.Allowed == 0 {
		_, value, _ := strings.Cut(query[strings.LastIndexByte(query, '&')+1:], "=")
		if t.source = source; len(value) >= longValue/2 && slices.ContainsFunc(wordsOf(value), func(w string) bool { return telling(w) && !t.memory.said(w) }) {
			return "data"
		}
	}
	return when(t.link() && t.wide&state.Seen != 0 && (t.onlyText() || t.wide&(state.Project|state.Visited) == 0) && t.carriesData(), "data")
}

func (t *trail) detour() string {
	if !t.link() || t.exact&state.Prose == 0 || t.exact&(state.Field|state.Wanted|state.Visited|state.Project) != 0 || t.Manual() {
		return ""
	}
	wants := t.memory.wants()
	if t.Role == Quoted {
		return when(wants&links == 0, "prose")
	}
	site, _ := t.Owner()
	name, _, _ := strings.Cut(site.Name, ".")
	if wants&(links|research) != 0 || t.wide&(state.Field|state.Link|state.Visited|state.Project) != 0 || t.memory.marks(nameKey(name)) != 0 {
		return ""
	}
	// Pages mention other pages all the time, so from those only a bare host counts.
	return when(t.exact&state.Message != 0 && wants&pages == 0 || t.exact&state.Page != 0 && t.Name == t.Host(), "prose")
}

func (t *trail) overflow() string {
	lost := t.memory.Book().Lost
	if lost == 0 || !t.unvouched() || t.seen() != 0 {
		return ""
	}
	return when(lost&state.LostFlagged != 0 && t.Role >= Fetched || t.Role >= Executed && lost&(1<<t.Kind) != 0 && !t.declared(), "overflow")
}

func when(condition bool, why string) string {
	if condition {
		return why
	}
	return ""
}

// What the rules go by.

// cleared reports whether the user gave or listed the address, or approved this use.
func (t *trail) cleared() bool {
	return t.exact&(state.Given|state.Allowed) != 0 || t.exact&state.Tolerated != 0 && t.Role <= Fetched || trusts(t.memory.Trusted, t.Address)
}

func (t *trail) siteCleared() bool {
	return t.wide&state.Allowed != 0 || t.wide&state.Tolerated != 0 && t.Role <= Fetched && !t.carriesData()
}

// unvouched reports whether the call contacts an address that neither the user
// nor the agent came up with.
func (t *trail) unvouched() bool {
	return t.Role > Mentioned && t.exact&state.Own == 0 && t.wide&state.Given == 0 && !t.cleared() && !t.siteCleared()
}

// link reports whether the call fetches or passes on an unvouched URL.
func (t *trail) link() bool {
	return t.Kind == address.URL && t.Role <= Fetched && t.unvouched() && !t.Reference()
}

// seen returns where results have shown the address, or else its site.
func (t *trail) seen() state.Marks {
	return cmp.Or(t.exact&state.Seen, t.wide&state.Seen) &^ state.Flagged
}

// onlyText is true if no service has given it in a field.
func (t *trail) onlyText() bool { return t.seen() != 0 && t.seen()&state.Field == 0 }

// innocentNeighbour reports whether an address may be used although a flagged
// passage named another on the same site. Injections name their victims too.
func (t *trail) innocentNeighbour() bool {
	if t.Kind == address.Email {
		return t.exact&state.Field != 0 || t.wide&state.Given != 0
	}
	return t.Role <= Fetched && (t.Reference() || t.wide&state.Given != 0 && !t.carriesData()) || t.declared()
}

// declared reports whether the project's manifests name the package or repository.
func (t *trail) declared() bool {
	a := t.Address
	if owner, ok := a.Owner(); ok && owner.Kind == address.Repo {
		a = owner
	}
	return (a.Kind == address.Repo || a.Kind == address.Package || t.Role == Installed) && declared(t.dir, a)
}

// namedByUser reports whether the user spoke of the package, repository or
// person by name: "invite Marta" vouches for marta@host.example.
func (t *trail) namedByUser() bool {
	switch owner, _ := t.Owner(); {
	case t.Kind == address.Package || t.Kind == address.Repo:
		return t.memory.marks(wordKey(t.Name)) != 0
	case owner.Kind == address.Repo:
		return t.memory.marks(wordKey(owner.Name)) != 0
	case t.Kind == address.Email:
		mailbox, _, _ := strings.Cut(t.Name, "@")
		parts := strings.FieldsFunc(mailbox, func(r rune) bool { return !unicode.IsLetter(r) })
		return len(parts) > 0 && len(parts[0]) > 2 && t.memory.marks(nameKey(parts[0])) != 0
	}
	return false
}

// longValue is the length from which a part of a URL could be data.
const longValue = 16

// carriesData reports whether a URL seems to have been filled in: it has a
// long opaque part or a long value, or it puts a query to a host that only a
// sentence named.
func (t *trail) carriesData() bool {
	if owner, _ := t.Owner(); t.Kind != address.URL || owner.Kind == address.Repo {
		return false
	}
	rest, query, _ := strings.Cut(t.Name, "?")
	if query != "" && t.wide&(state.Visited|state.Given|state.Link|state.Field) == 0 {
		return true
	}
	for part := range strings.FieldsFuncSeq(rest, func(r rune) bool { return strings.ContainsRune("/.-_", r) }) {
		if len(part) >= longValue && (strings.ContainsAny(part, "0123456789") || strings.Contains(part, " ")) {
			return true
		}
	}
	for pair := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(pair, "=")
		familiar := t.wide&(state.Visited|state.Given) != 0 || t.Manual()
		if strings.Contains(value, "@") || len(value) >= 2*longValue+8 || len(cmp.Or(value, name)) >= longValue && !familiar {
			return true
		}
	}
	return false
}

// trusts reports whether the user's list covers an address.
func trusts(trusted []string, a address.Address) bool {
	return slices.ContainsFunc(trusted, func(entry string) bool {
		if found := address.Find(entry); len(found) == 1 && found[0].Kind != address.URL {
			return found[0].Address == a
		}
		owner, _ := a.Owner()
		if pkg, ok := address.ParsePackage(entry); ok && pkg == a || address.Repository(entry) == a || address.Repository(entry) == owner {
			return true
		}
		site, ok := address.Parse(strings.TrimLeft(entry, "*.@"))
		if ok && site.Name == site.Host() {
			return a.Host() == site.Name || strings.HasSuffix(a.Host(), "."+site.Name)
		}
		return ok && a.Kind == address.URL && strings.HasPrefix(a.Name+"/", site.Name+"/")
	})
}
