// Package words cuts folded text into words, repairs the disguised ones, and
// finds the lexicon's phrases among them.
package words

import (
	"slices"
	"sort"

	"centinela.example/centinela-pipe/matcher/internal/automaton"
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
	Phrases []Phrase // ordered by last word

	normal  *simd.Normalized
	start   int // where in Text the list begins
	masks   []uint64
	allowed []Phrase
	notes   []byte
	stops   []uint32
	found   []automaton.Found
	repairer
}

// Read fills the list from the part of text that the masks of s from first
// up to end cover. A word that either edge cuts is read as if it ended there.
func (l *List) Read(text []byte, s *simd.Normalized, first, end int) {
	l.Text, l.normal, l.start = text[:min(len(text), end*64)], s, first*64
	l.Edges = simd.Edges(l.Edges, s.Masks, first, end)
	l.Words = l.Lex.Words.Lookup(l.Words, s.Bytes, l.Edges)
	l.notes = l.Lex.Pairs.Notes(l.notes, l.Words, l.Edges, l.Lex.Flags)
	if l.repair() {
		l.notes = l.Lex.Pairs.Notes(l.notes, l.Words, l.Edges, l.Lex.Flags)
	}
	l.findPhrases()
}

func noted(bits byte) *simd.Set { return simd.NewSet(func(note byte) bool { return note&bits != 0 }) }

// The words that each stage stops at. All others cost it next to nothing.
var (
	phraseStops = noted(simd.Joins | lexicon.Marked)
	repairStops = noted(simd.Long | simd.Completes | lexicon.Key)
	loneStops   = noted(simd.Lone)
	anchorStops = noted(lexicon.Anchor)
)

// stopsAt returns the words whose notes are in set. The result is valid until
// the next call.
func (l *List) stopsAt(set *simd.Set) []uint32 {
	l.masks = set.Mark(l.masks, l.notes)
	l.stops = simd.Ones(l.stops[:0], l.masks)
	return l.stops
}

// Anchors returns the words at which some rule is to be tried.
func (l *List) Anchors() []uint32 { return l.stopsAt(anchorStops) }

func (l *List) findPhrases() {
	l.found = l.Engine.Find(l.found[:0], l.Words, l.stopsAt(phraseStops))
	l.Phrases, l.allowed = l.Phrases[:0], l.allowed[:0]
	for _, f := range l.found {
		p := &l.Lex.Phrases[f.Pattern]
		first := f.Last + 1 - p.Words
		if p.Fits(l.Text, l.Edges[2*first], l.Edges[2*f.Last+1]) {
			l.Phrases = append(l.Phrases, Phrase{p.Term, first, f.Last})
			if l.Lex.Flags[p.Term]&lexicon.Allowed != 0 {
				l.allowed = append(l.allowed, Phrase{p.Term, first, f.Last})
			}
		}
	}
}

// Allows reports whether the words from first up to end all lie in one phrase
// that the user vouches for. A match that reaches outside it stands, so quoting
// such a phrase shields nothing else.
func (l *List) Allows(first, end int) bool {
	for _, p := range l.allowed[sort.Search(len(l.allowed), func(n int) bool { return int(l.allowed[n].Last) >= end-1 }):] {
		if int(p.Last) >= first+lexicon.MaxAllowedWords {
			break
		}
		if int(p.First) <= first {
			return true
		}
	}
	return false
}

// BlankAllowed makes unknown words of the phrases that the user vouches for.
func (l *List) BlankAllowed() {
	if len(l.allowed) == 0 {
		return
	}
	for _, p := range l.allowed {
		clear(l.Words[p.First : p.Last+1])
	}
	l.Phrases = slices.DeleteFunc(l.Phrases, func(p Phrase) bool {
		return l.Words[p.First].Term == 0 || l.Words[p.Last].Term == 0
	})
}

// Between returns the text between word i and the one before it. i may be
// len(Words).
func (l *List) Between(i int) []byte {
	from, to := l.start, len(l.Text)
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

// PhrasesFrom returns the phrases that end at word i or later.
func (l *List) PhrasesFrom(i int) []Phrase {
	return l.Phrases[sort.Search(len(l.Phrases), func(n int) bool { return int(l.Phrases[n].Last) >= i }):]
}

// At returns the index of the first word that ends after a text offset.
func (l *List) At(offset uint32) int {
	// A binary search with no branch to mispredict.
	edges, first := l.Edges, 0
	for n := len(edges) / 2; n > 0; n /= 2 {
		first += (n + 1) / 2 &^ int((int64(offset)-int64(edges[2*(first+n/2)+1]))>>63)
	}
	return first
}

// Next is [List.At] for an offset that is a few words after word i, and no less than i.
func (l *List) Next(i int, offset uint32) int {
	edges := l.Edges
	for at := uint(2*i + 1); at < uint(len(edges)); at += 2 {
		if edges[at] > offset {
			return int(at / 2)
		}
	}
	return len(edges) / 2
}
