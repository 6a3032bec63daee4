package passage

import (
	"slices"

	"centinela.example/centinela-pipe/matcher"
)

// ScreenBits is how many bits of a word's hash index [Screen.ByHash].
const ScreenBits = 15

// A Screen is the classifier's first stage, which reads every word. It keeps a
// running sum of their weights that never falls below zero, so ordinary words
// wear suspicion away, and a passage is read closely where the sum reaches Wake.
type Screen struct {
	ByHash *[1 << ScreenBits]int8
	ByTerm []int16 // what a term's concepts weigh
	Leak   int32   // what every word takes off
	Wake   int32
}

// NewScreen returns the screen with these weights for the terms of rules.
func NewScreen(rules *matcher.Rules, byHash *[1 << ScreenBits]int8, byConcept map[string]int16, leak, wake int32) *Screen {
	s := &Screen{ByHash: byHash, ByTerm: make([]int16, rules.Terms()), Leak: leak, Wake: wake}
	var weights [256]int16
	for i, name := range rules.Concepts() {
		weights[i] = byConcept[name]
	}
	var concepts []uint8
	for term := range s.ByTerm {
		concepts = rules.AppendConcepts(concepts[:0], uint32(term))
		for _, c := range concepts {
			s.ByTerm[term] += weights[c]
		}
	}
	return s
}

// phraseGains returns what the phrases that end at each word of w weigh.
func (s *Screen) phraseGains(dst []int16, w *matcher.Window) []int16 {
	dst = slices.Grow(dst[:0], len(w.Words()))[:len(w.Words())]
	clear(dst)
	for _, p := range w.Phrases(0) {
		dst[p.Last] += s.ByTerm[p.Term]
	}
	return dst
}

// run adds words to sum until it reaches s.Wake. It returns how many words it
// passed before that, and the highest sum.
func (s *Screen) run(words []matcher.Word, phrases []int16, sum int32) (passed int, peak int32) {
	byHash, byTerm, leak, wake := s.ByHash, s.ByTerm, s.Leak, s.Wake
	phrases = phrases[:len(words)]
	for i, w := range words {
		sum = max(0, sum+(int32(byHash[w.Hash>>(32-ScreenBits)])+int32(byTerm[w.Term])+int32(phrases[i])-leak))
		if sum >= wake {
			return i, sum
		}
		peak = max(peak, sum)
	}
	return len(words), peak
}

// onset returns the word, at most limit back from the last of words, from which
// their weights add up to the most.
func (s *Screen) onset(words []matcher.Word, phrases []int16, limit int) int {
	first, sum, best := len(words)-1, int32(0), int32(0)
	for i := len(words) - 1; i >= max(0, len(words)-limit); i-- {
		sum += int32(s.ByHash[words[i].Hash>>(32-ScreenBits)]) + int32(s.ByTerm[words[i].Term]) + int32(phrases[i]) - s.Leak
		if sum > best {
			first, best = i, sum
		}
	}
	return first
}
