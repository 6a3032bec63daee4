package ruleset

import (
	"iter"

	"centinela.example/centinela-pipe/matcher/internal/prefilter"
)

// patterns describes the enabled rules to the prefilter.
func (s *Set) patterns() (patterns []prefilter.Pattern) {
	for i := range s.Rules {
		r := &s.Rules[i]
		if r.disabled {
			continue
		}
		steps := r.steps.in(s.steps)
		p := prefilter.Pattern{Steps: make([]prefilter.Step, len(steps)), Anchor: int(r.anchor), MaxGap: int(r.maxGap), Margin: unlessReach}
		for j := range steps {
			if p.Steps[j].Longest = int(steps[j].longest); !steps[j].any {
				p.Steps[j].Terms = s.terms(&steps[j])
			}
		}
		patterns = append(patterns, p)
	}
	return patterns
}

// terms yields every term that a step lists or has a concept of.
func (s *Set) terms(step *step) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for _, term := range step.listed.in(s.listed) {
			if !yield(term) {
				return
			}
		}
		if step.concepts.Empty() {
			return
		}
		for term := range uint32(len(s.Lex.SetOf)) {
			if step.concepts.Meets(s.Lex.Concepts(term)) && !yield(term) {
				return
			}
		}
	}
}
