package matcher

import (
	"iter"

	"centinela.example/centinela-pipe/matcher/internal/prefilter"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// A Sieve decides which text a [Scanner] reads exactly. Every word, and every
// two words in a row, have a slot in a table of weights. The scanner adds those
// up, in a sum that never falls below zero, and opens a [Window] where the sum
// gets high. Whatever the weights, it also opens one wherever a rule could hold
// or words seem disguised. A Sieve is safe for concurrent use.
type Sieve struct{ sieve *prefilter.Sieve }

// SieveLimits returns how many slots a sieve has, the lowest weight, and the
// highest sum to wake at. Like the slots themselves, they may differ between
// releases.
func SieveLimits() (slots, minWeight, maxWake int) {
	return len(simd.Weights{}), simd.MinWeight, simd.MaxWake
}

// NewSieve returns the sieve for these rules that wakes where weights add up to
// wake. They must keep to [SieveLimits], and must not change afterwards.
func (r *Rules) NewSieve(weights []int8, wake int) *Sieve {
	return &Sieve{prefilter.NewSieve(r.set.Lex, &r.set.Prefilter, (*[len(simd.Weights{})]int8)(weights), wake)}
}

// Cues yields each slot in which a sieve meets a term of the lexicon, and that
// term. With [Window.Slots], it is what is needed to train a sieve's weights.
func (r *Rules) Cues() iter.Seq2[uint32, uint32] {
	return func(yield func(slot, term uint32) bool) {
		r.set.Lex.Grams(func(gram simd.Gram, term uint32) bool {
			if r.set.Lex.Paired(term) {
				return yield(simd.PairSlot(gram), term)
			}
			return yield(simd.Slot(gram), term)
		})
	}
}
