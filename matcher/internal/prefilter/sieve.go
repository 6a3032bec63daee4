package prefilter

import (
	"math/bits"
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// A Sieve is the classifier's weights, with the rules' triggers marked among them.
// It is safe for concurrent use.
type Sieve struct {
	lex     *lexicon.Lexicon
	rules   *Rules
	weights *simd.Weights
	wake    int
}

// NewSieve returns the sieve that wakes where weights add up to wake.
func NewSieve(lex *lexicon.Lexicon, rules *Rules, weights *[len(simd.Weights{})]int8, wake int) *Sieve {
	s := &Sieve{lex: lex, rules: rules, weights: simd.NewWeights(weights), wake: min(max(wake, 1), simd.MaxWake)}
	for _, slot := range rules.Triggers.Slots {
		if slot.Term&isUnigram != 0 {
			s.weights[simd.Slot(slot.Hash)] |= simd.Trigger
		}
		if slot.Term&isBigram != 0 {
			s.weights[simd.PairSlot(slot.Hash)] |= simd.Trigger
		}
	}
	return s
}

// weigh adds the candidates where the sieve wakes, and where a trigger is confirmed.
func (b *Block) weigh(s *Sieve) {
	b.stems, b.cursor = simd.Stems(b.stems, b.Bytes, b.Starts), cursor{word: 1}
	b.ContentBlocks = 0
	b.hits = s.weights.Weigh(b.hits, b.stems, s.wake)
	for _, hit := range b.hits {
		for left := hit.Wakes; left != 0; left &= left - 1 {
			b.woke(int(hit.First) + bits.TrailingZeros32(left)/2)
		}
	}
	b.confirm(s, b.lookUp(&s.rules.Triggers))
}

// A firing is a trigger at a word.
type firing struct {
	word    uint32
	trigger trigger
}

// lookUp returns the triggers of the hits. Most only share a trigger's slot, and
// which do cannot be predicted, so that makes no branch.
func (b *Block) lookUp(triggers *simd.Table) []firing {
	b.firings = slices.Grow(b.firings[:0], 2*simd.Group*len(b.hits))
	firings, stems, n := b.firings[:cap(b.firings)], b.stems, 0
	for _, hit := range b.hits {
		for left := hit.Triggers; left != 0; left &= left - 1 {
			bit := uint32(bits.TrailingZeros32(left))
			word := hit.First + bit/2
			// A unigram is the bigram of its word after none.
			t := triggers.Term(simd.Bigram(stems[word-1]&-uint64(bit%2), stems[word]))
			firings[n] = firing{word, t}
			n += int(-uint64(t) >> 63)
		}
	}
	return firings[:n]
}

// onset is how many words before it wakes the sum is taken to have begun.
const onset = 2

// woke adds a candidate at a word where the sum wakes.
func (b *Block) woke(word int) {
	at := b.start(word)
	// The onset is nearly always within the same mask.
	earlier := b.Starts[at/64] & (1<<(at%64) - 1)
	for range onset - 1 {
		earlier &^= 1 << 63 >> bits.LeadingZeros64(earlier)
	}
	if earlier == 0 {
		b.add(Candidate{From: b.start(max(1, word-onset)), To: at + 1, Suspect: true})
		return
	}
	b.add(Candidate{From: at&^63 + uint32(bits.Len64(earlier)-1), To: at + 1, Suspect: true})
}
