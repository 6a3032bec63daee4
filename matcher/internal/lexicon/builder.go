package lexicon

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/matcher/internal/automaton"
	"centinela.example/centinela-pipe/matcher/internal/bilingual"
	"centinela.example/centinela-pipe/matcher/internal/fold"
	"centinela.example/centinela-pipe/matcher/internal/perfect"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// A term's words are bounded so that a match fits in the overlap between
// windows.
const (
	MaxTermWords    = 16
	MaxAllowedWords = 100
)

// A Builder adds terms to a lexicon.
type Builder struct {
	lex     Lexicon
	words   map[uint32]uint32 // hash to term
	phrases map[string]uint32
	sets    map[Set]uint16
	keys    map[string]uint32 // key words whose misspellings are yet to be added
}

// NewBuilder starts from a copy of base, or from nothing if it is nil. The
// terms of base keep their numbers.
func NewBuilder(base *Lexicon) *Builder {
	if base == nil {
		base = &Lexicon{
			Lengths: make([]uint16, 1<<15), Starts: make([]uint16, 1<<startBits), KeyStarts: make([]uint64, 1<<keyStartBits/64),
			Flags: []uint8{0}, Size: []uint8{0}, Stems: []uint64{0}, SetOf: []uint16{0}, Sets: []Set{{}},
		}
	}
	b := &Builder{
		lex: Lexicon{
			Names: slices.Clip(base.Names), Lengths: slices.Clone(base.Lengths), Flags: slices.Clone(base.Flags[:len(base.Size)]),
			KeyStarts: slices.Clone(base.KeyStarts), Stems: slices.Clip(base.Stems), Respellings: slices.Clip(base.Respellings),
			Size: slices.Clip(base.Size), SetOf: slices.Clone(base.SetOf), Sets: slices.Clip(base.Sets),
			Phrases: slices.Clip(base.Phrases), PhraseWords: slices.Clip(base.PhraseWords), Splits: slices.Clip(base.Splits),
			Starts: slices.Clone(base.Starts),
		},
		words:   make(map[uint32]uint32, len(base.Words.Slots)),
		phrases: map[string]uint32{},
		sets:    map[Set]uint16{},
		keys:    map[string]uint32{},
	}
	for _, w := range base.Words.Slots {
		if w.Term != 0 {
			b.words[w.Hash] = w.Term
		}
	}
	for i, s := range base.Sets {
		b.sets[s] = uint16(i)
	}
	return b
}

// Concept returns the number of a concept, or -1.
func (b *Builder) Concept(name string) int { return slices.Index(b.lex.Names, name) }

// Flag sets flags on a term.
func (b *Builder) Flag(term uint32, flags uint8) { b.lex.Flags[term] |= flags }

func (b *Builder) newTerm(size int, stem uint64) uint32 {
	l := &b.lex
	l.Stems = append(l.Stems, stem)
	l.Flags, l.Size, l.SetOf = append(l.Flags, 0), append(l.Size, uint8(min(size, 255))), append(l.SetOf, 0)
	return uint32(len(l.Flags) - 1)
}

func (b *Builder) word(word []byte) uint32 {
	letters := normalize(word)
	hash := simd.Hash(letters, 0, uint32(len(word)))
	if b.words[hash] == 0 {
		b.words[hash] = b.newTerm(len(word), simd.Stem(letters))
		b.lex.Starts[start(binary.LittleEndian.Uint32(letters)&fourLetters)] |= 1 << len(word)
	}
	return b.words[hash]
}

// gluable reports whether word is looked for inside longer ones.
func gluable(word []byte) bool {
	return len(word) >= 3 && len(word) <= MaxGlued && !bytes.ContainsFunc(word, func(r rune) bool { return r < 'A' || r > 'z' })
}

func split(folded []byte) [][]byte {
	return bytes.FieldsFunc(folded, func(r rune) bool { return r < 0x80 && !simd.InWord(byte(r)) })
}

// Term returns the term for a word or phrase, adding it if need be. Punctuation
// at either end becomes part of it, and punctuation inside only separates words.
func (b *Builder) Term(text string) (uint32, error) {
	folded := bytes.TrimSpace(fold.String(text))
	words := split(folded)
	if len(words) == 0 {
		return 0, bilingual.Errorf("it has no letter or digit, and only words are matched", "no tiene letras ni cifras, y solo se buscan palabras")
	}
	lead := bytes.TrimSpace(folded[:bytes.Index(folded, words[0])])
	last := words[len(words)-1]
	trail := bytes.TrimSpace(folded[bytes.LastIndex(folded, last)+len(last):])
	var p Phrase
	copy(p.Lead[:], lead[max(0, len(lead)-len(p.Lead)):])
	copy(p.Trail[:], trail)
	if len(words) == 1 && p == (Phrase{}) {
		return b.spelled(words[0]), nil
	}
	return b.phrase(p, words, MaxTermWords)
}

// Allow adds a text that the user vouches for.
func (b *Builder) Allow(text string) error {
	words := split(fold.String(text))
	if len(words) < 2 {
		return bilingual.Errorf("want a phrase of two words or more", "debe ser una frase de dos palabras o más")
	}
	term, err := b.phrase(Phrase{}, words, MaxAllowedWords)
	if err == nil {
		b.Flag(term, Allowed)
	}
	return err
}

func (b *Builder) spelled(word []byte) uint32 {
	if gluable(word) {
		b.lex.Lengths[Prefix(word)] |= 1 << len(word)
	}
	return b.word(word)
}

func (b *Builder) phrase(p Phrase, words [][]byte, limit int) (uint32, error) {
	if len(words) > limit {
		return 0, bilingual.Errorf("it has %d words, and the limit is %d", "tiene %d palabras, y el límite es %d", len(words), limit)
	}
	terms := make([]uint32, len(words))
	size := len(words) - 1
	for i, w := range words {
		terms[i] = b.spelled(w)
		size += len(w)
	}
	key := fmt.Sprint(p, terms)
	if b.phrases[key] == 0 {
		// Punctuation makes a term much rarer than its letters suggest.
		if p != (Phrase{}) {
			size += 4
		}
		p.Term, p.At, p.Words = b.newTerm(size, 0), uint32(len(b.lex.PhraseWords)), uint32(len(terms))
		b.lex.Phrases, b.lex.PhraseWords = append(b.lex.Phrases, p), append(b.lex.PhraseWords, terms...)
		b.phrases[key] = p.Term
		if len(terms) == 1 {
			b.Flag(terms[0], Marked)
		}
	}
	return b.phrases[key], nil
}

// Tag gives a term a concept.
func (b *Builder) Tag(term uint32, concept string) error {
	n := b.Concept(concept)
	if n < 0 {
		if n = len(b.lex.Names); n == MaxConcepts {
			return fmt.Errorf("more than %d concepts", MaxConcepts)
		}
		b.lex.Names = append(b.lex.Names, concept)
	}
	set := *b.lex.Concepts(term)
	set.Add(n)
	if _, seen := b.sets[set]; !seen {
		b.sets[set] = uint16(len(b.lex.Sets))
		b.lex.Sets = append(b.lex.Sets, set)
	}
	b.lex.SetOf[term] = b.sets[set]
	return nil
}

// Key makes each word of text worth repairing when it is misspelled, split or
// glued to others.
func (b *Builder) Key(text string) {
	for _, word := range split(fold.String(text)) {
		if term := b.spelled(word); gluable(word) && len(word) >= minKey && b.lex.Flags[term]&Key == 0 {
			b.Flag(term, Key)
			b.lex.Lengths[Prefix(word)] |= 1
			bit := keyStart(normalize(word))
			b.lex.KeyStarts[bit/64] |= 1 << (bit % 64)
			b.keys[strings.ToLower(string(word))] = term
		}
	}
}

// Finish returns the lexicon. The builder must not be used again.
func (b *Builder) Finish() *Lexicon {
	keys := slices.Sorted(maps.Keys(b.keys))
	// Misspellings come after all real words, so as never to replace one.
	for _, word := range keys {
		for _, typo := range misspellings(word) {
			if hash := hashOf([]byte(typo)); b.words[hash] == 0 {
				b.words[hash] = b.keys[word]
				b.respell(typo, b.keys[word])
			}
		}
		if n := strings.IndexByte("oieast", word[0]); n >= 0 {
			b.respell("013457"[n:n+1]+word[1:], b.keys[word])
		}
	}
	for _, word := range keys {
		for i := 1; i < len(word); i++ {
			first, second := b.word([]byte(word[:i])), b.word([]byte(word[i:]))
			b.lex.Splits = append(b.lex.Splits, first, second)
		}
	}
	l := &b.lex
	patterns := l.Patterns()
	l.Automaton, l.Pairs = automaton.New(patterns, len(l.Size)), simd.NewPairs()
	l.Flags = append(l.Flags, 0, 0, 0)
	for _, p := range patterns {
		for i := range p[1:] {
			l.Pairs.Add(p[i], p[i+1], simd.Joins)
		}
	}
	for i := 0; i < len(l.Splits); i += 2 {
		l.Pairs.Add(l.Splits[i], l.Splits[i+1], simd.Completes)
	}
	l.Words = perfect.NewTable(b.words)
	return l
}

func (b *Builder) respell(spelling string, term uint32) {
	b.lex.Respellings = append(b.lex.Respellings, Spelling{Stem(spelling), uint64(term)})
}

// misspellings returns the common slips in a key word. None changes the last
// letter of a short one, which would rather make another word. Other slips are
// too many to list, and are repaired only beside another key word.
func misspellings(word string) []string {
	slips := []string{strings.ReplaceAll(word, "l", "i"), strings.ReplaceAll(word, "i", "l")}
	if len(word) >= 11 {
		slips = append(slips, word[:len(word)-1])
	}
	for i := range len(word) - 1 {
		slips = append(slips, word[:i+1]+word[i:])
		if word[i] == 'i' {
			slips = append(slips, word[:i]+"l"+word[i+1:])
		}
		if len(word) >= 6 {
			slips = append(slips, word[:i]+word[i+1:], word[:i]+word[i+1:i+2]+word[i:i+1]+word[i+2:])
		}
		if len(word) >= 7 && strings.IndexByte("aeiou", word[i]) >= 0 {
			for _, vowel := range "aeiouy" {
				slips = append(slips, word[:i]+string(vowel)+word[i+1:])
			}
		}
	}
	return slips
}
