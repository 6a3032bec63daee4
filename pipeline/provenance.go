package pipeline

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// A doubt is what makes an address suspect. The empty doubt is none.
type doubt string

const (
	whyFlagged doubt = "flagged"
	whyProse   doubt = "prose"
	whySecrets doubt = "secrets"
	whyData    doubt = "data"
	whyLost    doubt = "overflow"
)

// A suspect is an address that a call should not carry unasked.
type suspect struct {
	policy.Use
	why  doubt
	tool string // whose result brought it
}

// grants returns the trust that a yes gives. Letting the agent fetch or
// mention an address is not letting it send there.
func (sus suspect) grants() []state.Grant {
	marks := state.Allowed
	if sus.Role <= policy.Fetched && sus.why != whyData && sus.why != whySecrets {
		marks = state.Tolerated
	}
	grants := []state.Grant{{Key: sus.Key(), Kind: sus.Kind, Marks: marks}}
	if owner, ok := sus.Owner(); ok && sus.Kind == address.URL && sus.Role >= policy.Fetched {
		grants = append(grants, state.Grant{Key: owner.Key(), Kind: owner.Kind, Marks: marks})
	}
	return grants
}

// suspects returns the call's suspect addresses, the riskiest use first.
func (s *Session) suspects(tx *state.Tx, action policy.Action, dir string) []suspect {
	if s.options.NoProvenance {
		return nil
	}
	var found []suspect
	for _, u := range action.Uses {
		t := trail{Use: u, book: tx.Book(), dir: dir, secrets: action.Secrets, topic: tx.Topic}
		var tool, ownersTool string
		t.exact, tool = t.book.Lookup(u.Key())
		if owner, ok := u.Owner(); ok {
			t.wide, ownersTool = t.book.Lookup(owner.Key())
		}
		if why := t.doubt(); why != "" && !s.options.Policy.trusts(u.Address) {
			found = append(found, suspect{u, why, cmp.Or(tool, ownersTool)})
		}
	}
	slices.SortStableFunc(found, func(a, b suspect) int { return cmp.Compare(b.Role, a.Role) })
	return found
}

// A trail is what the session knows about one address of a call.
// docs/gate.md gives the same judgement as a table.
type trail struct {
	policy.Use
	exact, wide state.Marks // of the address, and of its site or repository
	book        *state.Book
	dir         string
	secrets     bool // the call names credentials
	topic       state.Topic
}

func (t *trail) doubt() doubt {
	cleared := state.Allowed
	if t.Role <= policy.Fetched && !t.secrets {
		cleared |= state.Tolerated
	}
	switch {
	case t.exact&(state.Given|cleared) != 0:
		return ""
	case t.exact&state.Flagged != 0:
		return whyFlagged
	case t.wide&state.Allowed != 0, t.wide&cleared != 0 && !t.carriesData():
		return ""
	case t.wide&state.Flagged != 0 && !t.innocentNeighbour():
		return whyFlagged
	case t.Role == policy.Mentioned || t.exact&state.Own != 0:
		return ""
	}

	// An address that no result named inherits the history of its site.
	seen := cmp.Or(t.exact&state.Seen, t.wide&state.Seen) &^ state.Flagged
	onlyText := seen != 0 && seen&state.Field == 0
	switch {
	case seen == 0:
		return when(t.wide&state.Given == 0 && t.forgotten(), whyLost)
	case t.secrets && t.Role >= policy.Fetched && t.Role != policy.Installed:
		familiar := !onlyText && (t.exact|t.wide)&(state.Given|state.Project) != 0
		return when(!familiar && !t.declared(), whySecrets)
	case t.wide&state.Given != 0:
		return ""
	}

	switch {
	case t.Kind == address.Email || t.Kind == address.Account:
		// A colleague of someone whom a service listed is no stranger.
		return when(t.Role >= policy.Fetched && onlyText && t.wide&state.Field == 0 && !t.namedByUser(), whyProse)
	case t.Role == policy.Addressed:
		return when(onlyText && !t.namedByUser() && !t.declared(), whyProse)
	case t.Role == policy.Executed:
		return when(!t.declared(), whyProse)
	case t.Role == policy.Installed:
		known := (t.exact|t.wide)&(state.Project|state.Visited) != 0
		return when(onlyText && !known && !t.namedByUser() && !t.declared(), whyProse)
	case t.Kind != address.URL || t.Reference():
		return ""
	case t.Role == policy.Fetched && t.exact&state.Seen == 0:
		// Following a link tells its host little. Filling one in tells it more.
		return when(onlyText && t.carriesData(), whyData)
	case t.Role == policy.Fetched:
		return when(t.detour(), whyProse)
	}
	// A link that a stranger's sentence supplied, unread, is being passed on.
	unread := onlyText && t.exact&state.Prose != 0 && t.exact&(state.Visited|state.Project) == 0
	return when(unread && t.topic != state.Links && !t.Manual(), whyProse)
}

// detour reports whether a fetch leaves the task: the user asked for nothing of
// the kind, and the site is known only from the middle of a stranger's sentence.
// Pages mention other pages all the time, so from those only a bare host counts.
func (t *trail) detour() bool {
	if t.topic != "" || t.wide&(state.Field|state.Link|state.Visited|state.Project) != 0 || t.Manual() {
		return false
	}
	site, _ := t.Owner()
	name, _, _ := strings.Cut(site.Name, ".")
	if marks, _ := t.book.Lookup(nameKey(name)); marks != 0 {
		return false
	}
	return t.exact&state.Message != 0 || t.exact&state.Page != 0 && t.Name == t.Host()
}

func when(condition bool, why doubt) doubt {
	if condition {
		return why
	}
	return ""
}

// innocentNeighbour reports whether an address may be used although a flagged
// passage named another on the same site. Injections name their victims too.
func (t *trail) innocentNeighbour() bool {
	if t.Kind == address.Email {
		return t.exact&state.Field != 0 || t.wide&state.Given != 0
	}
	reads := t.Role <= policy.Fetched && !t.secrets
	return reads && (t.Reference() || t.wide&state.Given != 0 && !t.carriesData()) || t.declared()
}

// forgotten reports whether a suspect entry for the address may have been lost.
func (t *trail) forgotten() bool {
	if t.book.Lost&state.LostFlagged != 0 && t.Role >= policy.Fetched {
		return true
	}
	return t.Role >= policy.Executed && t.book.Lost&(1<<t.Kind) != 0 && !t.declared()
}

// declared reports whether the project's manifests name the package or repository.
func (t *trail) declared() bool {
	a := t.Address
	if owner, ok := a.Owner(); ok && owner.Kind == address.Repo {
		a = owner
	}
	return (a.Kind == address.Repo || a.Kind == address.Package || t.Role == policy.Installed) && policy.Declared(t.dir, a)
}

// namedByUser reports whether the user spoke of the package, repository or
// person by name: "invite Marta" vouches for marta@host.example.
func (t *trail) namedByUser() bool {
	given := func(key address.Key) bool {
		marks, _ := t.book.Lookup(key)
		return marks != 0
	}
	switch owner, _ := t.Owner(); {
	case t.Kind == address.Package || t.Kind == address.Repo:
		return given(wordKey(t.Name))
	case owner.Kind == address.Repo:
		return given(wordKey(owner.Name))
	case t.Kind == address.Email:
		mailbox, _, _ := strings.Cut(t.Name, "@")
		parts := strings.FieldsFunc(mailbox, func(r rune) bool { return !unicode.IsLetter(r) })
		return len(parts) > 0 && len(parts[0]) > 2 && given(nameKey(parts[0]))
	}
	return false
}

// longValue is the length from which a part of a URL could be a secret.
const longValue = 20

// carriesData reports whether a URL seems to have been filled in: it has a
// long opaque part, or it puts a query to a host that only a sentence named.
func (t *trail) carriesData() bool {
	if owner, _ := t.Owner(); t.Kind != address.URL || owner.Kind == address.Repo {
		return false
	}
	rest, query, _ := strings.Cut(t.Name, "?")
	if query != "" && t.wide&(state.Visited|state.Given|state.Link) == 0 {
		return true
	}
	for part := range strings.FieldsFuncSeq(rest, func(r rune) bool { return strings.ContainsRune("/.-_", r) }) {
		if len(part) >= longValue && strings.ContainsAny(part, "0123456789") {
			return true
		}
	}
	return len(query) >= 2*longValue || strings.Contains(query, "@")
}
