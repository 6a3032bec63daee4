package ruleset

import (
	"bytes"
	"math/bits"
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/words"
)

// A Match says that a rule holds in the words from First up to End.
type Match struct{ Rule, First, End int }

// unlessReach is how many words before a match its rule's exceptions count.
const unlessReach = 2

// A Matcher finds rules. It is not safe for concurrent use.
type Matcher struct {
	*Set
	// Filtered spares it the rules that the prefilter rules out. The matches are the same.
	Filtered bool

	stems   []uint64 // of the words as they were read, once they are needed
	list    *words.List
	near    int   // index of a phrase close to the anchor
	matched []int // by rule: the end of its last match
	matches []Match
}

// Find returns the matches whose anchors end in the words from first up to end,
// ordered by anchor. One rule's matches do not share an anchor with the one
// before. The result is valid until the next call.
func (m *Matcher) Find(list *words.List, first, end int) []Match {
	if m.matched == nil {
		m.matched = make([]int, len(m.Rules))
	}
	for _, old := range m.matches {
		m.matched[old.Rule] = 0
	}
	m.list, m.matches, m.near = list, m.matches[:0], 0
	m.stems = m.stems[:0]
	anchors := list.Anchors()
	tryWords := func(last uint32) {
		for ; len(anchors) > 0 && anchors[0] <= last; anchors = anchors[1:] {
			if i := int(anchors[0]); i >= first && i < end {
				m.try(list.Words[i].Term, i, i+1)
			}
		}
	}
	for n, p := range list.Phrases {
		if m.near = n; len(anchors) > 0 && anchors[0] <= p.Last {
			tryWords(p.Last)
		}
		if m.Lex.Flags[p.Term]&lexicon.Anchor != 0 && int(p.Last) >= first && int(p.Last) < end {
			m.try(p.Term, int(p.First), int(p.Last)+1)
		}
	}
	m.near = len(list.Phrases)
	tryWords(uint32(end))
	return m.matches
}

// try tests the rules whose anchor is the term in the words from first up to end.
func (m *Matcher) try(term uint32, first, end int) {
	const few = 3 // rules that are quicker to try than to rule out
	rules := m.Triggers[m.TriggerAt[term]:m.TriggerAt[term+1]]
	if m.Filtered && len(rules) > few && m.Lex.Stems[term] != 0 && !m.mayHold(first) {
		return
	}
	for _, n := range rules {
		r := &m.Rules[n]
		if first < m.matched[n] {
			continue
		}
		from, ok := m.extend(r, first, -1)
		if !ok {
			continue
		}
		to, ok := m.extend(r, end, +1)
		if ok && !m.excepted(r, from, to) {
			m.matches, m.matched[n] = append(m.matches, Match{int(n), from, to}), to
		}
	}
}

// mayHold asks the prefilter about the rules whose anchor is word i.
func (m *Matcher) mayHold(i int) bool {
	if len(m.stems) == 0 {
		for _, w := range m.list.Words {
			m.stems = append(m.stems, m.Lex.Stems[w.Term])
		}
	}
	return m.Prefilter.MayHold(m.stems, i)
}

// extend follows a rule's steps away from its anchor, which has an edge at the
// given boundary between words, and returns the nearest boundary that the last
// step reaches. Bit d of a mask stands for the boundary d words away, so every
// way to place the steps is tried at once and nothing is tried twice.
func (m *Matcher) extend(r *Rule, boundary, direction int) (int, bool) {
	reached, steps := uint64(1), r.steps.in(m.steps)
	for i := int(r.anchor) + direction; i >= 0 && i < len(steps); i += direction {
		starts := reached
		for range r.maxGap {
			starts |= starts << 1
		}
		if reached = m.advance(&steps[i], boundary, direction, starts, reached); reached == 0 {
			return 0, false
		}
		for reached&1 == 0 {
			reached, boundary = reached>>1, boundary+direction
		}
	}
	return boundary, true
}

// advance returns the boundaries reached by the terms of step that begin at one
// of starts. A gap does not cross the end of a sentence; only at the boundaries
// in touching, where there is no gap, may a term follow one.
func (m *Matcher) advance(step *step, boundary, direction int, starts, touching uint64) (reached uint64) {
	list, span := m.list, min(bits.Len64(starts), 63)
	var low, high int
	var accepted uint64
	if direction > 0 {
		span = min(span, len(list.Words)-boundary)
		low, high, accepted = boundary, boundary+span+lexicon.MaxTermWords, m.accepted(step, boundary, boundary+span)
	} else {
		span = min(span, boundary)
		low, high, accepted = boundary-span, boundary, bits.Reverse64(m.accepted(step, boundary-span, boundary))>>(64-span)
	}
	for accepted &= starts; accepted != 0; accepted &= accepted - 1 {
		if distance := bits.TrailingZeros64(accepted); m.unbroken(boundary, direction, distance, touching) {
			reached |= 2 << distance
		}
	}
	for _, p := range m.phrasesIn(low, high) {
		near, far := int(p.First)-boundary, int(p.Last)+1-boundary
		if direction < 0 {
			near, far = -far, -near
		}
		if near >= 0 && starts>>near&1 != 0 && reached>>far&1 == 0 && m.accepts(step, p.Term) && m.unbroken(boundary, direction, near, touching) {
			reached |= 1 << far
		}
	}
	return reached
}

// accepted has a bit for each word that step accepts, of at most 64 from first up to end.
func (m *Matcher) accepted(step *step, first, end int) (found uint64) {
	words, setOf, sets := m.list.Words[first:end], m.Lex.SetOf, m.Lex.Sets
	var doubtful uint64
	for i := len(words) - 1; i >= 0; i-- {
		term := words[i].Term
		shared := step.concepts.Shared(&sets[setOf[term]])
		found, doubtful = found<<1|(shared|-shared)>>63, doubtful<<1|step.filter[term/64%8]>>(term%64)&1
	}
	if step.any {
		doubtful = 1<<len(words) - 1
	}
	for doubtful &^= found; doubtful != 0; doubtful &= doubtful - 1 {
		i := bits.TrailingZeros64(doubtful)
		if m.lists(step, words[i].Term) || step.any && m.followed(step, first+i) {
			found |= 1 << i
		}
	}
	return found
}

// endOfChoice ends each of the texts that may follow a "*". They hold no letter.
const endOfChoice = "x"

// followed reports whether word i has after it what one of a step's "*" asks for.
func (m *Matcher) followed(step *step, i int) bool {
	gap := m.list.Between(i + 1)
	for rest := step.before.in(m.texts); len(rest) > 0; {
		var choice []byte
		if choice, rest, _ = bytes.Cut(rest, []byte(endOfChoice)); bytes.HasPrefix(gap, choice) {
			return true
		}
	}
	return false
}

// unbroken reports whether the gap that ends distance words from boundary, and
// begins at the nearest bit of touching, lies within one sentence. A stop after
// every word ends no sentences: it is a way to hide one.
func (m *Matcher) unbroken(boundary, direction, distance int, touching uint64) bool {
	if touching>>distance&1 != 0 {
		return true
	}
	first := m.list.Gap(boundary+direction*distance) & words.Stop
	for touching>>distance&1 == 0 {
		if distance--; m.list.Gap(boundary+direction*distance)&words.Stop != first {
			return false
		}
	}
	return true
}

// phrasesIn returns the phrases whose last word is from low up to high, which
// are close to the anchor.
func (m *Matcher) phrasesIn(low, high int) []words.Phrase {
	phrases, from := m.list.Phrases, m.near
	for from > 0 && int(phrases[from-1].Last) >= low {
		from--
	}
	for from < len(phrases) && int(phrases[from].Last) < low {
		from++
	}
	to := from
	for to < len(phrases) && int(phrases[to].Last) < high {
		to++
	}
	return phrases[from:to]
}

// excepted reports whether one of a rule's exceptions stands in its match, or
// just before it in the same sentence.
func (m *Matcher) excepted(r *Rule, first, end int) bool {
	if r.unless.listed.first == r.unless.listed.end && r.unless.concepts.Empty() {
		return false
	}
	for limit := max(0, first-unlessReach); first > limit && m.list.Gap(first)&(words.Stop|words.Comma|words.Colon) == 0; {
		first--
	}
	for _, w := range m.list.Words[first:end] {
		if m.accepts(&r.unless, w.Term) {
			return true
		}
	}
	return slices.ContainsFunc(m.phrasesIn(first, end), func(p words.Phrase) bool { return m.accepts(&r.unless, p.Term) })
}
