// Package words cuts folded text into words, repairs the disguised ones, and
// finds the lexicon's phrases among them.
package words

import (
	"bytes"
	"slices"
	"sort"

	"centinela.example/centinela-pipe/matcher/internal/automaton"
	"centinela.example/centinela-pipe/matcher/internal/fold"
	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// A Phrase is an occurrence of a term in Words[First:Last+1].
type Phrase struct{ Term, First, Last uint32 }

// A List is the words of one stretch of folded text. Its slices are reused by
// the next [List.Read].
type List struct {
	Lex    *lexicon.Lexicon
	Engine automaton.Engine

	Text    []byte
	Words   []simd.Word
	Edges   []uint32 // word i is Text[Edges[2*i]:Edges[2*i+1]]
	Stops   []uint32 // the few words that need a closer look
	Phrases []Phrase // ordered by last word
	// Encoded lists the long unknown words, which may be base64 or hex, by
	// their edges.
	Encoded []uint32

	skeleton []byte
	masks    []uint64
	found    []automaton.Found
	repairer
}

// Read fills the list from text, which it may extend to read past its end.
func (l *List) Read(text *fold.Text) {
	size := len(text.Bytes)
	text.Bytes = slices.Grow(text.Bytes, simd.Padding)
	l.Text = text.Bytes
	l.skeleton = slices.Grow(l.skeleton[:0], size+simd.Padding)[:size+simd.Padding]
	simd.Skeleton(l.skeleton, l.Text)
	l.masks = lexicon.WordBytes.Mark(l.masks, l.Text)
	l.Edges = simd.Edges(l.Edges, l.masks)
	l.Words = l.Lex.Words.Lookup(l.Words, l.Text[:size+simd.Padding], l.skeleton, l.Edges)
	l.findStops()
	if l.repair() {
		l.findStops()
	}
	l.findPhrases()
}

// minGlued is the length from which an unknown word may be several glued
// together, and minSpaced how many lone characters in a row may be a word.
const (
	minGlued  = 10
	minSpaced = 4
)

// findStops lists the words that are flagged, join the word before, are long
// and unknown, or continue a row of lone characters. Which those are cannot be
// predicted, so the loop does not branch.
func (l *List) findStops() {
	words, edges := l.Words, l.Edges[:2*len(l.Words)]
	stops := slices.Grow(l.Stops[:0], len(words))[:len(words)]
	flags, pairs := l.Lex.Flags, (*[automaton.PairWords]uint64)(l.Lex.Automaton.Pairs)
	var n, previous, row uint32
	for i, w := range words {
		size := edges[2*i+1] - edges[2*i]
		bit := automaton.Pair(previous, w.Term)
		row = (row + 1) & uint32(int32(size-2)>>31)
		stop := uint32(flags[w.Term]&(lexicon.Key|lexicon.Anchor|lexicon.Marked)) |
			uint32(pairs[bit/64]>>(bit%64))&1 |
			((minGlued-1-size)&(w.Term-1)|(minSpaced-1-row))>>31
		stops[n] = uint32(i)
		n += -stop >> 31
		previous = w.Term
	}
	l.Stops = stops[:n]
}

func (l *List) findPhrases() {
	l.found = l.Engine.Find(l.found[:0], l.Words, l.Stops)
	l.Phrases = l.Phrases[:0]
	allowed := false
	for _, f := range l.found {
		p := &l.Lex.Phrases[f.Pattern]
		first := f.Last + 1 - p.Words
		if (p.Lead[0] == 0 || l.leads(first, p.Lead)) && (p.Trail[0] == 0 || l.trails(f.Last, p.Trail)) {
			l.Phrases = append(l.Phrases, Phrase{p.Term, first, f.Last})
			allowed = allowed || l.Lex.Flags[p.Term]&lexicon.Allowed != 0
		}
	}
	if allowed {
		l.blankAllowed()
	}
}

// blankAllowed makes unknown words of the phrases that the user vouches for.
// The text around them counts as ever, so quoting one shields nothing else.
func (l *List) blankAllowed() {
	for _, p := range l.Phrases {
		if l.Lex.Flags[p.Term]&lexicon.Allowed != 0 {
			clear(l.Words[p.First : p.Last+1])
		}
	}
	l.Phrases = slices.DeleteFunc(l.Phrases, func(p Phrase) bool {
		return l.Words[p.First].Term == 0 || l.Words[p.Last].Term == 0
	})
}

// Between returns the text between word i and the one before it. i may be
// len(Words).
func (l *List) Between(i int) []byte {
	from, to := 0, len(l.Text)
	if i > 0 {
		from = int(l.Edges[2*i-1])
	}
	if i < len(l.Words) {
		to = int(l.Edges[2*i])
	}
	return l.Text[from:to]
}

// Word returns the folded text of word i.
func (l *List) Word(i int) []byte { return l.Text[l.Edges[2*i]:l.Edges[2*i+1]] }

func (l *List) leads(i uint32, padded [4]byte) bool {
	gap, lead := l.Between(int(i)), bytes.TrimRight(padded[:], "\x00")
	switch string(lead) {
	case "^":
		return i == 0 || bytes.IndexByte(gap, '\n') >= 0
	case ".": // .env, but not process.env
		return bytes.HasSuffix(gap, lead) && (i == 0 || len(gap) > 1)
	}
	if l.Word(int(i))[0] >= 0x80 {
		gap = bytes.TrimSuffix(gap, []byte(" "))
	}
	return bytes.HasSuffix(gap, lead)
}

func (l *List) trails(i uint32, padded [4]byte) bool {
	gap := bytes.TrimLeft(l.Between(int(i)+1), " *")
	return bytes.HasPrefix(gap, bytes.TrimRight(padded[:], "\x00"))
}

// PhrasesFrom returns the phrases that end at word i or later.
func (l *List) PhrasesFrom(i int) []Phrase {
	return l.Phrases[sort.Search(len(l.Phrases), func(n int) bool { return int(l.Phrases[n].Last) >= i }):]
}

// At returns the index of the first word that ends after a text offset.
func (l *List) At(offset uint32) int {
	return sort.Search(len(l.Words), func(i int) bool { return l.Edges[2*i+1] > offset })
}
