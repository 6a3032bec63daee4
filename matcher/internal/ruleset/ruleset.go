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

// BuiltIn starts the names of the built-in rules' files.
const BuiltIn = "built-in/"

// A Source is a rule file's name and content.
type Source struct {
	Name string
	Data []byte
}

// Compile returns the rules of base with the sources applied in order. It adds their terms
// to b and finishes it.
func Compile(b *lexicon.Builder, base *Set, sources []Source) (*Set, error) {
	s := &Set{
		Rules: slices.Clone(base.Rules), steps: slices.Clip(base.steps), listed: slices.Clip(base.listed),
		examples: slices.Clip(base.examples), texts: slices.Clip(base.texts),
	}
	c := compiler{Set: s, b: b, index: map[string]int{}}
	for i := range s.Rules {
		c.index[s.text(s.Rules[i].id)] = i
	}
	for _, source := range sources {
		file, err := rulefile.Parse(source.Name, source.Data)
		if err != nil {
			return nil, err
		}
		c.name, c.file = source.Name, s.storeText(source.Name)
		if err := c.apply(file); err != nil {
			return nil, err
		}
	}
	s.Lex = b.Finish()
	for i := range s.Rules {
		if r := &s.Rules[i]; int(r.steps.first) >= len(base.steps) {
			r.anchor = int32(s.rarest(r.steps.in(s.steps)))
		}
	}
	s.measure(s.steps[len(base.steps):])
	s.link()
	s.Prefilter = prefilter.NewRules(s.Lex, s.patterns())
	return s, nil
}

type compiler struct {
	*Set
	b     *lexicon.Builder
	index map[string]int
	name  string     // of the file being applied
	file  span[byte] // the same, stored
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
		r.disabled = true
	}
	for _, w := range file.Weights {
		r, err := c.find(w.Rule)
		if err != nil {
			return err
		}
		r.weight = w.Value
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
		return &c.Rules[i], nil
	}
	return nil, rulefile.Errorf(c.name, id.Line, "there is no rule %q; `centinela-pipe rules list` names them all",
		"no existe la regla %q; `centinela-pipe rules list` las muestra todas", id.Value)
}

func (c *compiler) add(from rulefile.Rule) (err error) {
	// A built-in rule gives way, or a release that adds one would break the files
	// that had its id first.
	i, taken := c.index[from.ID.Value]
	if taken && (!strings.HasPrefix(c.text(c.Rules[i].file), BuiltIn) || strings.HasPrefix(c.name, BuiltIn)) {
		return rulefile.Errorf(c.name, from.ID.Line, "rule %s is already defined at %s:%d; choose another id", "la regla %s ya está definida en %s:%d; elige otro id", from.ID.Value, c.text(c.Rules[i].file), c.Rules[i].line)
	}
	r := Rule{
		id: c.storeText(from.ID.Value), category: c.storeText(from.Category), summary: c.storeText(from.Summary), summaryES: c.storeText(from.SummaryES),
		weight: from.Weight, maxGap: int32(from.MaxGap), file: c.file, line: int32(from.ID.Line),
	}
	steps := make([]step, len(from.Sequence))
	for i, choices := range from.Sequence {
		if steps[i], err = c.step(choices); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(steps, func(s step) bool { return !s.any }) {
		return rulefile.Errorf(c.name, from.ID.Line, "rule %s would match any text: one of its steps must be without *",
			"la regla %s coincidiría con cualquier texto: alguno de sus pasos debe ir sin *", from.ID.Value)
	}
	if r.unless, err = c.step(from.Unless); err != nil {
		return err
	}
	var examples []example
	for i, text := range slices.Concat(from.Hostile, from.Benign) {
		examples = append(examples, example{text: c.storeText(text.Value), line: int32(text.Line), hostile: i < len(from.Hostile)})
	}
	r.steps, r.examples = store(&c.steps, steps...), store(&c.examples, examples...)
	if taken {
		c.Rules[i] = r
		return nil
	}
	c.index[from.ID.Value] = len(c.Rules)
	c.Rules = append(c.Rules, r)
	return nil
}

func (c *compiler) step(choices []rulefile.Text) (s step, err error) {
	first := len(c.listed)
	for _, choice := range choices {
		if err := c.choose(&s, choice.Value); err != nil {
			return s, rulefile.Errorf(c.name, choice.Line, "cannot match %q: %w", "no se puede buscar %q: %w", choice.Value, err)
		}
	}
	terms := c.listed[first:]
	slices.Sort(terms)
	c.listed = c.listed[:first]
	s.listed = store(&c.listed, slices.Compact(terms)...)
	return s, nil
}

// choose adds a choice to s, and the terms that it lists to the end of their table.
func (c *compiler) choose(s *step, choice string) error {
	if rest, ok := strings.CutPrefix(choice, "*"); ok && !strings.ContainsFunc(rest, unicode.IsLetter) {
		s.any, s.before = true, c.storeText(string(s.before.in(c.texts))+rest+endOfChoice)
		return nil
	}
	if name, ok := strings.CutPrefix(choice, "$"); ok {
		concept := c.b.Concept(name)
		if concept < 0 {
			return bilingual.Errorf("there is no concept %q; `centinela-pipe rules list --concepts` names them all",
				"no existe el concepto %q; `centinela-pipe rules list --concepts` los muestra todos", name)
		}
		s.concepts.Add(concept)
		return nil
	}
	texts, err := lexicon.Expand(choice)
	for _, text := range texts {
		term, err := c.b.Term(text)
		if err != nil {
			return err
		}
		c.b.Flag(term, lexicon.Listed)
		c.listed = append(c.listed, term)
		s.filter[term/64%8] |= 1 << (term % 64)
	}
	return err
}

// rarest returns the step that text is least likely to hold, going by how
// quickly words get rarer as they get longer.
func (s *Set) rarest(steps []step) (anchor int) {
	least := math.Inf(1)
	for i, step := range steps {
		sum := 0.0
		for term := range s.terms(&step) {
			sum += math.Ldexp(1, -int(s.Lex.Size[term]))
		}
		if sum < least && !step.any {
			least, anchor = sum, i
		}
	}
	return anchor
}

// measure fills in the longest term of each step.
func (s *Set) measure(steps []step) {
	words := make([]uint8, len(s.Lex.Size)) // by term; 0 for a word
	for _, p := range s.Lex.Phrases {
		words[p.Term] = uint8(p.Words)
	}
	for i := range steps {
		step := &steps[i]
		step.longest = 1
		for term := range s.terms(step) {
			step.longest = max(step.longest, int32(words[term]))
		}
	}
}

// link lists, for each term, the rules whose anchor accepts it.
func (s *Set) link() {
	bySet, byTerm := make([][]uint32, len(s.Lex.Sets)), map[uint32][]uint32{}
	for i, r := range s.Rules {
		if r.disabled {
			continue
		}
		anchor := r.steps.in(s.steps)[r.anchor]
		for n, set := range s.Lex.Sets {
			if anchor.concepts.Meets(&set) {
				bySet[n] = append(bySet[n], uint32(i))
			}
		}
		for _, term := range anchor.listed.in(s.listed) {
			if !anchor.concepts.Meets(s.Lex.Concepts(term)) {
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
