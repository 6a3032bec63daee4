package matcher

import (
	"cmp"
	"slices"
	"sync"

	"centinela.example/centinela-pipe/matcher/internal/automaton"
	"centinela.example/centinela-pipe/matcher/internal/builtin"
	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/ruleset"
)

// Rules is a compiled set of rules with the lexicon that they draw on. It never
// changes, and is safe for concurrent use.
type Rules struct {
	set       *ruleset.Set
	list      []Rule
	reference func() *automaton.Reference
	scanners  sync.Pool // for Find
}

// A Rule describes one rule.
type Rule struct {
	ID       string
	Category string
	// Summary says in a sentence what the rule finds, and SummaryES says it
	// in Spanish. Either may be empty in a user's rule.
	Summary, SummaryES string
	// Weight is the score, from 0 to 1, of a passage with no other evidence.
	Weight   float64
	Disabled bool
	// File and Line say where the rule is defined.
	File string
	Line int
}

// A File is the name and content of a rule file, which docs/rules.md describes.
// The name appears in errors.
type File struct {
	Name string
	Data []byte
}

var builtinRules = sync.OnceValue(func() *Rules {
	set, err := builtin.Load()
	if err != nil {
		panic("matcher: the built-in rules are damaged: " + err.Error())
	}
	return newRules(set)
})

// Builtin returns the rules that ship with the package.
func Builtin() *Rules { return builtinRules() }

// Compile returns the rules of files alone. They may use the built-in concepts.
// An error names the file and line at fault.
func Compile(files ...File) (*Rules, error) {
	return compile(&ruleset.Set{Lex: Builtin().set.Lex}, files)
}

// With returns r with files applied in order. A file can add, disable and
// reweigh rules, and allow phrases. An error names the file and line at fault,
// and its method Spanish() string says the same in Spanish.
func (r *Rules) With(files ...File) (*Rules, error) {
	if len(files) == 0 {
		return r, nil
	}
	return compile(r.set, files)
}

func compile(base *ruleset.Set, files []File) (*Rules, error) {
	sources := make([]ruleset.Source, len(files))
	for i, f := range files {
		sources[i] = ruleset.Source(f)
	}
	set, err := ruleset.Compile(lexicon.NewBuilder(base.Lex), base, sources)
	if err != nil {
		return nil, err
	}
	return newRules(set), nil
}

func newRules(set *ruleset.Set) *Rules {
	r := &Rules{set: set, list: make([]Rule, len(set.Rules))}
	for i := range r.list {
		r.list[i] = Rule(set.Describe(i))
	}
	r.reference = sync.OnceValue(func() *automaton.Reference {
		return automaton.NewReference(set.Lex.Patterns(), len(set.Lex.SetOf))
	})
	return r
}

// List returns the rules in the order of their definitions, disabled ones too.
func (r *Rules) List() []Rule { return slices.Clone(r.list) }

// Concepts returns the names of the lexicon's concepts. A concept's number is
// its index.
func (r *Rules) Concepts() []string { return slices.Clone(r.set.Lex.Names) }

// Classes groups the lexicon's terms by their concepts. It returns the class of
// each [Word.Term] or [Phrase.Term], which must not be changed, and the numbers
// of each class's concepts. Class 0 has none.
func (r *Rules) Classes() (ofTerm []uint16, concepts [][]uint8) {
	var all []uint8
	concepts = make([][]uint8, len(r.set.Lex.Sets))
	for i := range concepts {
		start := len(all)
		all = r.set.Lex.Sets[i].Append(all)
		concepts[i] = slices.Clip(all[start:])
	}
	return r.set.Lex.SetOf, concepts
}

// A Hit is a place where a rule holds.
type Hit struct {
	Rule *Rule
	// Start and End are byte offsets into the text as it was written.
	Start, End int64
}

// Find returns the hits in text, ordered by their starts.
func (r *Rules) Find(text []byte) []Hit {
	f, _ := r.scanners.Get().(*finder)
	if f == nil {
		f = new(finder)
		f.scanner = r.NewScanner(Words, nil, f.visit)
	}
	defer r.scanners.Put(f)
	_, _ = f.scanner.Write(text) // it never fails
	f.scanner.Finish()
	hits := f.hits
	f.hits = nil
	slices.SortFunc(hits, func(a, b Hit) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End), cmp.Compare(a.Rule.ID, b.Rule.ID))
	})
	return slices.Compact(hits)
}

type finder struct {
	scanner *Scanner
	hits    []Hit
}

func (f *finder) visit(w *Window) {
	for _, m := range w.Matches() {
		start, end := w.Span(m.First, m.End)
		f.hits = append(f.hits, Hit{m.Rule, start, end})
	}
}

// An Example is one of the texts that a rule's definition gives, and how the
// rule fared on it.
type Example struct {
	Rule    *Rule
	Line    int // in Rule.File
	Text    string
	Hostile bool // the rule should find it
	Found   bool
}

// Examples tries each enabled rule on its own examples.
func (r *Rules) Examples() []Example {
	var examples []Example
	for i := range r.list {
		rule := &r.list[i]
		if rule.Disabled {
			continue
		}
		r.set.Examples(i, func(text string, line int, hostile bool) {
			found := slices.ContainsFunc(r.Find([]byte(text)), func(h Hit) bool { return h.Rule == rule })
			examples = append(examples, Example{rule, line, text, hostile, found})
		})
	}
	return examples
}
