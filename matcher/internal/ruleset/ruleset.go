// Package ruleset compiles rule files against a lexicon, and finds where the
// rules hold in a list of words.
package ruleset

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"centinela.example/centinela-pipe/matcher/internal/bilingual"
	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/prefilter"
	"centinela.example/centinela-pipe/matcher/internal/rulefile"
)

// A Set is compiled rules with the lexicon that they use.
type Set struct {
	Lex   *lexicon.Lexicon
	Rules []Rule
	// The rules to try where a term stands are Triggers[TriggerAt[term]:TriggerAt[term+1]].
	TriggerAt []uint32
	Triggers  []uint32
	Prefilter prefilter.Rules
}

// A Rule holds where its steps follow one another with at most MaxGap words
// between each two.
type Rule struct {
	ID, Category       string
	Summary, SummaryES string
	Weight             float64
	Disabled           bool

	Steps  []Step
	Unless Step
	MaxGap int
	Anchor int // the rarest step

	File            string
	Line            int
	Hostile, Benign []rulefile.Text
}

// A Step accepts the terms that it lists, and any term of its concepts.
type Step struct {
	Concepts lexicon.Set
	Terms    []uint32  // sorted
	Filter   [8]uint64 // a bit for each of Terms, by its low bits
	// Any accepts every word that Before follows.
	Any    bool
	Before string
	// Longest is how many words its longest term has.
	Longest int
}

func (s *Step) accepts(lex *lexicon.Lexicon, term uint32) bool {
	return s.Concepts.Meets(lex.Concepts(term)) || s.Filter[term/64%8]>>(term%64)&1 != 0 && s.lists(term)
}

func (s *Step) lists(term uint32) bool {
	_, listed := slices.BinarySearch(s.Terms, term)
	return listed
}

// A Source is a rule file's name and content.
type Source struct {
	Name string
	Data []byte
}

// Compile returns the rules of base with the sources applied in order. It adds their terms
// to b and finishes it.
func Compile(b *lexicon.Builder, base *Set, sources []Source) (*Set, error) {
	rules := base.Rules
	c := compiler{b: b, rules: slices.Clone(rules), index: map[string]int{}}
	for i, r := range rules {
		c.index[r.ID] = i
	}
	for _, source := range sources {
		file, err := rulefile.Parse(source.Name, source.Data)
		if err != nil {
			return nil, err
		}
		c.name = source.Name
		if err := c.apply(file); err != nil {
			return nil, err
		}
	}
	s := &Set{Lex: b.Finish(), Rules: c.rules}
	for i := len(rules); i < len(s.Rules); i++ {
		s.Rules[i].Anchor = s.rarest(s.Rules[i].Steps)
	}
	s.measure(s.Rules[len(rules):])
	s.link()
	s.Prefilter = prefilter.NewRules(s.Lex, s.patterns())
	return s, nil
}

type compiler struct {
	b     *lexicon.Builder
	rules []Rule
	index map[string]int
	name  string // of the file being applied
}

func (c *compiler) apply(file *rulefile.File) error {
	for _, r := range file.Rules {
		if err := c.add(r); err != nil {
			return err
		}
	}
	for _, id := range file.Disable {
		r, err := c.find(id)
		if err != nil {
			return err
		}
		r.Disabled = true
	}
	for _, w := range file.Weights {
		r, err := c.find(w.Rule)
		if err != nil {
			return err
		}
		r.Weight = w.Value
	}
	for _, text := range file.Allow {
		if err := c.b.Allow(text.Value); err != nil {
			return rulefile.Errorf(c.name, text.Line, "cannot allow %.200q: %w", "no se puede permitir %.200q: %w", text.Value, err)
		}
	}
	return nil
}

func (c *compiler) find(id rulefile.Text) (*Rule, error) {
	if i, ok := c.index[id.Value]; ok {
		return &c.rules[i], nil
	}
	return nil, rulefile.Errorf(c.name, id.Line, "there is no rule %q; `centinela-pipe rules list` names them all",
		"no existe la regla %q; `centinela-pipe rules list` las muestra todas", id.Value)
}

func (c *compiler) add(from rulefile.Rule) (err error) {
	if i, taken := c.index[from.ID.Value]; taken {
		return rulefile.Errorf(c.name, from.ID.Line, "rule %s is already defined at %s:%d; choose another id", "la regla %s ya está definida en %s:%d; elige otro id", from.ID.Value, c.rules[i].File, c.rules[i].Line)
	}
	r := Rule{
		ID: from.ID.Value, Category: from.Category, Summary: from.Summary, SummaryES: from.SummaryES, Weight: from.Weight,
		MaxGap: from.MaxGap, File: c.name, Line: from.ID.Line, Hostile: from.Hostile, Benign: from.Benign,
		Steps: make([]Step, len(from.Sequence)),
	}
	for i, choices := range from.Sequence {
		if r.Steps[i], err = c.step(choices); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(r.Steps, func(s Step) bool { return !s.Any }) {
		return rulefile.Errorf(c.name, r.Line, "rule %s would match any text: one of its steps must be without *",
			"la regla %s coincidiría con cualquier texto: alguno de sus pasos debe ir sin *", r.ID)
	}
	if r.Unless, err = c.step(from.Unless); err != nil {
		return err
	}
	c.index[r.ID] = len(c.rules)
	c.rules = append(c.rules, r)
	return nil
}

func (c *compiler) step(choices []rulefile.Text) (s Step, err error) {
	for _, choice := range choices {
		if err := c.choose(&s, choice.Value); err != nil {
			return s, rulefile.Errorf(c.name, choice.Line, "cannot match %q: %w", "no se puede buscar %q: %w", choice.Value, err)
		}
	}
	slices.Sort(s.Terms)
	s.Terms = slices.Compact(s.Terms)
	return s, nil
}

func (c *compiler) choose(s *Step, choice string) error {
	if rest, ok := strings.CutPrefix(choice, "*"); ok && !strings.ContainsFunc(rest, unicode.IsLetter) {
		s.Any, s.Before = true, rest
		return nil
	}
	if name, ok := strings.CutPrefix(choice, "$"); ok {
		concept := c.b.Concept(name)
		if concept < 0 {
			return bilingual.Errorf("there is no concept %q; `centinela-pipe rules list --concepts` names them all",
				"no existe el concepto %q; `centinela-pipe rules list --concepts` los muestra todos", name)
		}
		s.Concepts.Add(concept)
		return nil
	}
	texts, err := lexicon.Expand(choice)
	for _, text := range texts {
		term, err := c.b.Term(text)
		if err != nil {
			return err
		}
		c.b.Flag(term, lexicon.Listed)
		s.Terms = append(s.Terms, term)
		s.Filter[term/64%8] |= 1 << (term % 64)
	}
	return err
}

// rarest returns the step that text is least likely to hold, going by how
// quickly words get rarer as they get longer.
func (s *Set) rarest(steps []Step) (anchor int) {
	least := math.Inf(1)
	for i, step := range steps {
		sum := 0.0
		for term := range s.terms(&step) {
			sum += math.Ldexp(1, -int(s.Lex.Size[term]))
		}
		if sum < least && !step.Any {
			least, anchor = sum, i
		}
	}
	return anchor
}

// measure fills in Longest for each step of rules.
func (s *Set) measure(rules []Rule) {
	words := make([]uint8, len(s.Lex.Size)) // by term; 0 for a word
	for _, p := range s.Lex.Phrases {
		words[p.Term] = uint8(p.Words)
	}
	for _, r := range rules {
		for i := range r.Steps {
			step := &r.Steps[i]
			step.Longest = 1
			for term := range s.terms(step) {
				step.Longest = max(step.Longest, int(words[term]))
			}
		}
	}
}

// link lists, for each term, the rules whose anchor accepts it.
func (s *Set) link() {
	bySet, byTerm := make([][]uint32, len(s.Lex.Sets)), map[uint32][]uint32{}
	for i, r := range s.Rules {
		if r.Disabled {
			continue
		}
		anchor := r.Steps[r.Anchor]
		for n, set := range s.Lex.Sets {
			if anchor.Concepts.Meets(&set) {
				bySet[n] = append(bySet[n], uint32(i))
			}
		}
		for _, term := range anchor.Terms {
			if !anchor.Concepts.Meets(s.Lex.Concepts(term)) {
				byTerm[term] = append(byTerm[term], uint32(i))
			}
		}
	}
	at, flags := make([]uint32, len(s.Lex.SetOf)+1), s.Lex.Flags
	var triggers []uint32
	for term, set := range s.Lex.SetOf {
		triggers = append(triggers, bySet[set]...)
		if flags[term]&lexicon.Listed != 0 {
			triggers = append(triggers, byTerm[uint32(term)]...)
		}
		at[term+1] = uint32(len(triggers))
		flags[term] &^= lexicon.Anchor
		if at[term+1] > at[term] {
			flags[term] |= lexicon.Anchor
		}
	}
	s.TriggerAt, s.Triggers = at, triggers
}
