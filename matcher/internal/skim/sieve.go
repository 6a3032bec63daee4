package skim

import (
	"math/bits"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/ruleset"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// Slots is the size of a table of weights.
const Slots = 1 << simd.SlotBits

// A watched slot has the highest weight, so that one comparison a word serves
// both the rules and the classifier. These bounds make sure that no sum can
// hide it.
const (
	watched   = 127
	MinWeight = -40
	MaxWake   = watched + MinWeight
)

// A Sieve is the classifier's weights, with the slots that rules watch.
type Sieve struct {
	set     *ruleset.Set
	weights *[Slots]int8
	merged  *[Slots]int8
	wake    int64
}

// NewSieve returns the sieve that wakes where weights add up to wake.
func NewSieve(set *ruleset.Set, weights *[Slots]int8, wake int) *Sieve {
	s := &Sieve{set: set, weights: weights, merged: new([Slots]int8), wake: int64(min(max(wake, 1), MaxWake))}
	*s.merged = *weights
	for _, cue := range set.Watch.Cues.Slots {
		if cue.Term != 0 {
			s.merged[simd.Slot(cue.Hash)] = watched
		}
	}
	return s
}

// lookUp returns the true weight of a cue, and its alerts. Most often a cue in a
// watched slot has none: it only shares the slot.
func (s *Sieve) lookUp(cue simd.Cue) (int64, ruleset.Alerts) {
	if weight := s.merged[simd.Slot(cue)]; weight != watched {
		return int64(weight), 0
	}
	return int64(s.weights[simd.Slot(cue)]), s.set.Watch.Cues.Term(cue)
}

// onset is how many words before it wakes the sum is taken to have begun.
const onset = 2

func (b *Block) weigh(s *Sieve) {
	var k simd.Skimmer
	for k.Next(b.Bytes, b.starts, s.merged, s.wake) {
		at := uint32(k.At)
		word, ofWord := s.lookUp(simd.WordCue(k.Stem))
		pair, alerts := s.lookUp(simd.PairCue(k.Before, k.Stem))
		if k.Sum = max(0, k.Sum+word+pair); k.Sum >= s.wake {
			from := at
			for range onset {
				from = b.startBefore(from)
			}
			b.Suspect(from, at+1)
			// What follows something suspicious is half suspicious itself.
			k.Sum = s.wake / 2
			continue
		}
		if ofWord != 0 && b.inRule(s.set.Lex, at) {
			alerts |= ofWord
		}
		if alerts != 0 && b.witnessed(s.set, at, alerts) {
			b.add(Place{at, at + 1, alerts&ruleset.Split != 0})
		}
	}
}

// termAt returns the term of the word at an offset, or 0.
func (b *Block) termAt(lex *lexicon.Lexicon, at uint32) uint32 {
	return lex.Words.Term(simd.Hash(b.Bytes, at, b.wordEnd(at)))
}

// inRule reports whether the word at an offset, with the punctuation around it,
// is one that rules watch, and does not merely begin like one.
func (b *Block) inRule(lex *lexicon.Lexicon, at uint32) bool {
	term := b.termAt(lex, at)
	if lex.Flags[term]&(lexicon.Anchor|lexicon.Key) != 0 {
		return true
	}
	if lex.Flags[term]&lexicon.Marked == 0 {
		return false
	}
	a, end := &lex.Automaton, b.wordEnd(at)
	for out := a.States[a.Root[term]].Out; out != 0; out = a.Next[out-1] {
		if p := &lex.Phrases[out-1]; lex.Flags[p.Term]&lexicon.Anchor != 0 && p.Fits(b.Text, at, end) {
			return true
		}
	}
	return false
}

// witnessed reports whether any of alerts stands, for the word at an offset.
func (b *Block) witnessed(set *ruleset.Set, at uint32, alerts ruleset.Alerts) bool {
	// Text that is all hits is being read exactly anyway.
	if n := len(b.Places); alerts&(ruleset.Split|ruleset.Alone) != 0 || n > 0 && at-b.Places[n-1].To <= near {
		return true
	}
	var span ruleset.Span
	for left := alerts; left != 0; left &= left - 1 {
		own := set.Watch.Spans[bits.TrailingZeros32(left)]
		span = ruleset.Span{Before: max(span.Before, own.Before), After: max(span.After, own.After)}
	}
	bears := func(at uint32) bool { return set.Watch.Witnesses[b.termAt(set.Lex, at)]&alerts != 0 }
	for word := at; span.Before > 0; span.Before-- {
		if word = b.startBefore(word); bears(word) {
			return true
		}
	}
	for word := at; span.After > 0; span.After-- {
		if word = b.startAfter(word); bears(word) {
			return true
		}
	}
	return false
}
