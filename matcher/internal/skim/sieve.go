package skim

import (
	"math/bits"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/ruleset"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// A Sieve is the classifier's weights, with the slots that rules watch.
type Sieve struct {
	set     *ruleset.Set
	weights *simd.Weights
	wake    int
}

// NewSieve returns the sieve that wakes where weights add up to wake.
func NewSieve(set *ruleset.Set, weights *[len(simd.Weights{})]int8, wake int) *Sieve {
	s := &Sieve{set: set, weights: simd.NewWeights(weights), wake: min(max(wake, 1), simd.MaxWake)}
	for _, cues := range [][]simd.Word{set.Watch.Cues.Slots, set.Watch.Trials.Cues.Slots} {
		for _, cue := range cues {
			if cue.Term != 0 {
				s.weights[simd.Slot(cue.Hash)] |= simd.Watched
			}
		}
	}
	return s
}

// onset is how many words before it wakes the sum is taken to have begun.
const onset = 2

func (b *Block) weigh(s *Sieve) {
	b.stems, b.finger = simd.Stems(b.stems, b.Bytes, b.starts), finger{word: 1}
	b.Blocks = 0
	b.stops = s.weights.Skim(b.stops, b.stems, s.wake)
	cues, tried := &s.set.Watch.Cues, s.set.Watch.Trials.Any()
	for _, stop := range b.stops {
		for left := (stop.Watched|stop.Watched>>1)&0x55555555 | stop.Wakes; left != 0; left &= left - 1 {
			bit := bits.TrailingZeros32(left)
			word := int(stop.First) + bit/2
			if stop.Wakes>>bit&1 != 0 {
				b.woke(word)
				continue
			}
			// Most often a cue has no alerts: it only shares a watched slot.
			var ofWord, ofPair ruleset.Alerts
			if stop.Watched>>bit&1 != 0 {
				cue := simd.WordCue(b.stems[word])
				if ofWord = cues.Term(cue); tried {
					b.try(s.set, word, cue)
				}
			}
			if stop.Watched>>bit&2 != 0 {
				cue := simd.PairCue(b.stems[word-1], b.stems[word])
				if ofPair = cues.Term(cue); tried {
					b.try(s.set, word, cue)
				}
			}
			if ofPair&ruleset.Block != 0 {
				b.Blocks, ofPair = b.Blocks+1, ofPair&^ruleset.Block
			}
			if ofWord|ofPair != 0 {
				b.alerted(s.set, word, ofWord, ofPair)
			}
		}
	}
}

// woke adds a place at a word where the sum wakes.
func (b *Block) woke(word int) {
	at := b.start(word)
	// The onset is nearly always within the same mask.
	earlier := b.starts[at/64] & (1<<(at%64) - 1)
	for range onset - 1 {
		earlier &^= 1 << 63 >> bits.LeadingZeros64(earlier)
	}
	if earlier == 0 {
		b.Suspect(b.start(max(1, word-onset)), at+1)
		return
	}
	b.Suspect(at&^63+uint32(bits.Len64(earlier)-1), at+1)
}

// alerted adds a place at a word if any of its alerts stands.
func (b *Block) alerted(set *ruleset.Set, word int, ofWord, alerts ruleset.Alerts) {
	at := b.start(word)
	if ofWord != 0 && b.inRule(set.Lex, at) {
		alerts |= ofWord
	}
	// Text that is all hits is being read exactly anyway.
	n := len(b.Places)
	if alerts&(ruleset.Split|ruleset.Alone) != 0 || alerts != 0 && (n > 0 && at-b.Places[n-1].To <= near || b.witnessed(set, word, alerts)) {
		b.add(Place{at, at + 1, alerts&ruleset.Split != 0})
	}
}

// termAt returns the term of the word at an offset, or 0.
func (b *Block) termAt(lex *lexicon.Lexicon, at uint32) uint32 {
	return lex.Words.Leading(b.Bytes[at:], int(b.wordEnd(at)-at)).Term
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

// witnessed reports whether a word close to this one bears out any of alerts.
func (b *Block) witnessed(set *ruleset.Set, word int, alerts ruleset.Alerts) bool {
	w, span := &set.Watch, set.Watch.Span(alerts)
	first := max(1, word-int(span.Before))
	for i, stem := range b.stems[first:min(len(b.stems), word+int(span.After)+1)] {
		if w.MayWitness(stem)&alerts != 0 && first+i != word && w.Witnesses[b.termAt(set.Lex, b.start(first+i))]&alerts != 0 {
			return true
		}
	}
	return false
}
