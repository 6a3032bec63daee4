package lexicon

import (
	"cmp"
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// gram returns the n-gram that stands for a phrase: its longest two words in a row,
// which are likely to be its rarest, or its only word.
func (l *Lexicon) gram(p Phrase) simd.Gram {
	words := l.WordsOf(p)
	gram, longest := simd.Unigram(l.Stems[words[0]]), 0
	for i, second := range words[1:] {
		if size := int(l.Size[words[i]]) + int(l.Size[second]); size > longest {
			gram, longest = simd.Bigram(l.Stems[words[i]], l.Stems[second]), size
		}
	}
	return gram
}

// phrase returns the phrase that a term is, if it is one. They are in the order of their terms.
func (l *Lexicon) phrase(term uint32) (Phrase, bool) {
	i, ok := slices.BinarySearchFunc(l.Phrases, term, func(p Phrase, term uint32) int { return cmp.Compare(p.Term, term) })
	if !ok {
		return Phrase{}, false
	}
	return l.Phrases[i], true
}

// Gram returns the n-gram that stands for a term as it is rightly spelled.
func (l *Lexicon) Gram(term uint32) simd.Gram {
	if p, ok := l.phrase(term); ok {
		return l.gram(p)
	}
	return simd.Unigram(l.Stems[term])
}

// Paired reports whether the n-gram of a term is a bigram.
func (l *Lexicon) Paired(term uint32) bool {
	p, _ := l.phrase(term)
	return p.Words > 1
}

// LongestStem returns the stem of a word, or of the longest word of a phrase.
func (l *Lexicon) LongestStem(term uint32) uint64 {
	if p, ok := l.phrase(term); ok {
		term = slices.MaxFunc(l.WordsOf(p), func(a, b uint32) int { return int(l.Size[a]) - int(l.Size[b]) })
	}
	return l.Stems[term]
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

// Grams yields the n-gram and the term of every word, misspelling and phrase.
func (l *Lexicon) Grams(yield func(gram simd.Gram, term uint32) bool) {
	for stem, term := range l.Spellings {
		if !yield(simd.Unigram(stem), term) {
			return
		}
	}
	for _, p := range l.Phrases {
		if !yield(l.gram(p), p.Term) {
			return
		}
	}
}
