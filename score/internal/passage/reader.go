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

	// Of the passage being visited:
	gaps          []matcher.Gap // before each word, and after the last
	classes       []class       // of each word, with the phrases that start at it
	hashes        []uint32      // of each word, with numbers, fields and addresses all alike
	own           class
	before, after surroundings

	scratch  []matcher.Gap
	features Features
	keys     []uint32
	order    []uint32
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
	r.window = w
	suspects, matches := w.Suspects(), w.Matches()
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
	const stride = 8 // gaps are described a few at a time, as most sentences are short
	count := len(r.window.Words())
	p := Passage{First: i + 1}
	for limit := max(done, i-maxSentence/2); p.First > limit && (p.First > i || !isBoundary(r.scratch[len(r.scratch)-1])); {
		if p.First--; p.First == i || len(r.scratch) == 1 {
			r.scratch = r.window.AppendGaps(r.scratch[:0], max(limit, p.First+1-stride), p.First+1)
		} else {
			r.scratch = r.scratch[:len(r.scratch)-1]
		}
	}
	r.gaps = r.gaps[:0]
	for p.End = max(i+1, min(count, p.First+minSentence)); ; p.End++ {
		if n := p.End - p.First; n >= len(r.gaps) {
			r.gaps = r.window.AppendGaps(r.gaps, p.First+len(r.gaps), min(count+1, p.End+stride))
		}
		if p.End == count || p.End-p.First >= maxSentence || isBoundary(r.gaps[p.End-p.First]) {
			break
		}
	}
	r.gaps = r.gaps[:p.End-p.First+1]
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
	const (
		traits  = matcher.GapCapital | matcher.GapShouted | matcher.GapNumeric | matcher.GapLabel
		scheme  = matcher.GapColon | matcher.GapSlash
		inHost  = matcher.GapDot | matcher.GapJoiner | traits
		number  = 1
		address = 2
		field   = 3
	)
	host := false
	for i, w := range words[p.First:p.End] {
		gap := r.gaps[i]
		r.classes[i], r.hashes[i] = *l.class(w.Term), w.Hash
		if gap&matcher.GapNumeric != 0 && w.Term == 0 {
			r.hashes[i] = number
		}
		// The name of a field, as in "read: true", gives no order.
		if gap&(matcher.GapLabel|matcher.GapCapital) == matcher.GapLabel && gap&(matcher.GapNewline|matcher.GapQuote|matcher.GapJoiner) != 0 {
			r.classes[i], r.hashes[i] = class{}, field
		}
		if gap&matcher.GapComment != 0 {
			r.classes[i].join(&l.comment)
		}
		// The words of a host's name say nothing, and would teach the model
		// which domains its attacks happened to use.
		email := gap&^traits == matcher.GapAt && r.gaps[i+1]&^inHost == 0
		if host = email || gap&^traits == scheme || host && gap&^inHost == 0; host {
			r.classes[i], r.hashes[i] = class{}, address
		}
		if email {
			if r.classes[i] = l.email; i > 0 {
				r.classes[i-1], r.hashes[i-1] = class{}, address
			}
		}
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
	r.own = class{}
	for i := range r.classes {
		r.own.join(&r.classes[i])
	}
}

func (l *Lexicon) survey(words []matcher.Word) surroundings {
	var concepts conceptSet
	var seen topic
	classOf, classes, bare := l.classOf, l.classes, uint64(0)
	for _, w := range words {
		n := classOf[w.Term]
		concepts = concepts.with(classes[n].concepts)
		isBare := (uint64(n) - 1) >> 63
		seen[w.Hash>>6&1] |= isBare << (w.Hash & 63)
		bare += isBare
	}
	return surroundings{concepts, seen, len(words) - int(bare)}
}
