package ruleset

import (
	"iter"

	"centinela.example/centinela-pipe/matcher/internal/prefilter"
)

// patterns describes the enabled rules to the prefilter.
func (s *Set) patterns() (patterns []prefilter.Pattern) {
	for i := range s.Rules {
		r := &s.Rules[i]
		if r.Disabled {
			continue
		}
		p := prefilter.Pattern{Steps: make([]prefilter.Step, len(r.Steps)), Anchor: r.Anchor, MaxGap: r.MaxGap, Margin: unlessReach}
		for j := range r.Steps {
			if p.Steps[j].Longest = r.Steps[j].Longest; !r.Steps[j].Any {
				p.Steps[j].Terms = s.terms(&r.Steps[j])
			}
		}
		patterns = append(patterns, p)
	}
	return patterns
}

// terms yields every term that a step lists or has a concept of.
func (s *Set) terms(step *Step) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for _, term := range step.Terms {
			if !yield(term) {
				return
			}
		}
		if step.Concepts.Empty() {
			return
		}
		for term := range uint32(len(s.Lex.SetOf)) {
			if step.Concepts.Meets(s.Lex.Concepts(term)) && !yield(term) {
				return
			}
		}
	}
}
