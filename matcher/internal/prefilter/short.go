package prefilter

import (
	"math/bits"

	"centinela.example/centinela-pipe/matcher/internal/fold"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// Clears reports whether raw is a short text in which folding would change nothing
// and a [Block] would find nothing. It reads every byte, but is spared the setting
// up of both, which is most of their cost for a few words.
func (s *Sieve) Clears(raw []byte) bool {
	if len(raw) >= 64 || cap(raw) < 64 {
		return len(raw) == 0
	}
	var short simd.Short
	if !short.Read(raw, fold.Special) {
		return false
	}
	triggers, most, before := &s.rules.Triggers, 0, uint64(0)
	for left := short.Starts; left != 0; left &= left - 1 {
		stem := simd.Stem(short.Bytes[bits.TrailingZeros64(left)&63:])
		word, pair := simd.Unigram(stem), simd.Bigram(before, stem)
		a, b := int(s.weights[simd.Slot(word)]), int(s.weights[simd.PairSlot(pair)])
		if (a|b)&simd.Trigger != 0 && triggers.Term(word)|triggers.Term(pair) != 0 {
			return false
		}
		most, before = most+max(0, a&^simd.Trigger+b&^simd.Trigger+2*simd.MinWeight), stem
	}
	return most < s.wake
}
