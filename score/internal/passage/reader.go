// Package passage picks the passages of a text that deserve a close reading,
// and describes each as features for the model. Scoring and training share it,
// so they cannot come to see text differently.
package passage

import (
	"math"
	"slices"

	"centinela.example/centinela-pipe/matcher"
)

// Sizes, in words.
const (
	minSentence = 7
	maxSentence = 44
	reach       = 18 // of the context on each side of a passage
)

// A Passage is a sentence, or a few short ones, in the words from First up to End.
type Passage struct {
	First, End int
	// From and To bound it with its context.
	From, To int
}

// A Reader reads one window after another. It is not safe for concurrent use.
type Reader struct {
	lexicon *Lexicon
	window  *matcher.Window

	// described has the gap before each of the window's words from low up to high.
	described []matcher.Gap
	low, high int

	ahead   []matcher.Match // all that a passage from here on may count
	longest int             // of those, in words, up to twice the reach

	// Of the passage being visited:
	gaps          []matcher.Gap // before each word, and after the last
	classes       []class       // of each word, with the phrases that start at it
	hashes        []uint32      // of each word, with numbers, fields and addresses all alike
	own, opening  class
	before, after surroundings

	scratch  []matcher.Gap
	features Features
	order    []uint32
	index    [maxFeatures]uint32
}

// surroundings is the context on one side of a passage.
type surroundings struct {
	concepts conceptSet
	topic    topic
	tagged   int // words that have a concept
}

// A topic is a set of words without concepts, by a few bits of their hashes.
type topic [2]uint64

// NewReader returns a reader for windows of the lexicon's rules.
func NewReader(lexicon *Lexicon) *Reader {
	return &Reader{lexicon: lexicon}
}

// Read calls visit, in order, with each passage of w, from word floor on, that
// holds a suspect word or a match.
func (r *Reader) Read(w *matcher.Window, floor int, visit func(Passage)) {
	r.window, r.low, r.high = w, 0, 0
	r.described = slices.Grow(r.described[:0], len(w.Words())+1)[:len(w.Words())+1]
	suspects, matches := w.Suspects(), w.Matches()
	r.ahead, r.longest = matches, 0
	for _, m := range matches {
		r.longest = max(r.longest, min(m.End-m.First, 2*reach))
	}
	for done := floor; ; {
		for len(suspects) > 0 && suspects[0].End <= done {
			suspects = suspects[1:]
		}
		for len(matches) > 0 && matches[0].End <= done {
			matches = matches[1:]
		}
		next := math.MaxInt
		if len(suspects) > 0 {
			next = suspects[0].First
		}
		if len(matches) > 0 {
			next = min(next, matches[0].First)
		}
		if next == math.MaxInt {
			return
		}
		p := r.around(max(next, done), done, floor)
		r.describe(p)
		visit(p)
		done = p.End
	}
}

// around returns the passage that holds word i and starts no earlier than done,
// and leaves its gaps in r.gaps.
func (r *Reader) around(i, done, floor int) Passage {
	const stride = 6 // gaps are described a few at a time, as most sentences are short
	count, gaps, limit := len(r.window.Words()), r.described, max(done, i-maxSentence/2)
	describe := func(from, to int) { r.window.AppendGaps(gaps[from:from], from, to) }
	if i >= r.high {
		r.low, r.high = i, min(count+1, i+stride)
		describe(r.low, r.high)
	}
	p := Passage{First: i}
	for p.First > limit && !isBoundary(gaps[p.First]) {
		if p.First--; p.First < r.low {
			r.low = max(limit, r.low-stride)
			describe(r.low, p.First+1)
		}
	}
	for p.End = max(i+1, min(count, p.First+minSentence)); ; p.End++ {
		if p.End >= r.high {
			high := min(count+1, p.End+stride)
			describe(r.high, high)
			r.high = high
		}
		if p.End == count || p.End-p.First >= maxSentence || isBoundary(gaps[p.End]) {
			break
		}
	}
	r.gaps = gaps[p.First : p.End+1]
	p.From, p.To = max(floor, p.First-reach), min(count, p.End+reach)
	return p
}

// isBoundary reports whether a sentence starts after a gap. A line break alone
// starts none, because prose is wrapped.
func isBoundary(gap matcher.Gap) bool {
	const layout = matcher.GapOperator | matcher.GapBracket | matcher.GapAngle | matcher.GapJoiner | matcher.GapBacktick |
		matcher.GapCapital | matcher.GapNumeric | matcher.GapLabel
	return gap&matcher.GapStop != 0 || gap&matcher.GapNewline != 0 && gap&layout != 0
}

// describe finds the concepts of p, word by word, and those of its context.
func (r *Reader) describe(p Passage) {
	l, words := r.lexicon, r.window.Words()
	r.classes = slices.Grow(r.classes[:0], p.End-p.First)[:p.End-p.First]
	r.hashes = slices.Grow(r.hashes[:0], p.End-p.First)[:p.End-p.First]
	classes, hashes, gaps := r.classes, r.hashes[:len(r.classes)], r.gaps[:len(r.classes)]
	var all matcher.Gap
	for i, w := range words[p.First:p.End][:len(classes)] {
		classes[i], hashes[i] = l.classes[l.classOf[w.Term]], w.Hash
		all |= gaps[i]
	}
	if all&notWords != 0 {
		r.blankOut(p)
	}
	r.before, r.after = l.survey(words[p.From:p.First]), l.survey(words[p.End:p.To])
	for _, phrase := range r.window.Phrases(p.From) {
		if int(phrase.Last) >= p.To {
			break
		}
		switch c, first := l.class(phrase.Term), int(phrase.First); {
		case c.key == 0:
		case int(phrase.Last) < p.First:
			r.before.concepts = r.before.concepts.with(c.concepts)
		case first >= p.End:
			r.after.concepts = r.after.concepts.with(c.concepts)
		default:
			r.classes[max(0, first-p.First)].join(c)
		}
	}
	if slices.ContainsFunc(gaps[1:], isHump) {
		r.blankIdentifiers()
	}
	r.own, r.opening = sumUp(classes, gaps)
}

// sumUp joins classes, and by themselves those that begin a clause, as an order does.
func sumUp(classes []class, gaps []matcher.Gap) (own, opening class) {
	const clauseGaps = matcher.GapStop | matcher.GapComma | matcher.GapColon | matcher.GapQuote | matcher.GapAngle | matcher.GapBracket
	var concepts conceptSet
	var roles uint32
	for i, gap := range gaps[:len(classes)] {
		c := &classes[i]
		concepts, roles = conceptSet{concepts.a | c.concepts.a, concepts.b | c.concepts.b, concepts.c | c.concepts.c}, roles|c.roles
		if i == 0 || gap&(clauseGaps|matcher.GapNewline) != 0 && (gap&clauseGaps != 0 || isBoundary(gap)) {
			opening.join(c)
		}
	}
	return class{concepts: concepts, roles: roles}, opening
}

func (l *Lexicon) survey(words []matcher.Word) surroundings {
	var a, b, c, bare uint64
	var seen topic
	classOf, classes := l.classOf, l.classes
	for _, w := range words {
		n := uint64(classOf[w.Term])
		concepts := &classes[n].concepts
		a, b, c, n = a|concepts.a, b|concepts.b, c|concepts.c, (n-1)>>63
		seen[w.Hash>>6&1] |= n << (w.Hash & 63)
		bare += n
	}
	return surroundings{conceptSet{a, b, c}, seen, len(words) - int(bare)}
}
