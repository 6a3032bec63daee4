package words

import (
	"math/bits"
	"slices"

	"centinela.example/centinela-pipe/matcher/internal/lexicon"
	"centinela.example/centinela-pipe/matcher/internal/simd"
)

// segmenter finds the words in letters that have no spaces between them.
type segmenter struct {
	letters []byte
	best    []choice
	pieces  []piece
}

// A choice is the best way to read the letters from some position on.
type choice struct {
	worth int32
	size  uint8 // of its first word; 0 if the first letter is in no known word
}

type piece struct {
	word     simd.Word
	from, to int
}

// segment cuts the skeleton letters[:size] into the longest known words that
// it can, with unknown ones between them, and counts the letters of the known.
// It looks up a few words for each letter, so its time is linear.
func (s *segmenter) segment(lex *lexicon.Lexicon, letters []byte, size int) (pieces []piece, known int) {
	word := func(from, to int) simd.Word {
		hash := simd.Hash(letters, letters, uint32(from), uint32(to))
		return simd.Word{Hash: hash, Term: lex.Words.Term(hash)}
	}
	s.best = slices.Grow(s.best[:0], size+1)[:size+1]
	s.best[size] = choice{}
	for at := size - 1; at >= 0; at-- {
		best := choice{worth: s.best[at+1].worth - 4}
		for lengths := lex.Lengths[lexicon.Prefix(letters[at:])]&^3 | 1<<2; lengths != 0; lengths &= lengths - 1 {
			n := bits.TrailingZeros16(lengths)
			if at+n > size {
				break
			}
			// Every letter in a word counts alike, less a price for each
			// word, so that "yourinstructions" is not cut into scraps.
			worth := s.best[at+n].worth + int32(4*n-7)
			if worth < best.worth {
				continue
			}
			if term := word(at, at+n).Term; term != 0 && (n > 3 || lex.SetOf[term] != 0) {
				if lex.Flags[term]&lexicon.Key != 0 {
					worth += 3
				}
				best = choice{worth, uint8(n)}
			}
		}
		s.best[at] = best
	}
	s.pieces = s.pieces[:0]
	for at := 0; at < size; {
		end := at + int(s.best[at].size)
		known += end - at
		if end == at {
			for end++; end < size && s.best[end].size == 0; {
				end++
			}
		}
		s.pieces = append(s.pieces, piece{word(at, end), at, end})
		at = end
	}
	return s.pieces, known
}
