// Package lexicon holds the words and phrases that the matcher knows, and the
// concepts that each stands for.
//
// A [Builder] makes a [Lexicon] from word lists. Everything in a Lexicon is a
// flat slice, so the built-in one is compiled ahead of time.
package lexicon

import (
	"math/bits"

	"centinela.example/centinela-pipe/matcher/internal/automaton"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// MaxConcepts is how many concepts a [Set] can hold.
const MaxConcepts = 192

// A Set is a set of concepts, by number.
type Set [MaxConcepts / 64]uint64

// Add puts a concept in the set.
func (s *Set) Add(concept int) { s[concept/64] |= 1 << (concept % 64) }

// Meets reports whether the sets share a concept.
func (s *Set) Meets(t *Set) bool { return s[0]&t[0]|s[1]&t[1]|s[2]&t[2] != 0 }

// Append appends the concepts of the set to dst, in order.
func (s *Set) Append(dst []uint8) []uint8 {
	for i, word := range s {
		for ; word != 0; word &= word - 1 {
			dst = append(dst, uint8(i*64+bits.TrailingZeros64(word)))
		}
	}
	return dst
}

// Flags say why a term needs attention.
const (
	Key      = 1 << iota // worth repairing when misspelled, split or glued
	Anchor               // rules are tried where it stands
	Marked               // a word that is a phrase by itself, given the right punctuation
	Fragment             // the second half of a key word
	Allowed              // a phrase that the user vouches for
	Listed               // some rule names it
)

// A Lexicon numbers its terms from 1. A term is a word, or a phrase of words.
type Lexicon struct {
	Names []string // of the concepts

	Words simd.Table
	// Lengths has, for the first three letters of a word (see [Prefix]), a
	// bit for the length of each word that starts so. Bit 0 is set if one of
	// them is a key word.
	Lengths []uint16

	// By term.
	Flags []uint8
	Size  []uint8  // in bytes of folded text
	SetOf []uint16 // index into Sets; 0 is the empty set

	Sets []Set

	Phrases     []Phrase // the patterns of Automaton
	PhraseWords []uint32
	Splits      []uint32 // pairs of terms that make a key word when joined
	Automaton   automaton.Automaton
}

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
		patterns[i] = l.PhraseWords[p.At : p.At+p.Words]
	}
	return patterns
}

// MaxGlued is the longest word that is looked for inside another.
const MaxGlued = 15

// Prefix returns the index into [Lexicon.Lengths] of a word's skeleton.
func Prefix(word []byte) int {
	return int(word[0]&31)<<10 | int(word[1]&31)<<5 | int(word[2]&31)
}

// WordBytes holds the bytes that words of folded text are made of.
var WordBytes = simd.NewSet(func(b byte) bool {
	return b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
})

// Hash hashes one short word of folded text.
func Hash(word []byte) uint32 {
	var small [2][24]byte
	text, skeleton := small[0][:], small[1][:]
	if len(word)+simd.Padding > len(text) {
		text, skeleton = make([]byte, len(word)+simd.Padding), make([]byte, len(word)+simd.Padding)
	}
	copy(text, word)
	simd.Skeleton(skeleton, word)
	return simd.Hash(text, skeleton, 0, uint32(len(word)))
}
