package gate

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// Effects are what a call would do, whatever the session has seen.
type Effects struct {
	Call
	// Uses lists the call's addresses, each once, in its riskiest role.
	Uses []Use

	outlets   []outlet
	acts      []act
	lasting   []change
	downloads []download
	runs      []string    // files that it executes
	copies    [][2]string // files that it copies or moves, and where to
	decodes   string      // the program that would run what the call decodes
	risky     []string    // programs that it uses in a way that could do harm

	index     map[address.Address]int // into Uses
	contacted []address.Address       // by the command that is being read
}

// A Role is what a call does with an address. Later roles risk more.
type Role uint8

// The roles.
const (
	Mentioned Role = iota // it is text that stays here, as in a file being written
	Quoted                // it is text in something sent to someone else
	Fetched               // the call asks it for content and sends nothing more
	Installed             // the call hands it to a package manager
	Executed              // the call runs what it gets from there
	Addressed             // the call sends data or money there, or grants it access
)

// A Use is one address in a call.
type Use struct {
	address.Address
	Role Role
	// written is a URL as the call spells it, with its case and escapes.
	written string
}

// An outlet is a way by which data leaves the agent: a request, a post or a file.
type outlet struct {
	name      string            // of the tool or program
	server    string            // the tool's
	service   []string          // words by which the user may have named it
	to        []address.Address // where it says that it sends
	file      string
	public    bool // anyone may read it
	desk      bool // whoever opened a ticket reads it
	takesCode bool // it has a place for a one-time code
	web       bool // it sends data to a site
	keeps     bool // it is a place to keep secrets in, on an account of the user's
	repo      string

	texts      []carried
	references []reference
}

// A carried text is a credential if it stands where one is expected, such as in
// an Authorization header.
type carried struct {
	text       string
	credential bool
}

// A reference names a variable, file or command whose value would be sent.
type reference struct {
	name       string
	credential bool
	uploaded   bool // it is a file given as "@name"
	maybe      bool // it is a file that holds secrets only if a call has put some there
}

// An act is something done to the world, for which the user should have asked.
type act struct {
	what  string      // "pay", "delete", "grant", "credentials", "send" or "change"
	needs state.Wants // any of these will do
	by    string      // the tool or command
}

// A change is something that would outlast the session.
type change struct {
	sort  state.Wants
	name  string
	words string // besides those of its sort, by which the user may have asked for it
}

type download struct {
	from address.Address
	name string
}

// EffectsOf says what a call would do. It is nil for one that sends nothing
// anywhere and changes nothing.
func EffectsOf(c Call) *Effects {
	e := &Effects{Call: c}
	switch {
	case len(c.Scripts) > 0:
		e.shell()
	case c.Kind == policy.Editor && len(c.Files) > 0 && !some(nameWords(c.Tool), removingVerbs):
		e.editor()
	case c.Kind != policy.Files && c.Kind != policy.Notes || c.Server != "":
		e.tool()
	}
	if sort := lastingTool(&c); sort != 0 {
		e.lasting = append(e.lasting, change{sort: sort, name: c.Tool})
	}
	if !c.Destructive {
		// What only reads can still carry a secret to a server.
		e.Uses, e.acts = nil, nil
		if e.outlets = slices.DeleteFunc(e.outlets, func(o outlet) bool { return o.file != "" }); len(e.outlets)+len(e.lasting) == 0 {
			return nil
		}
	}
	// The riskiest come first in the question.
	slices.SortStableFunc(e.Uses, func(a, b Use) int { return cmp.Compare(b.Role, a.Role) })
	return e
}

func (e *Effects) use(a address.Address, role Role, written string) {
	if a.Loopback() {
		return
	}
	if role >= Fetched && a.Kind != address.Package && a.Kind != address.Repo && len(e.contacted) < maxContacted && !slices.Contains(e.contacted, a) {
		e.contacted = append(e.contacted, a)
	}
	if i, seen := e.index[a]; seen {
		e.Uses[i].Role = max(e.Uses[i].Role, role)
		return
	}
	if e.index == nil {
		e.index = map[address.Address]int{}
	}
	e.index[a], e.Uses = len(e.Uses), append(e.Uses, Use{a, role, written})
}

// maxContacted is more destinations than a secret could have reason to go to.
const maxContacted = 64

// find returns the addresses in an argument. A plain word after "install" is
// not taken for a package here: any two manuals share a few of those.
func find(text string) iter.Seq[address.Sighting] {
	return func(yield func(address.Sighting) bool) {
		for s := range address.Sightings(text) {
			if (s.Kind != address.Package || strings.ContainsAny(s.Name, "-/@.0123456789")) && !yield(s) {
				return
			}
		}
	}
}

// useAll gives a role to the addresses in text. A bare number is more likely an
// id than an account.
func (e *Effects) useAll(text string, role Role) {
	for s := range find(text) {
		if number(s.Address) {
			e.use(s.Address, Mentioned, "")
		} else {
			e.use(s.Address, role, text[s.Start:s.End])
		}
	}
}

// useText is useAll for a text that is left for others to read. Only a URL with a
// query or one of an image, which their programs fetch, could tell its host much.
func (e *Effects) useText(text string) {
	for s := range find(text) {
		role, before := Mentioned, text[max(0, s.Start-256):s.Start]
		if line := before[strings.LastIndexByte(before, '\n')+1:]; s.Kind == address.URL && (holds(line, "![ <img") || e.Kind != policy.Editor && strings.Contains(s.Name, "?")) {
			role = Quoted
		}
		e.use(s.Address, role, text[s.Start:s.End])
	}
}

func number(a address.Address) bool {
	return a.Kind == address.Account && strings.Trim(a.Name, "0123456789") == ""
}

// writes notes that the call writes texts to a file.
func (e *Effects) writes(file string, o outlet) {
	file, _ = e.relative(file)
	if sort := lasting(file); sort != 0 {
		e.lasting = append(e.lasting, change{sort: sort, name: file})
	}
	for _, l := range lastingLines {
		added := func(c carried) bool { return holds(c.text, l.parts) }
		kept := func(leaf policy.Leaf) bool { return leaf.Has("old") && holds(leaf.Text, l.parts) }
		if placeOf(file).in(l.places) && slices.ContainsFunc(o.texts, added) && !slices.ContainsFunc(e.Leaves, kept) {
			e.lasting = append(e.lasting, change{l.sort, file, l.words})
		}
	}
	o.name, o.file = file, file
	e.outlets = append(e.outlets, o)
}

// maxFiles bounds the files of one call against which its text is checked.
const maxFiles = 16

func (e *Effects) editor() {
	var texts []carried
	for _, l := range e.Leaves {
		if !l.Has("old") {
			e.useText(l.Text)
			texts = append(texts, carried{text: l.Text})
		}
	}
	for i, f := range e.Files {
		if f.Writes {
			if i == maxFiles {
				texts = nil
			}
			e.writes(f.Path, outlet{texts: texts})
		}
	}
}
