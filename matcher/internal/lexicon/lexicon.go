// Package lexicon holds the words and phrases that the matcher knows, and the
// concepts that each stands for.
//
// A [Builder] makes a [Lexicon] from word lists. Everything in a Lexicon is a
// flat slice, so the built-in one is compiled ahead of time.
package lexicon

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/automaton"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// MaxConcepts is how many concepts a [Set] can hold.
const MaxConcepts = 192

// A Set is a set of concepts, by number.
type Set [MaxConcepts / 64]uint64

// Add puts a concept in the set.
func (s *Set) Add(concept int) { s[concept/64] |= 1 << (concept % 64) }

// Empty reports whether the set has no concept.
func (s *Set) Empty() bool { return s[0]|s[1]|s[2] == 0 }

// Meets reports whether the sets share a concept.
func (s *Set) Meets(t *Set) bool { return s.Shared(t) != 0 }

// Shared is zero unless the sets share a concept.
func (s *Set) Shared(t *Set) uint64 { return s[0]&t[0] | s[1]&t[1] | s[2]&t[2] }

// Append appends the concepts of the set to dst, in order.
func (s *Set) Append(dst []uint8) []uint8 {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			dst = append(dst, uint8(i*64+bits.TrailingZeros64(word)))
		}
	}
	return dst
}

// Flags say why a term needs attention. The first three are [simd.TermNotes].
const (
	Key     = 1 << iota // worth repairing when misspelled, split or glued
	Anchor              // rules are tried where it stands
	Marked              // a word that is a phrase by itself, given the right punctuation
	Allowed             // a phrase that the user vouches for
	Listed              // some rule names it
)

// A Lexicon numbers its terms from 1. A term is a word, or a phrase of words.
type Lexicon struct {
	Names []string // of the concepts

	Words simd.Table
	// Lengths has, for the first three letters of a word (see [Prefix]), a
	// bit for the length of each word that starts so. Bit 0 is set if one of
	// them is a key word.
	Lengths []uint16
	// Starts has a bit for the length of every word, by a hash of up to four of its
	// first letters.
	Starts []uint16
	// KeyStarts has a bit for the first five letters of each key word.
	KeyStarts []uint64

	// By term.
	Flags []uint8  // with spare bytes at the end, for [simd.Pairs.Notes]
	Size  []uint8  // in bytes of folded text
	Stems []uint64 // 0 for a phrase
	SetOf []uint16 // index into Sets; 0 is the empty set

	Sets []Set
	// Respellings gives the other stems of key words.
	Respellings []Spelling

	Phrases     []Phrase // the patterns of Automaton
	PhraseWords []uint32
	Splits      []uint32 // pairs of terms that make a key word when joined
	Pairs       simd.Pairs
	Automaton   automaton.Automaton
}

// A Spelling is a stem of a term. It has no padding, which would be encoded.
type Spelling struct{ Stem, Term uint64 }

// A Phrase is a term of several words, or of words with punctuation around them.
type Phrase struct {
	Term  uint32
	At    uint32 // where its words start in PhraseWords
	Words uint32
	// Lead and Trail are the punctuation that must touch the phrase, padded
	// with zeros. A Lead of "^" asks for the start of a line.
	Lead, Trail [4]byte
}

// Concepts returns the concepts of a term, which must not be changed.
func (l *Lexicon) Concepts(term uint32) *Set { return &l.Sets[l.SetOf[term]] }

// Patterns returns the words of each phrase.
func (l *Lexicon) Patterns() [][]uint32 {
	patterns := make([][]uint32, len(l.Phrases))
	for i, p := range l.Phrases {
		patterns[i] = l.WordsOf(p)
	}
	return patterns
}

// MaxGlued is the longest word that is looked for inside another.
const MaxGlued = 15

// Prefix returns the index into [Lexicon.Lengths] of a word's skeleton.
func Prefix(word []byte) int {
	return int(word[0]&31)<<10 | int(word[1]&31)<<5 | int(word[2]&31)
}

const (
	startBits   = 14
	twoLetters  = 0x1f1f
	fourLetters = 0x1f1f1f1f
)

func start(letters uint32) uint32 { return letters * 0x9e3779b1 >> (32 - startBits) }

// Sizes has a bit for the length of each word that a padded skeleton may start with.
func (l *Lexicon) Sizes(skeleton []byte) uint {
	four, starts := binary.LittleEndian.Uint32(skeleton), (*[1 << startBits]uint16)(l.Starts)
	const two, three = 1 << 2, 1 << 3
	return uint(l.Lengths[Prefix(skeleton)]&(starts[start(four&fourLetters)]&^(three-1)|three) | starts[start(four&twoLetters)]&two)
}

const (
	keyStartBits = 16
	keyLetters   = 0x1f1f1f1f1f
	keyStartKey  = 0x9e3779b97f4a7c15
)

func keyStart(letters []byte) uint64 {
	return binary.LittleEndian.Uint64(letters) & keyLetters * keyStartKey >> (64 - keyStartBits)
}

// HoldsKey reports whether a key word stands anywhere in skeleton[:size], which
// is followed by padding.
func (l *Lexicon) HoldsKey(skeleton []byte, size int) bool {
	if size < minKey {
		return false
	}
	starts := (*[1 << keyStartBits / 64]uint64)(l.KeyStarts)
	for rest := skeleton[:size+8-minKey]; ; rest = rest[1:] {
		if rest = rest[nextKeyStart(starts, rest, keyLetters, keyStartKey):]; len(rest) < 8 {
			return false
		}
		if at := size + 8 - minKey - len(rest); l.startsKey(skeleton[at:], size-at) {
			return true
		}
	}
}

// nextKeyStart returns the first offset in p, eight bytes or more from its end, where
// a key word may start. It takes constants so that they stay in registers.
//
//go:noinline
func nextKeyStart(starts *[1 << keyStartBits / 64]uint64, p []byte, letters, key uint64) int {
	_ = starts[0]
	for at := 0; at <= len(p)-8; at++ {
		if bit := binary.LittleEndian.Uint64(p[at:]) & letters * key >> (64 - keyStartBits); starts[bit/64]&(1<<(bit%64)) != 0 {
			return at
		}
	}
	return len(p)
}

// minKey is the length of the shortest key word.
const minKey = 5

func (l *Lexicon) startsKey(skeleton []byte, size int) bool {
	for lengths := l.Sizes(skeleton) &^ (1<<minKey - 1); lengths != 0; lengths &= lengths - 1 {
		n := bits.TrailingZeros(lengths)
		if n > size {
			break
		}
		if _, ok := l.KeyWord(skeleton, n); ok {
			return true
		}
	}
	return false
}

// WordsOf returns the terms of a phrase's words.
func (l *Lexicon) WordsOf(p Phrase) []uint32 { return l.PhraseWords[p.At:][:p.Words] }

// cue returns where a skimmer meets a phrase: at its longest two words in a row,
// which are likely to be its rarest, or at its only word.
func (l *Lexicon) cue(p Phrase) simd.Cue {
	words := l.WordsOf(p)
	cue, longest := simd.WordCue(l.Stems[words[0]]), 0
	for i, second := range words[1:] {
		if size := int(l.Size[words[i]]) + int(l.Size[second]); size > longest {
			cue, longest = simd.PairCue(l.Stems[words[i]], l.Stems[second]), size
		}
	}
	return cue
}

// phrase returns the phrase that a term is, if it is one. They are in the order of their terms.
func (l *Lexicon) phrase(term uint32) (Phrase, bool) {
	i, ok := slices.BinarySearchFunc(l.Phrases, term, func(p Phrase, term uint32) int { return cmp.Compare(p.Term, term) })
	if !ok {
		return Phrase{}, false
	}
	return l.Phrases[i], true
}

// Cue returns the cue of a term as it is rightly spelled.
func (l *Lexicon) Cue(term uint32) simd.Cue {
	if p, ok := l.phrase(term); ok {
		return l.cue(p)
	}
	return simd.WordCue(l.Stems[term])
}

// Witness returns the word that bears witness for a term: itself, or the longest of a phrase.
func (l *Lexicon) Witness(term uint32) uint32 {
	if p, ok := l.phrase(term); ok {
		return l.Longest(p)
	}
	return term
}

// Longest returns the longest word of a phrase.
func (l *Lexicon) Longest(p Phrase) uint32 {
	return slices.MaxFunc(l.WordsOf(p), func(a, b uint32) int { return int(l.Size[a]) - int(l.Size[b]) })
}

// Spellings yields the stem and the term of every word and misspelling.
func (l *Lexicon) Spellings(yield func(stem uint64, term uint32) bool) {
	for term, stem := range l.Stems {
		if stem != 0 && !yield(stem, uint32(term)) {
			return
		}
	}
	for _, s := range l.Respellings {
		if !yield(s.Stem, uint32(s.Term)) {
			return
		}
	}
}

// Cues yields the cue and the term of every word, misspelling and phrase.
func (l *Lexicon) Cues(yield func(cue simd.Cue, term uint32) bool) {
	for stem, term := range l.Spellings {
		if !yield(simd.WordCue(stem), term) {
			return
		}
	}
	for _, p := range l.Phrases {
		if !yield(l.cue(p), p.Term) {
			return
		}
	}
}

func skeleton(word []byte) []byte {
	var s simd.Skeleton
	s.Fill(word)
	return s.Bytes
}

// Stem returns the stem of a folded word.
func Stem(word string) uint64 { return simd.Stem(skeleton([]byte(word))) }

func hashOf(word []byte) uint32 { return simd.Hash(skeleton(word), 0, uint32(len(word))) }
