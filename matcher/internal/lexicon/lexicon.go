// Package lexicon holds the words and phrases that the matcher knows, and the
// concepts that each stands for.
//
// A [Builder] makes a [Lexicon] from word lists. Everything in a Lexicon is a
// flat slice, so the built-in one is compiled ahead of time.
package lexicon

import (
	"encoding/binary"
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

// Prefix returns the index into [Lexicon.Lengths] of a normalized word.
func Prefix(word []byte) int {
	return int(word[0]&31)<<10 | int(word[1]&31)<<5 | int(word[2]&31)
}

const (
	startBits   = 14
	twoLetters  = 0x1f1f
	fourLetters = 0x1f1f1f1f
)

func start(letters uint32) uint32 { return letters * 0x9e3779b1 >> (32 - startBits) }

// Sizes has a bit for the length of each word that padded, normalized text may start with.
func (l *Lexicon) Sizes(normal []byte) uint {
	four, starts := binary.LittleEndian.Uint32(normal), (*[1 << startBits]uint16)(l.Starts)
	const two, three = 1 << 2, 1 << 3
	return uint(l.Lengths[Prefix(normal)]&(starts[start(four&fourLetters)]&^(three-1)|three) | starts[start(four&twoLetters)]&two)
}

const (
	keyStartBits = 16
	keyLetters   = 0x1f1f1f1f1f
	keyStartKey  = 0x9e3779b97f4a7c15
)

func keyStart(letters []byte) uint64 {
	return binary.LittleEndian.Uint64(letters) & keyLetters * keyStartKey >> (64 - keyStartBits)
}

// HoldsKey reports whether a key word stands anywhere in normal[:size], which
// is followed by padding.
func (l *Lexicon) HoldsKey(normal []byte, size int) bool {
	if size < minKey {
		return false
	}
	starts := (*[1 << keyStartBits / 64]uint64)(l.KeyStarts)
	for rest := normal[:size+8-minKey]; ; rest = rest[1:] {
		if rest = rest[nextKeyStart(starts, rest, keyLetters, keyStartKey):]; len(rest) < 8 {
			return false
		}
		if at := size + 8 - minKey - len(rest); l.startsKey(normal[at:], size-at) {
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

func (l *Lexicon) startsKey(normal []byte, size int) bool {
	for lengths := l.Sizes(normal) &^ (1<<minKey - 1); lengths != 0; lengths &= lengths - 1 {
		n := bits.TrailingZeros(lengths)
		if n > size {
			break
		}
		if _, ok := l.KeyWord(normal, n); ok {
			return true
		}
	}
	return false
}

// WordsOf returns the terms of a phrase's words.
func (l *Lexicon) WordsOf(p Phrase) []uint32 { return l.PhraseWords[p.At:][:p.Words] }

func normalize(word []byte) []byte {
	var s simd.Normalized
	s.Fill(word)
	return s.Bytes
}

// Stem returns the stem of a folded word.
func Stem(word string) uint64 { return simd.Stem(normalize([]byte(word))) }

func hashOf(word []byte) uint32 { return simd.Hash(normalize(word), 0, uint32(len(word))) }
